// HotSpotDiagnosticMXBean's VM options.
#include "support/flags.hpp"

#include <algorithm>

#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/strings.hpp"

namespace fermata::vm::management {
namespace {

// As libmanagement_ext reads it. It skips one without a name.
struct FlagReport {
  static constexpr jint boolean_type = 1, long_type = 3, text_type = 4, other_origin = 99;
  static constexpr uint32_t writeable = 1, is_public = 2;

  jobject name = nullptr;
  jvalue value{};
  jint type = 0, origin = other_origin;
  uint32_t properties = is_public;
  void* reserved[2] = {};
};

FlagReport report_on(JavaThread& thread, const Flag& flag) {
  FlagReport report{jni::new_local(thread, new_string(thread, flag.name))};
  if (const bool* is_on = std::get_if<bool>(&flag.value)) {
    report.type = FlagReport::boolean_type;
    report.value.z = *is_on;
  } else if (const auto* text = std::get_if<std::string>(&flag.value)) {
    report.type = FlagReport::text_type;
    report.value.l = jni::new_local(thread, new_string(thread, *text));
  } else {
    report.type = FlagReport::long_type;
    report.value.j = static_cast<jlong>(std::get<size_t>(flag.value));
  }
  if (flag.is_writeable) report.properties |= FlagReport::writeable;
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
    const auto flag = std::ranges::find(flags, wanted, &Flag::name);
    reports[i] = flag != flags.end() ? report_on(thread, *flag) : FlagReport();
    if (flag != flags.end()) ++found;
  }
  return found;
}

void change_flag(JavaThread& thread, jstring java_name, jvalue value) {
  const std::string name = text_or_empty(jni::object_of(java_name));
  const std::optional<Flag> flag = find_flag(name);
  const bool is_text = flag && std::holds_alternative<std::string>(flag->value);
  const std::string failure = set_flag(name, is_text        ? text_or_empty(jni::object_of(value.l))
                                             : value.z != 0 ? "1"
                                                            : "0");
  if (!failure.empty()) throw_new(thread, errors::illegal_argument, failure);
}

}  // namespace

int32_t flag_count() { return static_cast<int32_t>(all_flags().size()); }

void add_flag_functions(FunctionTable& table) {
  table.set<flag_names>(Function::flag_names);
  table.set<describe_flags>(Function::flags);
  table.set<change_flag>(Function::set_flag);
}

}  // namespace fermata::vm::management
