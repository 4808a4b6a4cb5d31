#include "service/stops/logs.hpp"

#include <fmt/core.h>

#include "logging/log.hpp"
#include "safepoints/safepoint_log.hpp"
#include "safepoints/safepoints.hpp"
#include "service/stops/summary.hpp"
#include "support/clocks.hpp"
#include "support/per_thread.hpp"

namespace fermata::vm::service {
namespace {

struct Observation {
  CleanupTimes cleanup{};
  size_t threads = 0, held = 0;
  std::vector<std::string> held_threads;
};
Observation& observed() { return per_thread<Observation>(); }

// Keeps the rows of the tables under their headings.
Mutex<LockRank::stop_table> table_lock;
size_t rows = 0;
uint64_t longest_cleanup = 0, last_end = vm_loaded_at;

double seconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }
uint64_t milliseconds(uint64_t nanoseconds) { return nanoseconds / 1'000'000; }

void observe_thread(const JavaThread& thread) {
  ++observed().threads;
  const uint32_t state = thread.carrier.mutator != nullptr ? fermata_state(thread.carrier.mutator)
                                                           : uint32_t{FERMATA_STATE_BLOCKED};
  if (&thread == JavaThread::current || state == FERMATA_STATE_NATIVE || state == FERMATA_STATE_BLOCKED)
    return;
  ++observed().held;
  if (!is_logged(LogTopic::safepoint_trace)) return;
  observed().held_threads.push_back(fmt::format("Held \"{}\" nid={:#x}{}", describe_name(thread),
                                                thread.carrier.os_id, describe_place(thread)));
}

void log_cleanup(const fermata_stop_record& stop, const CleanupTimes& times) {
  for (const auto& [name, nanoseconds] : times) {
    if (!name.empty())
      write_log(LogTopic::safepoint_cleanup, fmt::format("{}, {:.7f} secs", name, seconds(nanoseconds)));
  }
  write_log(LogTopic::safepoint_cleanup,
            fmt::format("safepoint cleanup tasks, {:.7f} secs", seconds(stop.cleanup_ns)));
}

void log_rows(const fermata_stop_record& stop, const Observation& seen) {
  constexpr size_t rows_per_heading = 30;
  const uint64_t operation = stop.operation_ns + stop.leave_ns,
                 total = stop.reach_ns + stop.cleanup_ns + operation;
  const std::lock_guard lock(table_lock);
  longest_cleanup = std::max(longest_cleanup, stop.cleanup_ns);
  if (rows++ % rows_per_heading == 0) {
    write_log(LogTopic::safepoint_stats,
              "VM Operation                 [ threads: total initial_running ]"
              "[ time:       sync    cleanup       vmop      total ] page_trap_count");
    write_log(LogTopic::safepoint_table,
              "         vmop                    [threads: total initially_running wait_to_block]    "
              "[time: spin block sync cleanup vmop] page_trap_count");
  }
  // Traps are not counted, and the wait for threads is not split into spinning and blocking.
  write_log(LogTopic::safepoint_stats,
            fmt::format("{:<28} [ {:14} {:15} ][ {:16} {:10} {:10} {:10} ] {:15}", stop.reason, seen.threads,
                        seen.held, stop.reach_ns, stop.cleanup_ns, operation, total, 0));
  write_log(LogTopic::safepoint_table,
            fmt::format("{:.3f}: {:<32} [{:8}{:11}{:15}    ]      [{:6}{:6}{:6}{:6}{:6}    ]  0",
                        seconds(stop.requested_at_ns - vm_loaded_at), stop.reason, seen.threads, seen.held,
                        seen.held, milliseconds(stop.reach_ns), 0, milliseconds(stop.reach_ns),
                        milliseconds(stop.cleanup_ns), milliseconds(operation)));
  write_log(LogTopic::application_time,
            fmt::format("Application time: {:.7f} seconds",
                        seconds(stop.requested_at_ns - std::min(last_end, stop.requested_at_ns))));
  last_end = std::max(last_end, stop.requested_at_ns + total);
  write_log(LogTopic::stopped_time,
            fmt::format("Total time for which application threads were stopped: {:.7f} seconds, "
                        "Stopping threads took: {:.7f} seconds",
                        seconds(total), seconds(stop.reach_ns)));
}

bool logs_threads() {
  return is_logged(LogTopic::safepoint_debug) || is_logged(LogTopic::safepoint_stats) ||
         is_logged(LogTopic::safepoint_table);
}

}  // namespace

void observe_stop(const CleanupTimes& cleanup) {
  if (!are_stops_logged()) return;
  observed() = {cleanup};
  if (logs_threads()) for_each_thread([](const JavaThread& thread) { observe_thread(thread); });
}

void log_stop(const fermata_stop_record& stop) {
  const Observation seen = std::exchange(observed(), {});
  if (is_logged(LogTopic::safepoint_debug)) {
    write_log(LogTopic::safepoint_debug,
              fmt::format("Stop {} for {}: {} threads, {} armed, {} held; released in {} ns", stop.number,
                          stop.reason, seen.threads, stop.threads_armed, seen.held, stop.leave_ns));
  }
  for (const std::string& line : seen.held_threads) write_log(LogTopic::safepoint_trace, line);
  if (is_logged(LogTopic::safepoint_cleanup)) log_cleanup(stop, seen.cleanup);
  if (logs_threads() || is_logged(LogTopic::stopped_time) || is_logged(LogTopic::application_time))
    log_rows(stop, seen);
}

void log_final_statistics() {
  if (!is_logged(LogTopic::safepoint_stats) && !is_logged(LogTopic::safepoint_table)) return;
  const std::lock_guard lock(table_lock);
  uint64_t longest_reach = 0, longest_operation = 0;
  write_log(LogTopic::safepoint_table, "");
  for (const fermata_statistics& entry : stop_statistics()) {
    const std::string count = fmt::format("{:<28}{:10}", entry.reason, entry.stops);
    write_log(LogTopic::safepoint_stats, count);
    write_log(LogTopic::safepoint_table, count);
    longest_reach = std::max(longest_reach, entry.reach.max_ns);
    longest_operation = std::max(longest_operation, entry.operation.max_ns);
  }
  constexpr std::string_view operation = "Maximum vm operation time (except for Exit VM operation)";
  write_log(LogTopic::safepoint_stats, fmt::format("Maximum sync time  {} ns", longest_reach));
  write_log(LogTopic::safepoint_stats, fmt::format("Maximum cleanup time  {} ns", longest_cleanup));
  write_log(LogTopic::safepoint_stats, fmt::format("{}  {} ns", operation, longest_operation));
  write_log(LogTopic::safepoint_table,
            fmt::format("Maximum sync time  {:5} ms", milliseconds(longest_reach)));
  write_log(LogTopic::safepoint_table,
            fmt::format("{}  {:5} ms", operation, milliseconds(longest_operation)));
}

}  // namespace fermata::vm::service
