// HotSpotDiagnosticMXBean's VM options: the flags of HotSpot that libraries ask about, with the values that
// describe this VM. None can be changed while running.
#include <variant>

#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/strings.hpp"
#include "support/options.hpp"

namespace fermata::vm::management {
namespace {

struct Flag {
  std::string_view name;
  std::variant<bool, size_t> value;
};

std::vector<Flag> all_flags() {
  return {
      {"CompactStrings", true},
      {"DisableExplicitGC", options.disable_explicit_gc},
      {"ExitOnOutOfMemoryError", options.exit_on_out_of_memory},
      {"HeapDumpOnOutOfMemoryError", false},
      {"InitialHeapSize", options.initial_heap_size},
      {"MaxHeapSize", options.max_heap_size},
      {"MaxJavaStackTraceDepth", options.max_stack_trace_depth},
      {"MaxNewSize", options.young_size},
      {"NewSize", options.young_size},
      {"ObjectAlignmentInBytes", size_t{8}},
      {"ShowCodeDetailsInExceptionMessages", options.helpful_null_pointer_messages},
      {"ThreadStackSize", options.thread_stack_size / kib},
      {"UseCompressedClassPointers", true},
      {"UseCompressedOops", false},
      {"UseContainerSupport", options.use_container_support},
      {"UseG1GC", false},
      {"UseParallelGC", false},
      {"UseSerialGC", false},
      {"UseShenandoahGC", false},
      {"UseZGC", false},
  };
}

// As libmanagement_ext reads it. It skips one without a name.
struct FlagReport {
  static constexpr jint boolean_type = 1, long_type = 3, other_origin = 99;
  static constexpr uint32_t read_only_and_public = 2;

  jobject name = nullptr;
  jvalue value{};
  jint type = 0, origin = other_origin;
  uint32_t properties = read_only_and_public;
  void* reserved[2] = {};
};

FlagReport report_on(JavaThread& thread, const Flag& flag) {
  FlagReport report{jni::new_local(thread, new_string(thread, flag.name))};
  if (const bool* is_on = std::get_if<bool>(&flag.value)) {
    report.type = FlagReport::boolean_type;
    report.value.z = *is_on;
  } else {
    report.type = FlagReport::long_type;
    report.value.j = static_cast<jlong>(std::get<size_t>(flag.value));
  }
  return report;
}

jobject flag_names(JavaThread& thread) {
  const std::vector<Flag> flags = all_flags();
  return jni::new_local(thread, new_array_of(thread, core.string, flags.size(),
                                             [&](size_t i) { return new_string(thread, flags[i].name); }));
}

// Reports on the named flags, or without names on all. Returns how many it found.
jint describe_flags(JavaThread& thread, jobject names, FlagReport* reports, jint capacity) {
  const std::vector<Flag> flags = all_flags();
  jint found = 0;
  for (jint i = 0; i < capacity; ++i) {
    const std::string wanted(names != nullptr ? text_or_empty(jni::object_of(names)->reference_at(i))
                                              : flags.at(i).name);
    reports[i] = {};
    for (const Flag& flag : flags) {
      if (flag.name != wanted) continue;
      reports[i] = report_on(thread, flag);
      ++found;
    }
  }
  return found;
}

void set_flag(JavaThread& thread) {
  throw_new(thread, errors::illegal_argument, "This flag is not writeable.");
}

}  // namespace

int32_t flag_count() { return static_cast<int32_t>(all_flags().size()); }

void add_flag_functions(FunctionTable& table) {
  table.set<flag_names>(Function::flag_names);
  table.set<describe_flags>(Function::flags);
  table.set<set_flag>(Function::set_flag);
}

}  // namespace fermata::vm::management
