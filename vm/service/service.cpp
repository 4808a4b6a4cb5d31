#include "service/service.hpp"

#include <malloc.h>

#include <cstdlib>
#include <thread>

#include "runtime/class_loading.hpp"
#include "runtime/events.hpp"
#include "runtime/exceptions.hpp"
#include "runtime/safepoints.hpp"
#include "runtime/threads.hpp"
#include "service/agents/agents.hpp"
#include "service/attach/listener.hpp"
#include "service/crash/handler.hpp"
#include "service/exhaustion.hpp"
#include "service/heap_inspection/heap_reports.hpp"
#include "service/stops/logs.hpp"
#include "service/stops/summary.hpp"
#include "service/vm_counters.hpp"
#include "support/console.hpp"
#include "support/counters.hpp"
#include "support/flags.hpp"
#include "support/options.hpp"

namespace fermata::vm::service {
namespace {

constexpr int64_t sampling_milliseconds = 50;

void remove_files() {
  counters::remove_file();
  remove_attach_socket();
}

void begin_stop(void* /*unused*/) {
  note_culprit();
  observe_stop(run_cleanup_tasks());
}

bool attach_if_requested(JavaThread& thread) {
  if (options.disable_attach || !is_attach_requested(thread)) {
    jvmti::request_data_dump(thread);
    return false;
  }
  start_attach_listener(thread);
  return true;
}

void dump_for_bean(JavaThread& thread, const std::string& path, bool collects_first) {
  const DumpOutcome outcome = dump_heap(thread, {path, collects_first});
  if (!outcome.succeeded) throw_new(thread, "java/io/IOException", outcome.message);
}

void finish(JavaThread& thread) {
  static std::atomic<bool> has_finished{false};  // Pairs with itself in another thread that halts.
  if (has_finished.exchange(true)) return;
  jvmti::end_agents(thread);
  const BlockedScope blocked(thread);
  log_final_statistics();
  remove_files();
}

// Unloaded classes leave holes in the arena of each thread that loaded some, and malloc would keep them all.
// Trimming locks each arena in turn, so it is done only when there is much to gain.
void return_memory_of_unloaded_classes() {
  constexpr int64_t least_class_file_bytes = 4 * mib, least_nanoseconds_between = 2'000'000'000;
  static int64_t trimmed_bytes = 0, last_look = 0, bytes_at_last_look = 0;
  const int64_t now = monotonic_nanoseconds();
  if (now - last_look < least_nanoseconds_between) return;
  last_look = now;
  // What was counted at the last look has been swept by now. A statistic, with no partner.
  const int64_t swept_bytes = std::exchange(bytes_at_last_look, class_counts.unloaded_bytes.load());
  if (swept_bytes - trimmed_bytes < least_class_file_bytes) return;
  trimmed_bytes = swept_bytes;
  malloc_trim(0);
}

void run_periodic_tasks() {
  name_current_thread("VM Periodic Task");
  const auto interval = static_cast<int64_t>(options.guaranteed_safepoint_milliseconds);
  const int64_t tick = interval != 0 ? std::min(interval, sampling_milliseconds) : sampling_milliseconds;
  const auto sleep = [&] { std::this_thread::sleep_for(std::chrono::milliseconds(tick)); };
  sleep();  // A short program need not pay for any of this.
  counters::remove_stale_files();
  JavaThread* thread = attach_current_thread(0);
  for (int64_t elapsed = tick; thread != nullptr; elapsed += tick) {
    if (interval != 0) {
      stop_for_cleanup(*thread, elapsed >= interval);
      elapsed %= interval;
    }
    sample_counters(*thread);
    const BlockedScope blocked(*thread);
    return_memory_of_unloaded_classes();
    sleep();
  }
}

void start_periodic_thread(JavaThread& thread) {
  const BlockedScope blocked(thread);
  try {
    std::thread(run_periodic_tasks).detach();
  } catch (const std::system_error& error) {
    throw StartupError{std::string("Could not start the VM's periodic thread: ") + error.what()};
  }
}

}  // namespace

void report_crashes() { install_crash_handler(remove_files); }

void prepare() {
  if (options.print_flags) print_at_once(flag_table());
  remove_attach_socket();
  counters::create(options.use_perf_data && !options.disable_shared_perf_data);
  std::atexit(remove_files);  // For a failed start, and for C code that exits.
  fermata_add_cleanup(safepoint_domain(), begin_stop, nullptr);
  events.stop_ended = log_stop;
  events.quit_signalled = attach_if_requested;
  events.out_of_memory = [](JavaThread& thread, std::string_view message) {
    report_exhaustion(thread, message, remove_files);
  };
  events.dump_heap = dump_for_bean;
  events.exiting = finish;
  jvmti::load_agents();
}

void start(JavaThread& thread) {
  // Under -Xrs no signal could ask for it.
  if (!options.disable_attach && (options.start_attach_listener || options.reduce_signal_usage))
    start_attach_listener(thread);
  publish_counters(thread);
  if (options.use_perf_data || options.guaranteed_safepoint_milliseconds != 0) start_periodic_thread(thread);
  jvmti::enter_live_phase(thread);
}

}  // namespace fermata::vm::service
