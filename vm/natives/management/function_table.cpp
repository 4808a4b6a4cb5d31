// JVM_GetManagement, and the functions of its table that serve every topic: numbers and switches by code.
#include "natives/management/function_table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "collector/generational_collector.hpp"
#include "frames/compiler.hpp"
#include "logging/log_setup.hpp"
#include "natives/management/pools.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/loading/class_loading.hpp"
#include "support/clocks.hpp"
#include "support/text.hpp"
#include "threads/events.hpp"

namespace fermata::vm::management {
namespace {

constexpr jint version_3 = 0x20030000, version_4 = 0x20040000;

[[noreturn]] void refuse(JavaThread& thread, std::string_view feature) {
  throw_new(thread, errors::unsupported_operation, fmt::format("Fermata does not support {}", feature));
}

template <jint number>
jint version(JavaThread&) {
  return number;
}

jint optional_support(JavaThread&, uint32_t* features) {
  constexpr uint32_t thresholds = 1, compilation_time = 2, contention = 4, own_cpu_time = 8,
                     other_cpu_time = 16, locked_monitors = 32, locked_synchronizers = 64,
                     allocated_bytes = 128, diagnostic_commands = 256;
  *features = thresholds | compilation_time | contention | own_cpu_time | other_cpu_time | locked_monitors |
              locked_synchronizers | allocated_bytes | diagnostic_commands;
  return 0;
}

enum class Number : jint {
  loaded_classes = 1,
  unloaded_classes = 2,
  started_threads = 3,
  live_threads = 4,
  peak_threads = 5,
  daemon_threads = 6,
  start_time = 7,
  compilation_time = 8,
  collection_time = 9,
  collections = 10,
  uptime = 11,
  flags = 104,
  process_id = 201,
  collector_attributes = 401,
};

// `bean` is a collector for the numbers that belong to one.
// The atomics are statistics, with no partners.
jlong number(JavaThread& thread, jobject bean, Number code) {
  switch (code) {
    case Number::loaded_classes: return class_counts.loaded;
    case Number::unloaded_classes: return class_counts.unloaded;
    case Number::started_threads: return thread_counts().started;
    case Number::live_threads: return thread_counts().live;
    case Number::peak_threads: return thread_counts().peak;
    case Number::daemon_threads: return thread_counts().daemons;
    case Number::start_time: return start_time_milliseconds();
    case Number::compilation_time:
      return to_milliseconds(compilation_nanoseconds.load(std::memory_order_relaxed));
    case Number::uptime: return to_milliseconds(uptime_nanoseconds());
    case Number::collections: return java_collector.history().last(collector_of(thread, bean)).totals.count;
    case Number::collection_time:
      return to_milliseconds(java_collector.history().last(collector_of(thread, bean)).totals.nanoseconds);
    case Number::collector_attributes: return 1;
    case Number::flags: return flag_count();
    case Number::process_id: return getpid();
  }
  refuse(thread, fmt::format("HotSpot's internal counter {}", static_cast<jint>(code)));
}

enum class Switch : jint { verbose_gc = 21, verbose_class, contention, cpu_time, allocated_bytes };

// Both are always counted. The JDK stops asking when they are off. Their accesses pair only with each other.
constinit std::atomic<bool> reports_cpu_time{true}, reports_allocated_bytes{true};

// Null for the logs.
std::atomic<bool>* variable_of(Switch code) {
  switch (code) {
    case Switch::contention: return &reports_contention;
    case Switch::cpu_time: return &reports_cpu_time;
    case Switch::allocated_bytes: return &reports_allocated_bytes;
    default: return nullptr;
  }
}

jboolean switch_state(JavaThread&, Switch code) {
  if (const std::atomic<bool>* variable = variable_of(code)) return *variable;
  return is_logged(code == Switch::verbose_gc ? LogTopic::gc : LogTopic::class_load);
}

// Returns the earlier state.
jboolean set_switch(JavaThread& thread, Switch code, jboolean is_on) {
  if (std::atomic<bool>* variable = variable_of(code)) return variable->exchange(is_on);
  const jboolean was_on = switch_state(thread, code);
  const BlockedScope blocked(thread);
  switch_verbose_log(code == Switch::verbose_gc ? LogTopic::gc : LogTopic::class_load, is_on);
  return was_on;
}

enum class Statistic : jint { peak_threads = 801, contention_times = 803, peak_pool_usage = 805 };

jboolean reset_statistic(JavaThread& thread, jvalue subject, Statistic code) {
  switch (code) {
    case Statistic::peak_threads: reset_peak_thread_count(); return true;
    case Statistic::contention_times: reset_contention_times(thread, subject.j); return true;
    case Statistic::peak_pool_usage: reset_peak(pool_of(thread, subject.l)); return true;
  }
  refuse(thread, fmt::format("resetting statistic {}", static_cast<jint>(code)));
}

jint dump_heap(JavaThread& thread, jstring path, jboolean collects_first) {
  require_non_null(thread, jni::handle_of(path));
  events.dump_heap(thread, encode_utf8(to_utf16(jni::object_of(path))), collects_first);
  return 0;
}

void internal_thread_times(JavaThread& thread) { refuse(thread, "the times of internal threads"); }

template <jint version_number>
FunctionTable make_table() {
  FunctionTable table;
  table.set<version<version_number>>(Function::version);
  table.set<optional_support>(Function::optional_support);
  table.set<number>(Function::number);
  table.set<switch_state>(Function::switch_state);
  table.set<set_switch>(Function::set_switch);
  table.set<reset_statistic>(Function::reset_statistic);
  table.set<dump_heap>(Function::dump_heap);
  table.set<internal_thread_times>(Function::internal_thread_times);
  add_command_functions(table);
  add_flag_functions(table);
  add_memory_functions(table);
  add_notification_functions(table);
  add_thread_functions(table);
  return table;
}

}  // namespace

extern "C" JNIEXPORT void* JVM_GetManagement(jint wanted_version) {
  static FunctionTable third = make_table<version_3>(), fourth = make_table<version_4>().as_version_4();
  return wanted_version == version_3 ? &third : wanted_version == version_4 ? &fourth : nullptr;
}

}  // namespace fermata::vm::management
