#include "runtime/safepoints.hpp"

#include <fmt/core.h>

#include <thread>

#include "runtime/waiting.hpp"
#include "support/log.hpp"
#include "support/options.hpp"

namespace fermata::vm {
namespace {

fermata_domain* domain = nullptr;
std::atomic<uint64_t> last_end{0};

// The log line of the stop that this thread has just ended. It is written once the thread is blocked.
thread_local std::string unwritten_line;

void describe_stop(const fermata_stop_record* stop, void*) {
  const uint64_t at_safepoint = stop->operation_ns + stop->leave_ns;
  const uint64_t total = stop->reach_ns + stop->cleanup_ns + at_safepoint;
  // Pairs with itself in the next requester, which may overtake this one; hence the clamp.
  const uint64_t previous_end = last_end.exchange(stop->requested_at_ns + total, std::memory_order_relaxed);
  unwritten_line = fmt::format(
      "Safepoint \"{}\", Time since last: {} ns, Reaching safepoint: {} ns, Cleanup: {} ns, At safepoint: {} "
      "ns, "
      "Total: {} ns",
      stop->reason, stop->requested_at_ns - std::min(previous_end, stop->requested_at_ns), stop->reach_ns,
      stop->cleanup_ns, at_safepoint, total);
}

void write_stop_line() { write_log(LogTopic::safepoint, std::exchange(unwritten_line, {})); }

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
  chosen.polling = options.safepoint_poll == SafepointPoll::thread_page   ? FERMATA_POLLING_THREAD_PAGE
                   : options.safepoint_poll == SafepointPoll::global_page ? FERMATA_POLLING_GLOBAL_PAGE
                                                                          : FERMATA_POLLING_WORD;
  const fermata_status status = fermata_domain_create(&chosen, &domain);
  if (status != FERMATA_OK)
    throw StartupError{fmt::format("Cannot create the safepoint domain: {}", fermata_status_message(status))};
  last_end = monotonic_nanoseconds();
  if (is_logged(LogTopic::safepoint)) fermata_set_stop_listener(domain, describe_stop, nullptr);
}

fermata_domain* safepoint_domain() { return domain; }

void stop_the_world(JavaThread& thread, const char* name, FunctionRef<void()> operation) {
  note_possible_safepoint();
  run_stop(name, operation);
  note_possible_safepoint();
  if (!is_logged(LogTopic::safepoint)) return;
  const BlockedScope blocked(thread);
  write_stop_line();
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
      if (is_logged(LogTopic::safepoint)) write_stop_line();
    }
  }).detach();
}

}  // namespace fermata::vm
