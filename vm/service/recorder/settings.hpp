// What the JDK has told the VM to record, and within which limits. Any thread may use these in any state.
//
// Each setting stands alone, so its accesses pair only with each other.
#pragma once

#include <array>
#include <atomic>

#include "service/recorder/metadata.hpp"

namespace fermata::vm::recorder {

struct EventSettings {
  std::atomic<bool> is_enabled{false}, has_stack_trace{true};
  std::atomic<int64_t> threshold{0};  // In nanoseconds, as are the JDK's ticks.
  // At most so many events in so many milliseconds, unless the first is negative. Samples of stacks have only
  // the period, and 0 turns them off.
  std::atomic<int64_t> most_events{-1}, period{0};
};

struct Settings {
  std::atomic<bool> is_recording{false};
  std::atomic<size_t> stack_depth{64};
  std::atomic<size_t> memory_size{10 * mib}, thread_buffer_size{8 * kib}, chunk_size{12 * mib};
  std::array<EventSettings, first_class_type_id> events;  // By type id.
};
inline constinit Settings settings;

// Whether the JDK has asked for the events of the thread with this Thread.tid to be left out.
bool is_excluded(int64_t thread_id);
void set_excluded(int64_t thread_id, bool excludes);

}  // namespace fermata::vm::recorder
