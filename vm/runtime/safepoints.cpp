#include "runtime/safepoints.hpp"

#include <fmt/core.h>

#include <thread>

#include "runtime/events.hpp"
#include "runtime/waiting.hpp"
#include "support/log.hpp"
#include "support/options.hpp"

namespace fermata::vm {
namespace {

fermata_domain* domain = nullptr;
std::atomic<uint64_t> last_end{0};

// The stop that this thread has just ended. It is logged once the thread is blocked.
thread_local fermata_stop_record last_stop;
thread_local uint64_t time_before_last_stop;

void note_stop(const fermata_stop_record* stop, void*) {
  const uint64_t at_safepoint = stop->operation_ns + stop->leave_ns;
  const uint64_t total = stop->reach_ns + stop->cleanup_ns + at_safepoint;
  // Pairs with itself in the next requester, which may overtake this one; hence the clamp.
  const uint64_t previous_end = last_end.exchange(stop->requested_at_ns + total, std::memory_order_relaxed);
  last_stop = *stop;
  time_before_last_stop = stop->requested_at_ns - std::min(previous_end, stop->requested_at_ns);
}

void log_last_stop() {
  const fermata_stop_record stop = std::exchange(last_stop, {});
  if (stop.number == 0) return;  // It was part of another.
  const uint64_t at_safepoint = stop.operation_ns + stop.leave_ns;
  events.stop_ended(stop);
  write_log(
      LogTopic::safepoint,
      fmt::format("Safepoint \"{}\", Time since last: {} ns, Reaching safepoint: {} ns, Cleanup: {} ns, "
                  "At safepoint: {} ns, Total: {} ns",
                  stop.reason, time_before_last_stop, stop.reach_ns, stop.cleanup_ns, at_safepoint,
                  stop.reach_ns + stop.cleanup_ns + at_safepoint));
}

void run_stop(const char* name, FunctionRef<void()> operation) {
  const fermata_status status = fermata_stop_world(
      domain, name, [](void* argument) { (*static_cast<FunctionRef<void()>*>(argument))(); }, &operation);
  if (status != FERMATA_OK && status != FERMATA_SHUT_DOWN)
    fatal(fmt::format("cannot stop the world: {}", fermata_status_message(status)));
}

}  // namespace

void create_safepoint_domain() {
  fermata_options chosen{};
  chosen.size = sizeof chosen;
  chosen.flags = FERMATA_STATISTICS;
  chosen.polling = options.safepoint_poll == SafepointPoll::thread_page   ? FERMATA_POLLING_THREAD_PAGE
                   : options.safepoint_poll == SafepointPoll::global_page ? FERMATA_POLLING_GLOBAL_PAGE
                                                                          : FERMATA_POLLING_WORD;
  const fermata_status status = fermata_domain_create(&chosen, &domain);
  if (status != FERMATA_OK)
    throw StartupError{fmt::format("Cannot create the safepoint domain: {}", fermata_status_message(status))};
  last_end = monotonic_nanoseconds();
  // Always, because jcmd can turn a log on later.
  fermata_set_stop_listener(domain, note_stop, nullptr);
}

fermata_domain* safepoint_domain() { return domain; }

void stop_the_world(JavaThread& thread, const char* name, FunctionRef<void()> operation) {
  note_possible_safepoint();
  run_stop(name, operation);
  note_possible_safepoint();
  if (!are_stops_logged()) return;
  const BlockedScope blocked(thread);
  log_last_stop();
}

bool handshake(JavaThread& thread, Handle target, FunctionRef<void(JavaThread&)> operation) {
  note_possible_safepoint();
  // Both loads pair with the stores with which a thread starts and ends.
  while (JavaThread* record = thread_fields::record.atomic(target).load()) {
    if (record == &thread) {
      operation(thread);
      return true;
    }
    const fermata_thread_id id = record->mutator_id.load(std::memory_order_acquire);
    // Look again, or the id might be that of the next thread to use the record.
    if (id == 0 || thread_fields::record.atomic(target).load() != record) {
      yield_thread(thread);
      continue;
    }
    const auto run = [](fermata_thread* mutator, void* argument) {
      (*static_cast<decltype(operation)*>(argument))(*static_cast<JavaThread*>(fermata_user_data(mutator)));
    };
    return fermata_handshake(domain, id, run, &operation) == FERMATA_OK;
  }
  return false;
}

void start_safepoint_storm() {
  std::thread([] {
    for (;;) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      run_stop("SafepointALot", [] {});
      if (are_stops_logged()) log_last_stop();
    }
  }).detach();
}

}  // namespace fermata::vm
