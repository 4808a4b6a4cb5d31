// The fixture that runs a test under every strategy, and threads that do as a test tells them.
// No test sleeps to let something happen: it waits until it can see that it has.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <thread>

#include "fermata/fermata.hpp"

#define EXPECT_OK(call) EXPECT_EQ(call, FERMATA_OK)

namespace fermata::test {

using Action = std::function<void()>;
using ThreadAction = std::function<void(fermata_thread*)>;

inline constexpr uint32_t outside_states[] = {FERMATA_STATE_NATIVE, FERMATA_STATE_BLOCKED};

// Yields until the condition holds. Ends the process if that takes a minute.
void await(const std::function<bool()>& condition);
void await(const std::atomic<bool>& flag);

// Runs the action in a child process, and gives the status of waitpid: zero if no assertion failed.
int in_child(const Action& action);

void nothing(void*);
void nothing_for_thread(fermata_thread*, void*);
void count_call(void* counter);  // An std::atomic<int>.
void count_call_for_thread(fermata_thread*, void* counter);

// A thread that runs one action, and is joined at the end of its scope.
class Task {
 public:
  explicit Task(Action action);
  Task(const Task&) = delete;
  ~Task() { thread_.join(); }

  bool is_done() const { return is_done_; }
  // Returns once the kernel shows the thread asleep in one of the library's waits.
  void await_asleep() const;
  pthread_t handle() { return thread_.native_handle(); }

 private:
  std::atomic<pid_t> kernel_id_{0};
  std::atomic<bool> is_done_{false};
  std::thread thread_;
};

inline void on_another_thread(Action action) { const Task task(std::move(action)); }

// For waiting on the calling thread from another.
void await_asleep(pid_t kernel_id);

struct Strategy {
  uint32_t visibility;
  uint32_t polling;
  bool preempts;
  bool is_checked;  // With the checks on transitions, and native roots.
};
std::ostream& operator<<(std::ostream& stream, const Strategy& strategy);

class Library : public testing::TestWithParam<Strategy> {
 public:
  // Created on first use, so that a test can first change `options`.
  Domain& domain();
  // A chance to stop, of the kind that the strategy is about.
  void poll(fermata_thread* self) const;
  bool handshakes_are_stops() const { return options.polling == FERMATA_POLLING_GLOBAL_PAGE; }
  void stop(const Action& operation = [] {}) { domain().stop_world("test", operation); }
  // As a stop sees them.
  int count_threads();

 protected:
  Library();
  void TearDown() override;

  fermata_options options{};

 private:
  std::unique_ptr<Domain> domain_;
};

// An attached thread that polls whenever it has no action to run.
class Worker {
 public:
  explicit Worker(Library& test, const char* name = "worker");
  Worker(const Worker&) = delete;
  ~Worker();

  // Returns once the action has begun.
  void start(ThreadAction action);
  void finish() const;
  void run(ThreadAction action);
  bool is_busy() const { return phase_ != Phase::idle; }
  void await_asleep() const { task_.await_asleep(); }
  void await_progress() const;
  pthread_t handle() { return task_.handle(); }

  // Stays in FERMATA_STATE_NATIVE or _BLOCKED, or without polls in _RUNNING or _RUNTIME, until come_back().
  void stay_in(uint32_t state);
  void come_back() { must_come_back_ = true; }

  fermata_thread* thread = nullptr;
  fermata_thread_id id = 0;
  // Counts while it runs. Not atomic, so that ThreadSanitizer checks whoever reads it.
  uint64_t heap = 0;

 private:
  enum class Phase { starting, idle, ordered, acting, dismissed };
  void serve(Library& test, const char* name);

  ThreadAction action_;
  std::atomic<Phase> phase_{Phase::starting};
  std::atomic<uint64_t> laps_{0};
  std::atomic<bool> must_come_back_{false};
  Task task_;
};

}  // namespace fermata::test
