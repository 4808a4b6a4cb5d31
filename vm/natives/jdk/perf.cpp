// jdk.internal.perf.Perf: the JDK's own counters, and those of other VMs for jps and jstat.
#include <fmt/core.h>

#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "platform/counters.hpp"
#include "support/clocks.hpp"

namespace fermata::vm {
namespace {

using counters::Unit;
using counters::Variability;

void check_kind(JavaThread& thread, int32_t variability, int32_t unit, bool is_text) {
  if (variability < static_cast<int32_t>(Variability::constant) ||
      variability > static_cast<int32_t>(Variability::variable) || unit < static_cast<int32_t>(Unit::none) ||
      unit > static_cast<int32_t>(Unit::hertz) || is_text != (unit == static_cast<int32_t>(Unit::text))) {
    throw_new(thread, errors::illegal_argument, "bad variability or unit");
  }
}

Ref create_long(JavaThread& thread, Unused, Handle java_name, int32_t variability, int32_t unit,
                int64_t value) {
  require_non_null(thread, java_name);
  check_kind(thread, variability, unit, false);
  const std::string name = text_or_empty(java_name);
  int64_t* counter = nullptr;
  {
    const BlockedScope blocked(thread);
    counter =
        counters::add_number(name, static_cast<Unit>(unit), static_cast<Variability>(variability), value);
  }
  return new_direct_buffer(thread, counter, sizeof value);
}

Ref create_byte_array(JavaThread& thread, Unused, Handle java_name, int32_t variability, int32_t unit,
                      Handle java_value, int32_t max_length) {
  require_non_null(thread, java_name);
  require_non_null(thread, java_value);
  check_kind(thread, variability, unit, true);
  if (max_length < 0 || max_length == INT32_MAX)
    throw_new(thread, errors::illegal_argument, "bad maximum length");
  const std::string name = text_or_empty(java_name), value(java_value->elements<char>(), java_value->length);
  char* counter = nullptr;
  {
    const BlockedScope blocked(thread);
    counter = counters::add_text(name, static_cast<Variability>(variability), value, max_length);
  }
  return new_direct_buffer(thread, counter, max_length + 1);
}

Ref attach(JavaThread& thread, Unused, Handle java_user, int32_t process, int32_t mode) {
  constexpr int32_t read_only = 0;
  if (mode != read_only) throw_new(thread, errors::illegal_argument, "Unsupported access mode");
  const std::string user = text_or_empty(java_user);
  std::span<char> memory;
  {
    const BlockedScope blocked(thread);
    memory = counters::map_other(user, process);
  }
  if (memory.empty())
    throw_new(thread, errors::illegal_argument, fmt::format("Process {} has no counters to read", process));
  return new_direct_buffer(thread, memory.data(), static_cast<int32_t>(memory.size()));
}

Ref attach_as_any_user(JavaThread& thread, Unused, int32_t process) {
  return attach(thread, {}, {}, process, 0);
}

void detach(JavaThread& thread, Unused, Handle buffer) {
  const std::span memory(buffer_fields::address.get(buffer), buffer_fields::capacity.get(buffer));
  const BlockedScope blocked(thread);
  counters::unmap_other(memory);
}

int64_t high_resolution_counter(JavaThread&, Unused) { return uptime_nanoseconds(); }
int64_t high_resolution_frequency(JavaThread&, Unused) { return 1'000'000'000; }

constexpr Builtin perf_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<create_long>("createLong"),
    builtin<create_byte_array>("createByteArray"),
    builtin<attach>("attach"),
    builtin<attach_as_any_user>("attach0"),
    builtin<detach>("detach"),
    builtin<high_resolution_counter>("highResCounter"),
    builtin<high_resolution_frequency>("highResFrequency"),
};

}  // namespace

extern const BuiltinClass perf_builtins{"jdk/internal/perf/Perf", perf_methods};

}  // namespace fermata::vm
