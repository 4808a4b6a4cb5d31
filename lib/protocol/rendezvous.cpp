// The wait escalates: spin for prompt answers, synchronize to trust native threads, then sleep.
#include "protocol/rendezvous.hpp"

#include <algorithm>

#include "protocol/domain.hpp"

namespace fermata::internal {
namespace {

// A thread in a short native call answers within this, which saves interrupting every processor.
constexpr uint64_t prompt_spin_ns = 500;
// About what it costs to sleep and be woken.
constexpr uint64_t patient_spin_ns = 20'000;
// How often a sleeping requester repeats its signals, and looks for rivals.
constexpr uint64_t recheck_ns = 100'000;
// Each reading of a CPU clock is a system call.
constexpr uint32_t max_watched = 64;

OsThread os_thread_of(Thread& thread) {
  const Locked locked(thread.lock);
  return thread.os;
}

}  // namespace

Deadline preemption_deadline(const Domain& domain, Deadline deadline) {
  return domain.options.preemption_signal == 0 ? deadline : std::min(deadline, deadline_after(recheck_ns));
}

void preempt(Thread& thread) {
  // Relaxed, because the requester looks again after preemption_deadline().
  if (thread.published_state().load(relaxed) == state::preemptible)
    os_thread_of(thread).send_signal(thread.domain.options.preemption_signal);
}

Rendezvous::~Rendezvous() { unmap_pages(awaited_, mapped_bytes_); }

bool Rendezvous::create() {
  mapped_bytes_ = domain_.registry.capacity() * sizeof(Awaited);
  awaited_ = static_cast<Awaited*>(map_pages(mapped_bytes_));
  return awaited_ != nullptr;
}

bool Rendezvous::reach(uint64_t epoch, const Thread* requester, Deadline deadline, Contender& contender) {
  epoch_ = epoch;
  armed_ = dropped_ = 0;
  last_ = {};
  watch_began_ns_ = 0;
  is_synchronized_ = domain_.visibility.is_always_synchronized();
  domain_.gate.close(epoch);
  domain_.registry.for_each(domain_.registry.active, [&](Thread& thread) {
    if (&thread == requester) return;
    thread.arm(bit::stop);
    awaited_[armed_++] = {&thread, 0};
  });
  remaining_ = armed_;
  domain_.gate.expect(armed_);
  if (spin(domain_.processors.spin_ns(1, prompt_spin_ns))) return true;

  domain_.poll_pages.set_global_armed(true);
  if (any_native()) synchronize();
  for (const Awaited& awaited : late()) preempt(*awaited.thread);
  // With a running thread for each processor, spinning would only keep one of them off this one.
  const bool reached =
      spin(domain_.processors.spin_ns(armed_ - dropped_, patient_spin_ns)) || sleep(deadline, contender);
  domain_.poll_pages.set_global_armed(false);
  return reached;
}

bool Rendezvous::has_arrived(Thread& thread) {
  // Pairs with the store in answer_stop().
  if (thread.stopped_by.load(FERMATA_KEY(requester_sees_answer, acquire)) == epoch_) return true;
  if (!thread.is_safe(is_synchronized_ && !domain_.has(FERMATA_NATIVE_ROOTS))) return false;
  drop(thread);
  ++dropped_;
  return true;
}

// Spares later stops a look at a thread that is outside. It stays armed, so it rejoins when it returns.
void Rendezvous::drop(Thread& thread) {
  ThreadSet& active = domain_.registry.active;
  active.erase(thread);
  // If the thread has rejoined meanwhile, the erasure undid that, and also made its new state visible.
  if (!thread.is_safe(true)) active.insert(thread);
}

bool Rendezvous::look() {
  const Thread* last_counted = watch_began_ns_ == 0 ? nullptr : domain_.gate.last_counted();
  for (uint32_t index = 0; index < remaining_;) {
    if (!has_arrived(*awaited_[index].thread)) {
      ++index;
      continue;
    }
    // Of those that arrived during a sleep, the one that ended it came last.
    if (last_counted == nullptr || last_.thread != last_counted) last_ = awaited_[index];
    awaited_[index] = awaited_[--remaining_];
  }
  return remaining_ == 0;
}

bool Rendezvous::spin(uint64_t budget_ns) {
  // A look at many threads takes longer than the whole budget.
  constexpr uint32_t few = 64;
  for (Spinner spinner(budget_ns); !look();) {
    if (remaining_ > few || !spinner.spin()) return false;
  }
  return true;
}

bool Rendezvous::any_native() const {
  return std::ranges::any_of(late(), [](const Awaited& awaited) {
    return awaited.thread->published_state().load(relaxed) == state::native;
  });
}

void Rendezvous::synchronize() {
  if (is_synchronized_) return;
  domain_.visibility.synchronize(domain_.registry);
  is_synchronized_ = true;
  look();
}

bool Rendezvous::sleep(Deadline deadline, Contender& contender) {
  // Otherwise a thread could enter native unseen, without noticing that it should wake the requester.
  synchronize();
  watch();
  lend_priority();
  const bool may_have_rivals = contender.enter();
  while (remaining_ != 0 && !(may_have_rivals && contender.has_senior_rival())) {
    sleep_once(may_have_rivals ? std::min(deadline, deadline_after(recheck_ns))
                               : preemption_deadline(domain_, deadline));
    if (look() || (deadline != never && now_ns() >= deadline)) break;
    for (const Awaited& awaited : late()) preempt(*awaited.thread);
  }
  if (may_have_rivals) contender.leave();
  loans_.repay_late_threads();
  return remaining_ == 0;
}

// Until every late thread may have become safe.
void Rendezvous::sleep_once(Deadline deadline) {
  Gate& gate = domain_.gate;
  const bool trust_native = !domain_.has(FERMATA_NATIVE_ROOTS);
  gate.begin_counting();
  for (const Awaited& awaited : late()) {
    Thread& thread = *awaited.thread;
    gate.count(thread);
    if (thread.stopped_by.load(relaxed) == epoch_ || thread.is_safe(trust_native)) gate.uncount(thread);
  }
  if (gate.await_countdown(deadline)) return;
  for (const Awaited& awaited : late()) gate.uncount(*awaited.thread);
}

void Rendezvous::lend_priority() {
  if (remaining_ == 0 || !loans_.is_worth_looking(watch_began_ns_)) return;
  std::array<pid_t, PriorityLoans::max_late> ids{};
  size_t count = 0;
  for (const Awaited& awaited : late().first(std::min<size_t>(remaining_, ids.size()))) {
    const Locked locked(awaited.thread->lock);
    // A guest's record still names the last thread that was attached with it.
    if (awaited.thread->id.load(relaxed) != 0) ids[count++] = awaited.thread->os.id;
  }
  loans_.lend(OsThread::current().id, {ids.data(), count}, watch_began_ns_);
}

void Rendezvous::watch() {
  watch_began_ns_ = now_ns();
  if (!domain_.has(FERMATA_WATCH_LATE_THREADS)) return;
  for (Awaited& awaited : std::span(awaited_, std::min(remaining_, max_watched)))
    awaited.cpu_time_ns = os_thread_of(*awaited.thread).cpu_time_ns();
}

void Rendezvous::describe(fermata_stop_record& record) const {
  record.threads_armed = armed_;
  if (last_.thread == nullptr) return;
  record.last_thread = last_.thread->id.load(relaxed);
  if (last_.cpu_time_ns == 0 || record.last_thread == 0) return;
  const uint64_t on_cpu_ns = os_thread_of(*last_.thread).cpu_time_ns() - last_.cpu_time_ns;
  const bool mostly_ran = on_cpu_ns >= (now_ns() - watch_began_ns_) / 2;
  record.last_thread_activity = mostly_ran ? FERMATA_ACTIVITY_RUNNING : FERMATA_ACTIVITY_OFF_CPU;
}

}  // namespace fermata::internal
