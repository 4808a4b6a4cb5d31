#include "runtime/linking/class_preparation.hpp"

#include <algorithm>
#include <condition_variable>

#include "threads/events.hpp"
#include "threads/states.hpp"

namespace fermata::vm {
namespace {

struct Finisher {
  const Class* klass;
  const JavaThread* thread;
  bool operator==(const Finisher&) const = default;
};

Mutex<LockRank::class_finishers> finishers_lock;
auto& finishers = immortal<std::vector<Finisher>>();
auto& finished = immortal<std::condition_variable_any>();

}  // namespace

void finish_linking(JavaThread& thread, Class* klass) {
  const Finisher self{klass, &thread};
  {
    const std::lock_guard lock(finishers_lock);
    finishers.push_back(self);
  }
  const ScopeExit done([&] {
    const std::lock_guard lock(finishers_lock);
    finishers.erase(std::ranges::find(finishers, self));
    finished.notify_all();
  });
  uint32_t expected = loaded;
  // Pairs with the loads in initialization.cpp.
  if (klass->state.compare_exchange_strong(expected, linked, std::memory_order_acq_rel))
    events.class_linked(thread, klass);
}

void await_agents(JavaThread& thread, const Class* klass) {
  const auto is_over = [&] {
    return std::ranges::none_of(finishers,
                                [&](Finisher each) { return each.klass == klass && each.thread != &thread; });
  };
  if (const std::lock_guard lock(finishers_lock); is_over()) return;
  const BlockedScope blocked(thread);
  std::unique_lock lock(finishers_lock);
  finished.wait(lock, is_over);
}

}  // namespace fermata::vm
