// The table of functions through which the JDK's libmanagement and libmanagement_ext reach the VM.
// The JDK ships no header for it. Every function takes a JNIEnv* first.
#pragma once

#include <algorithm>
#include <array>

#include "natives/jni/entry.hpp"

namespace fermata::vm::management {

// Places in version 3 of the table, which JDK 17 asks for. The libraries never call those left out.
enum class Function : uint8_t {
  version = 2,
  optional_support = 3,
  thread_infos = 4,
  pools = 5,
  managers = 6,
  pool_usage = 7,
  peak_pool_usage = 8,
  allocated_bytes = 9,
  allocated_bytes_of_many = 10,
  memory_usage = 11,
  number = 12,
  switch_state = 13,
  set_switch = 14,
  monitor_deadlocks = 16,
  flag_names = 18,
  flags = 19,
  internal_thread_times = 20,
  reset_statistic = 21,
  set_pool_sensor = 22,
  set_pool_threshold = 23,
  pool_usage_after_collection = 24,
  collector_attributes = 25,
  last_collection = 26,
  cpu_time = 27,
  cpu_time_of_many = 28,
  dump_heap = 29,
  deadlocks = 30,
  set_flag = 31,
  total_allocated_bytes = 32,
  dump_threads = 33,
  set_collector_notifications = 34,
  diagnostic_commands = 35,
  describe_diagnostic_commands = 36,
  describe_diagnostic_arguments = 37,
  execute_diagnostic_command = 38,
  set_diagnostic_notifications = 39,
  count = 40,
};

class FunctionTable {
 public:
  // `function` takes the JavaThread in place of the JNIEnv, and runs in the running state.
  template <auto function>
  void set(Function place) {
    entries_[static_cast<size_t>(place)] = reinterpret_cast<void*>(jni::entry<function>);
  }

  // Version 4 has total_allocated_bytes before allocated_bytes, which moves all the rest up.
  FunctionTable as_version_4() const {
    const auto inserted = static_cast<size_t>(Function::allocated_bytes);
    FunctionTable table = *this;
    std::shift_right(table.entries_.begin() + inserted, table.entries_.end(), 1);
    table.entries_[inserted] = entries_[static_cast<size_t>(Function::total_allocated_bytes)];
    return table;
  }

 private:
  std::array<void*, static_cast<size_t>(Function::count) + 1> entries_{};
};

void add_flag_functions(FunctionTable& table);
void add_memory_functions(FunctionTable& table);
void add_notification_functions(FunctionTable& table);
void add_thread_functions(FunctionTable& table);
// The commands lie above this folder, in service/commands, so start-up fills this in.
using AddFunctions = void (*)(FunctionTable& table);
inline constinit AddFunctions add_command_functions = nullptr;

// The parts of the general functions that belong to one topic.
int32_t flag_count();
// These pair only with each other. Blocked and waited times are always counted, but reported only if on.
inline constinit std::atomic<bool> reports_contention{false};
// 0 stands for every thread.
void reset_contention_times(JavaThread& thread, int64_t thread_id);

}  // namespace fermata::vm::management
