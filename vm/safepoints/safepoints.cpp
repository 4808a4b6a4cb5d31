#include "safepoints/safepoints.hpp"

#include <fmt/core.h>

#include <thread>

#include "frames/watermarks.hpp"
#include "options/options.hpp"
#include "platform/float_mode.hpp"
#include "platform/internal_thread.hpp"
#include "safepoints/budget_report.hpp"
#include "safepoints/dispatch_table.hpp"
#include "safepoints/handshake_log.hpp"
#include "safepoints/safepoint_log.hpp"
#include "threads/recorder_events.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

fermata_mutex suspension_lock{};  // See Suspender.

void on_request(fermata_thread* mutator, uint32_t bits, void* /*unused*/) {
  if ((bits & budget_request) != 0) note_budgeted_poll(mutator);
  if (RecorderEvents* recorder = (bits & sample_request) != 0 ? active_recorder() : nullptr)
    recorder->complete_sample(*JavaThread::current);
  // This poll may be anywhere in the VM. It stays armed until Java code has come to one.
  if ((bits & exception_request) != 0 && JavaThread::current->exceptions.asynchronous != nullptr)
    fermata_request(mutator, exception_request);
}

// Brackets a call of the library that waits for other threads.
class RequestScope {
 public:
  [[nodiscard]] explicit RequestScope(JavaThread& thread) : thread_(thread) {
    note_possible_safepoint();
    if (swaps_table()) request_safepoint_dispatch();
  }
  ~RequestScope() {
    if (swaps_table()) withdraw_safepoint_dispatch();
    note_possible_safepoint();
    write_stop_lines(thread_);
  }
  RequestScope(const RequestScope&) = delete;
  RequestScope& operator=(const RequestScope&) = delete;

 private:
  static bool swaps_table() { return options.safepoint_poll == SafepointPoll::global_page; }

  JavaThread& thread_;
  UnbudgetedScope waiting_;
};

// Leaves `late` empty unless it timed out, and also if that was while other stops had their turns.
fermata_status try_stop(const char* name, uint64_t timeout, std::vector<fermata_thread_id>& late,
                        FunctionRef<void()> operation) {
  fermata_stop_request request{};
  request.size = sizeof request;
  request.reason = name;
  request.timeout_ns = timeout;
  request.late_arg = &late;
  request.on_late = [](fermata_thread_id id, const char*, void* list) {
    static_cast<std::vector<fermata_thread_id>*>(list)->push_back(id);
  };
  return fermata_stop_with(
      safepoint_domain, &request, [](void* argument) { (*static_cast<FunctionRef<void()>*>(argument))(); },
      &operation);
}

void run_handshake(fermata_thread* mutator, void* log) {
  auto* target = static_cast<JavaThread*>(fermata_user_data(mutator));
  if (target == nullptr) return;  // It is still attaching.
  const UnbudgetedScope is_held;
  static_cast<HandshakeLog*>(log)->run(*target);
}

// Zero unless the thread of the java.lang.Thread is alive.
fermata_thread_id mutator_id_of(JavaThread& thread, Handle target) {
  const JavaThread* record = attached_record_of(thread, target);
  if (record == nullptr) return 0;
  const fermata_thread_id id = record->carrier.mutator_id;
  // Look again, or the id might be that of the next thread to use the record.
  return record_of(target) == record ? id : 0;
}

}  // namespace

void create_safepoint_domain() {
  checks_safepoint_budget = options.safepoint_budget_microseconds != 0;
  on_over_budget = report_over_budget;
  if (checks_safepoint_budget && options.safepoint_poll != SafepointPoll::word)
    throw StartupError{"-XX:SafepointBudgetMicros needs -XX:SafepointPoll=word"};
  fermata_options chosen{};
  chosen.size = sizeof chosen;
  chosen.polling = options.safepoint_poll == SafepointPoll::thread_page   ? FERMATA_POLLING_THREAD_PAGE
                   : options.safepoint_poll == SafepointPoll::global_page ? FERMATA_POLLING_GLOBAL_PAGE
                                                                          : FERMATA_POLLING_WORD;
  chosen.visibility = options.state_visibility == StateVisibility::fence ? FERMATA_VISIBILITY_FENCE
                      : options.state_visibility == StateVisibility::serialize_page
                          ? FERMATA_VISIBILITY_SERIALIZE_PAGE
                          : FERMATA_VISIBILITY_MEMBARRIER;
  // These and the listener are always there, because jcmd can turn a log on later.
  chosen.flags = FERMATA_STATISTICS | FERMATA_WATCH_LATE_THREADS;
  // As on HotSpot, only DetachCurrentThread ends a thread of C's, which may call that in a key's destructor.
  chosen.flags |= FERMATA_KEEP_EXITED_THREADS;
  chosen.flags |= FERMATA_PRECISE_ROOTS;
  chosen.on_request = on_request;
  chosen.on_watermark = on_watermark;
  const fermata_status status = fermata_domain_create(&chosen, &safepoint_domain);
  if (status != FERMATA_OK)
    throw StartupError{fmt::format("Cannot create the safepoint domain: {}", fermata_status_message(status))};
  fermata_set_stop_listener(safepoint_domain, note_stop, nullptr);
}

void stop_the_world(JavaThread& thread, const char* name, FunctionRef<void()> operation) {
  assert_not_in_stop();
  const RequestScope scope(thread);
  const JavaFloatScope float_mode;  // A JNI function that only allocates has left the host's in place.
  uint64_t timeout = options.safepoint_timeout
                         ? std::max<uint64_t>(options.safepoint_timeout_milliseconds * 1'000'000, 1)
                         : 0;
  uint64_t earlier_wait = 0;
  const auto run = [&] {
    const StoppedWorldScope stopped;
    note_arrival(earlier_wait);
    operation();
  };
  std::vector<fermata_thread_id> late;
  fermata_status status = FERMATA_OK;
  while ((status = try_stop(name, timeout, late, run)) == FERMATA_TIMED_OUT) {
    if (late.empty()) continue;
    report_late_threads(thread, late);
    earlier_wait = std::exchange(timeout, 0);
  }
  if (status != FERMATA_OK && status != FERMATA_SHUT_DOWN)
    fatal(fmt::format("cannot stop the world: {}", fermata_status_message(status)));
}

bool handshake(JavaThread& thread, const char* name, fermata_thread_id id,
               FunctionRef<void(JavaThread&)> operation) {
  const RequestScope scope(thread);
  HandshakeLog log(name, operation);
  if (id == 0 || fermata_handshake(safepoint_domain, id, run_handshake, &log) != FERMATA_OK) return false;
  log.write(thread);
  return true;
}

bool handshake_all(JavaThread& thread, const char* name, FunctionRef<void(JavaThread&)> operation) {
  const RequestScope scope(thread);
  HandshakeLog log(name, operation);
  const fermata_status status = fermata_handshake_all(safepoint_domain, run_handshake, &log);
  if (status != FERMATA_OK && status != FERMATA_SHUT_DOWN)
    fatal(fmt::format("cannot reach every thread: {}", fermata_status_message(status)));
  log.write(thread);
  return status == FERMATA_OK;
}

bool handshake(JavaThread& thread, const char* name, Handle target,
               FunctionRef<void(JavaThread&)> operation) {
  note_possible_safepoint();
  if (target.get() == thread.object) {
    operation(thread);
    return true;
  }
  return handshake(thread, name, mutator_id_of(thread, target), [&](JavaThread& held) {
    const std::lock_guard lock(thread.handles.lock);
    operation(held);
  });
}

JavaThread* attached_record_of(JavaThread& thread, Handle target) {
  note_possible_safepoint();
  for (;; yield_thread(thread)) {
    JavaThread* record = record_of(target);
    // Pairs with the store in bind_current_thread.
    if (record == nullptr || record->carrier.mutator_id.load(std::memory_order_acquire) != 0) return record;
  }
}

Suspender::Suspender(JavaThread& thread) : thread_(thread) {
  const RequestScope scope(thread);
  fermata_mutex_lock(&suspension_lock, thread.carrier.mutator);
}

Suspender::~Suspender() { fermata_mutex_unlock(&suspension_lock); }

bool Suspender::hold(fermata_thread_id id) {
  const RequestScope scope(thread_);
  return fermata_suspend(safepoint_domain, id) == FERMATA_OK;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it takes the right.
void Suspender::release(fermata_thread_id id) { fermata_resume(safepoint_domain, id); }

// The library counts suspensions, and Java does not: is_suspended stands for exactly one of them. Its
// accesses are sequentially consistent, and pair with each other.
bool suspend_thread(JavaThread& thread, Handle target) {
  const fermata_thread_id id = mutator_id_of(thread, target);
  JavaThread* record = record_of(target);
  if (record == nullptr || id == 0) return false;
  if (record == &thread) {
    const RequestScope scope(thread);
    thread.waits.is_suspended = true;
    return fermata_suspend(safepoint_domain, id) == FERMATA_OK;
  }
  const int64_t requested_at = monotonic_nanoseconds();
  bool has_suspended = false;
  if (Suspender suspender(thread); suspender.hold(id)) {
    has_suspended = !record->waits.is_suspended.exchange(true);
    if (!has_suspended) suspender.release(id);
  }
  log_handshake(thread, "SuspendThread", requested_at, 1, 0);
  return has_suspended;
}

bool resume_thread(JavaThread& thread, Handle target) {
  const fermata_thread_id id = mutator_id_of(thread, target);
  JavaThread* record = record_of(target);
  if (record == nullptr || id == 0 || !record->waits.is_suspended.exchange(false)) return false;
  // A thread that suspends itself sets its flag a moment before.
  while (fermata_resume(safepoint_domain, id) == FERMATA_NOT_SUSPENDED) yield_thread(thread);
  return true;
}

void throw_asynchronously(JavaThread& target, Ref throwable) {
  target.exceptions.asynchronous = throwable;
  fermata_request(target.carrier.mutator, exception_request);
}

void start_safepoint_storm() {
  const bool has_started = start_internal_thread([] {
    JavaThread* thread = attach_current_thread(0);
    while (thread != nullptr) {
      stop_the_world(*thread, "SafepointALot", [] {});
      const BlockedScope blocked(*thread);
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  if (!has_started) throw StartupError{"Could not start the thread of -XX:+SafepointALot"};
}

}  // namespace fermata::vm
