#include "jit/execute/compile_queue.hpp"

#include <algorithm>

#include "frames/compiler.hpp"
#include "frames/compiler_counts.hpp"
#include "jit/execute/listing.hpp"
#include "options/options.hpp"
#include "platform/internal_thread.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "support/console.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jit {
namespace {

// Beyond this, a method must come back when it is hotter. It bounds the searches under the lock.
constexpr size_t max_requests = 256;
// A call site that changes more often is read like any other field.
constexpr uint32_t max_changed_targets = 4;

}  // namespace

void CompileQueue::request(const Task& task, uint32_t urgency) {
  const auto is_same = [&](const Request& other) {
    return other.task.method == task.method && other.task.entry_bci == task.entry_bci;
  };
  if (is_shut_ || (current_ && is_same(*current_))) return;
  if (const auto known = std::ranges::find_if(requests_, is_same); known != requests_.end()) {
    known->urgency += urgency;
    return;
  }
  if (requests_.size() == max_requests) return;
  requests_.push_back(
      {task, strong_global_references.add(keep_alive(task.method->holder->mirror())), urgency});
  if (!std::exchange(has_thread_, true)) start_thread();
  if (!current_) announce_change();
}

void CompileQueue::start_thread() {
  const auto shut = [this] {
    is_shut_ = true;
    announce_change();
  };
  const bool has_started = start_internal_thread([this, shut] {
    name_current_thread("Compiler");
    if (JavaThread* thread = attach_current_thread(0)) serve(*thread);
    const std::lock_guard held(registry_.lock);
    shut();
  });
  if (!has_started) shut();
}

void CompileQueue::announce_change() {
  changes_.fetch_add(1, std::memory_order_relaxed);
  if (waiters_ != 0) futex_wake(changes_);
}

void CompileQueue::await(JavaThread& thread, RegistryLock& held, FunctionRef<bool()> is_ready) {
  while (!is_ready()) {
    const uint32_t seen = changes_.load(std::memory_order_relaxed);
    ++waiters_;
    held.unlock();
    {
      const BlockedScope blocked(thread);
      flush_listing();
      futex_wait(changes_, seen);
    }
    held.lock();
    --waiters_;
  }
}

void CompileQueue::serve(JavaThread& thread) {
  constexpr size_t largest_code = 512 * kib;
  const size_t least_to_recycle = code_space.size / 64;
  // Aligned like the code's final place, so that loops stay aligned.
  alignas(CodeSpace::granule) static std::array<uint8_t, largest_code> buffer;
  for (std::unique_lock held(registry_.lock);;) {
    await(thread, held, [&] { return !requests_.empty() && pauses_ == 0; });
    const auto hottest = std::ranges::max_element(requests_, {}, &Request::urgency);
    Task& task = current_.emplace(std::move(*hottest)).task;
    requests_.erase(hottest);
    const History& history = registry_.history_of(task.method);
    task.failed_speculations = history.failed_speculations;
    task.trusts_call_sites = history.changed_targets < max_changed_targets;
    task.compiles_handlers = !reports_exceptions.load(std::memory_order_relaxed);
    held.unlock();
    const int64_t start = monotonic_nanoseconds();
    const Outcome outcome = compile(thread, task, registry_, stubs_, buffer);
    compilation_nanoseconds.fetch_add(monotonic_nanoseconds() - start, std::memory_order_relaxed);
    (outcome == Outcome::installed ? compiler_counts.compiled : compiler_counts.failed)
        .fetch_add(1, std::memory_order_relaxed);
    if (registry_.is_sweep_due()) registry_.sweep();
    registry_.recycle_memory(thread, least_to_recycle);  // Invalidations sweep too.
    if (outcome == Outcome::no_room && !std::exchange(has_warned_, true)) {
      const BlockedScope blocked(thread);
      print_warning(
          "the code cache is full, so more methods will be interpreted. Raise -XX:ReservedCodeCacheSize.");
    }
    held.lock();
    note_outcome(task, outcome);
    strong_global_references.remove(current_->mirror);
    current_.reset();
    announce_change();
  }
}

void CompileQueue::note_outcome(const Task& task, Outcome outcome) {
  History& history = registry_.history_of(task.method);
  if (outcome == Outcome::refused) history.refused_entries.push_back(task.entry_bci);
  if (outcome == Outcome::no_room) history.backoffs[task.entry_bci].change(4);
}

void CompileQueue::await_all(JavaThread& thread) {
  std::unique_lock held(registry_.lock);
  await(thread, held, [&] { return is_shut_ || pauses_ != 0 || (requests_.empty() && !current_); });
}

void CompileQueue::pause(JavaThread& thread) {
  std::unique_lock held(registry_.lock);
  ++pauses_;
  announce_change();
  await(thread, held, [&] { return !current_; });
}

void CompileQueue::resume() {
  const std::lock_guard held(registry_.lock);
  // They may name code that has been replaced meanwhile. What is still hot will ask again.
  for (const Request& request : std::exchange(requests_, {})) strong_global_references.remove(request.mirror);
  --pauses_;
  announce_change();
}

}  // namespace fermata::vm::jit
