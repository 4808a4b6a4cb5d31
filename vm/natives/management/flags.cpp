// HotSpotDiagnosticMXBean's VM options.
#include "options/flags.hpp"

#include <algorithm>

#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/strings.hpp"
#include "support/text.hpp"

namespace fermata::vm::management {
namespace {

// As libmanagement_ext reads it. It skips one without a name.
struct FlagReport {
  static constexpr jint boolean_type = 1, text_type = 2, long_type = 3, double_type = 4;
  static constexpr jint other_origin = 99;  // The rest are one more than their FlagOrigin.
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
  } else if (const auto* number = std::get_if<double>(&flag.value)) {
    report.type = FlagReport::double_type;
    report.value.d = *number;
  } else {
    const auto* small = std::get_if<int32_t>(&flag.value);
    report.type = FlagReport::long_type;
    report.value.j = small != nullptr ? *small : static_cast<jlong>(std::get<size_t>(flag.value));
  }
  if (flag.origin != FlagOrigin::image) report.origin = static_cast<jint>(flag.origin) + 1;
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
  const std::vector<Flag> all = names == nullptr ? all_flags() : std::vector<Flag>();
  jint found = 0;
  for (jint i = 0; i < capacity; ++i) {
    const std::optional<Flag> flag =
        names != nullptr ? find_flag(text_or_empty(load_element(jni::object_of(names), i))) : all.at(i);
    reports[i] = flag ? report_on(thread, *flag) : FlagReport();
    if (flag) ++found;
  }
  return found;
}

FlagValue value_for(const Flag& flag, jvalue given) {
  if (std::holds_alternative<bool>(flag.value)) return given.z != 0;
  if (std::holds_alternative<double>(flag.value)) return given.d;
  if (std::holds_alternative<size_t>(flag.value)) return static_cast<size_t>(given.j);
  if (std::holds_alternative<int32_t>(flag.value))
    return static_cast<int32_t>(std::clamp<jlong>(given.j, INT32_MIN, INT32_MAX));
  return encode_utf8(to_utf16(jni::object_of(given.l)));
}

// The JDK has made sure that the flag exists, and that the value is of its type.
void change_flag(JavaThread& thread, jstring name, jvalue value) {
  const Flag flag = find_flag(text_or_empty(jni::object_of(name))).value();
  const std::string failure = set_flag(flag.name, value_for(flag, value), FlagOrigin::management);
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
