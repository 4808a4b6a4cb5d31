// jdk.internal.perf.Perf. The JDK's counters live in private memory, where no other process can read them.
#include <algorithm>
#include <forward_list>
#include <mutex>

#include "natives/builtin.hpp"
#include "natives/clocks.hpp"
#include "runtime/calls.hpp"

namespace fermata::vm {
namespace {

std::mutex counters_lock;
auto& counters = immortal<std::forward_list<std::vector<uint8_t>>>();

// A direct ByteBuffer that starts with `content`, which is read before any safepoint.
Ref new_counter(JavaThread& thread, Bytes content, int32_t capacity) {
  static constinit KnownMethod wrap{"java/nio/DirectByteBuffer", "<init>", "(JI)V"};
  std::vector<uint8_t> storage(content.begin(), content.end());
  storage.resize(capacity);
  const auto address = reinterpret_cast<int64_t>(storage.data());
  {
    const std::scoped_lock lock(counters_lock);
    counters.push_front(std::move(storage));
  }
  return wrap.construct(thread, address, capacity);
}

Ref create_long(JavaThread& thread, Unused, Handle name, int32_t, int32_t, int64_t value) {
  require_non_null(thread, name);
  return new_counter(thread, {reinterpret_cast<const uint8_t*>(&value), sizeof value}, sizeof value);
}

Ref create_byte_array(JavaThread& thread, Unused, Handle name, int32_t, int32_t, Handle value,
                      int32_t max_length) {
  require_non_null(thread, name);
  require_non_null(thread, value);
  if (max_length < 0 || max_length == INT32_MAX)
    throw_new(thread, errors::illegal_argument, "bad maximum length");
  const size_t length = std::min(value->length, max_length);
  return new_counter(thread, {value->elements<uint8_t>(), length}, max_length + 1);
}

// The exception is the one that callers take to mean that a VM has no counters.
Ref attach(JavaThread& thread, Unused, Unused, int32_t, int32_t) {
  throw_new(thread, errors::illegal_argument, "Fermata does not read performance counter files");
}

int64_t high_resolution_counter(JavaThread&, Unused) { return uptime_nanoseconds(); }
int64_t high_resolution_frequency(JavaThread&, Unused) { return 1'000'000'000; }

constexpr Builtin perf_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<create_long>("createLong"),
    builtin<create_byte_array>("createByteArray"),
    builtin<attach>("attach"),
    builtin<high_resolution_counter>("highResCounter"),
    builtin<high_resolution_frequency>("highResFrequency"),
};

}  // namespace

extern const BuiltinClass perf_builtins{"jdk/internal/perf/Perf", perf_methods};

}  // namespace fermata::vm
