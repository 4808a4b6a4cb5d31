// Work that the threads of one young collection pass to each other, and the end of it.
#pragma once

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "platform/system.hpp"
#include "support/locks.hpp"

namespace fermata::vm {

// A thread is busy from `join` until `take` finds nothing. Only busy threads give, so the work is over when
// the pool is empty and none is busy. The atomics are hints that pair with nothing; the lock decides.
template <typename Task>
class WorkPool {
 public:
  // For the next collection, when no thread is left in this one.
  void reopen() {
    FERMATA_VM_ASSERT(tasks_.empty());
    busy_ = 0;
    is_over_ = false;
    has_news_.store(false, std::memory_order_relaxed);
  }

  // False if the work is over.
  bool join() {
    const std::lock_guard lock(lock_);
    busy_ += is_over_ ? 0 : 1;
    return !is_over_;
  }

  bool is_anyone_hungry() const {
    return hungry_.load(std::memory_order_relaxed) != 0 && !has_news_.load(std::memory_order_relaxed);
  }

  void give(Task task) {
    const std::lock_guard lock(lock_);
    tasks_.push_back(std::move(task));
    has_news_.store(true, std::memory_order_relaxed);
  }

  // Waits for a task, or for the end.
  std::optional<Task> take() {
    std::unique_lock lock(lock_);
    while (tasks_.empty()) {
      if (is_over_ || busy_ == 1) {
        is_over_ = true;
        has_news_.store(true, std::memory_order_relaxed);
        return std::nullopt;
      }
      --busy_;
      hungry_.fetch_add(1, std::memory_order_relaxed);
      lock.unlock();
      await_news();
      lock.lock();
      hungry_.fetch_sub(1, std::memory_order_relaxed);
      ++busy_;
    }
    Task task = std::move(tasks_.back());
    tasks_.pop_back();
    has_news_.store(!tasks_.empty() || is_over_, std::memory_order_relaxed);
    return task;
  }

 private:
  void await_news() const {
    constexpr int spins_before_yielding = 200;
    for (int spins = 0; !has_news_.load(std::memory_order_relaxed); ++spins) {
      if (spins < spins_before_yielding) {
        spin_pause();
      } else {
        std::this_thread::yield();  // The thread that has the work may need this processor.
      }
    }
  }

  Mutex<LockRank::work_pool> lock_;
  std::vector<Task> tasks_;
  size_t busy_ = 0;
  bool is_over_ = false;
  alignas(64) std::atomic<size_t> hungry_{0};
  std::atomic<bool> has_news_{false};
};

}  // namespace fermata::vm
