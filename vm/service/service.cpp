#include "service/service.hpp"

#include <cstdlib>

#include "options/flags.hpp"
#include "options/options.hpp"
#include "platform/counters.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/agents.hpp"
#include "service/attach/listener.hpp"
#include "service/commands/bean.hpp"
#include "service/commands/native_memory.hpp"
#include "service/crash/handler.hpp"
#include "service/exhaustion.hpp"
#include "service/facts/vm_counters.hpp"
#include "service/heap_inspection/heap_reports.hpp"
#include "service/periodic_tasks.hpp"
#include "service/recorder/allocation_samples.hpp"
#include "service/recorder/commands.hpp"
#include "service/recorder/recorder.hpp"
#include "service/stops/logs.hpp"
#include "support/console.hpp"
#include "threads/blocked_output.hpp"
#include "threads/events.hpp"

namespace fermata::vm::service {
namespace {

void remove_files() {
  counters::remove_file();
  remove_attach_socket();
  recorder::finish_in_emergency();
}

void begin_stop(void* /*unused*/) {
  const StoppedWorldScope stopped;
  observe_stop(run_cleanup_tasks());
}

bool attach_if_requested(JavaThread& thread) {
  if (options.disable_attach || !is_attach_requested(thread)) {
    jvmti::request_data_dump(thread);
    if (flag_value<bool>("PrintClassHistogram")) print_blocked(thread, class_histogram(thread, true));
    return false;
  }
  start_attach_listener(thread);
  return true;
}

void dump_for_bean(JavaThread& thread, const std::string& path, bool collects_first) {
  const DumpOutcome outcome = dump_heap(thread, {path, collects_first});
  if (!outcome.succeeded) throw_new(thread, "java/io/IOException", outcome.message);
}

void shut_down(JavaThread& thread) {
  await_heap_dump(thread);
  static std::atomic<bool> has_finished{false};  // Pairs with itself in another thread that halts.
  if (has_finished.exchange(true)) return;
  jvmti::end_agents(thread);
  if (options.prints_native_memory) print_blocked(thread, summarize_native_memory(thread));
  recorder::finish(thread);
  const BlockedScope blocked(thread);
  log_final_statistics();
  remove_files();
}

}  // namespace

void report_crashes() { install_crash_handler(remove_files); }

void prepare() {
  if (options.print_flags) print_at_once(flag_table());
  remove_attach_socket();
  counters::create(options.use_perf_data && !options.disable_shared_perf_data);
  std::atexit(remove_files);  // For a failed start, and for C code that exits.
  fermata_add_cleanup(safepoint_domain, begin_stop, nullptr);
  events.stop_ended = log_stop;
  events.quit_signalled = attach_if_requested;
  events.out_of_memory = [](JavaThread& thread, std::string_view message) {
    report_exhaustion(thread, message, remove_files);
  };
  events.full_collection = dump_heap_around_full_collection;
  events.dump_heap = dump_for_bean;
  events.exiting = shut_down;
  serve_diagnostic_command_bean();
  events.allocated_slowly = recorder::record_allocation;
  recorder::prepare();
  jvmti::load_agents();
}

void start(JavaThread& thread) {
  // Under -Xrs no signal could ask for it.
  if (!options.disable_attach && (options.start_attach_listener || options.reduce_signal_usage))
    start_attach_listener(thread);
  publish_counters(thread);
  start_periodic_thread(thread);
  jvmti::enter_live_phase(thread);
  recorder::apply_options(thread);
}

}  // namespace fermata::vm::service
