#include "harness.hpp"

#include <linux/futex.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>

namespace fermata::test {
namespace {

std::vector<Strategy> all_strategies() {
#if defined(__x86_64__)
  constexpr uint32_t last_visibility = FERMATA_VISIBILITY_SERIALIZE_PAGE;
  constexpr uint32_t last_polling = FERMATA_POLLING_GLOBAL_PAGE;
#else
  constexpr uint32_t last_visibility = FERMATA_VISIBILITY_FENCE;
  constexpr uint32_t last_polling = FERMATA_POLLING_WORD;
#endif
  std::vector<Strategy> strategies;
  for (uint32_t visibility = 0; visibility <= last_visibility; ++visibility) {
    strategies.push_back({visibility, FERMATA_POLLING_WORD, false, true});
    for (uint32_t polling = 0; polling <= last_polling; ++polling)
      for (const bool preempts : {false, true}) strategies.push_back({visibility, polling, preempts, false});
  }
  return strategies;
}

void fail_on_misuse(fermata_thread*, fermata_status status, const char* call, void*) {
  ADD_FAILURE() << call << ": " << fermata_status_message(status);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Every, Library, testing::ValuesIn(all_strategies()),
                         testing::PrintToStringParamName());

std::ostream& operator<<(std::ostream& stream, const Strategy& strategy) {
  constexpr std::array visibilities{"membarrier", "fence", "serialize_page"};
  constexpr std::array pollings{"word", "thread_page", "global_page"};
  return stream << visibilities.at(strategy.visibility) << '_' << pollings.at(strategy.polling)
                << (strategy.preempts ? "_preemption" : "") << (strategy.is_checked ? "_checked" : "");
}

void await(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (; !condition(); std::this_thread::yield()) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    ADD_FAILURE() << "a wait has hung";
    std::abort();
  }
}

void await(const std::atomic<bool>& flag) {
  await([&] { return flag.load(); });
}

void await_asleep(pid_t kernel_id) {
  await([&] {
    std::ifstream call("/proc/self/task/" + std::to_string(kernel_id) + "/syscall");
    std::string number;
    uint64_t address = 0;
    uint64_t operation = 0;
    // libc's and the sanitizers' locks wait with other operations.
    return call >> number >> std::hex >> address >> operation && operation == FUTEX_WAIT_BITSET_PRIVATE;
  });
}

int in_child(const Action& action) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    action();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void nothing(void*) {}
void nothing_for_thread(fermata_thread*, void*) {}
void count_call(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }
void count_call_for_thread(fermata_thread*, void* counter) { count_call(counter); }

Task::Task(Action action)
    : thread_([this, action = std::move(action)] {
        kernel_id_ = gettid();
        action();
        is_done_ = true;
      }) {}

void Task::await_asleep() const {
  await([this] { return kernel_id_ != 0; });
  test::await_asleep(kernel_id_);
}

Library::Library() {
  options.visibility = GetParam().visibility;
  options.polling = GetParam().polling;
  options.preemption_signal = GetParam().preempts ? SIGURG : 0;
  if (!GetParam().is_checked) return;
  options.flags = FERMATA_NATIVE_ROOTS;
  options.on_misuse = fail_on_misuse;
}

Domain& Library::domain() {
  if (domain_ == nullptr) domain_ = std::make_unique<Domain>(options);
  return *domain_;
}

void Library::TearDown() {
  if (domain_ == nullptr) return;
  EXPECT_OK(fermata_domain_destroy(*domain_));
}

void Library::poll(fermata_thread* self) const {
#if defined(__x86_64__)
  if (options.polling != FERMATA_POLLING_WORD) return fermata_poll_trapping(self);
#endif
  fermata_poll(self);
}

int Library::count_threads() {
  int count = 0;
  stop([&] { domain().visit_threads([&](fermata_thread*) { ++count; }); });
  return count;
}

Worker::Worker(Library& test, const char* name)
    : task_((test.domain(), [this, &test, name] { serve(test, name); })) {
  finish();
}

Worker::~Worker() {
  come_back();
  finish();
  phase_ = Phase::dismissed;
}

void Worker::serve(Library& test, const char* name) {
  const Attachment self(test.domain(), name);
  thread = self;
  id = self.id();
  fermata_set_user_data(thread, this);
  for (phase_ = Phase::idle; phase_ != Phase::dismissed; std::this_thread::yield()) {
    ++heap;
    // Relaxed, so that it orders nothing that the library should.
    const uint64_t lap = laps_.fetch_add(1, std::memory_order_relaxed);
    if (Library::GetParam().preempts) {
      const PreemptibleScope region(thread);
      for (int turn = 0; turn < 5'000; ++turn) std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    // Under the global page, only the word announces posted handshakes and requests.
    lap % 16 == 0 ? self.poll() : test.poll(thread);
    if (phase_ != Phase::ordered) continue;
    phase_ = Phase::acting;
    action_(thread);
    phase_ = Phase::idle;
  }
}

void Worker::start(ThreadAction action) {
  finish();
  action_ = std::move(action);
  phase_ = Phase::ordered;
  await([this] { return phase_ != Phase::ordered; });
}

void Worker::finish() const {
  await([this] { return !is_busy(); });
}

void Worker::run(ThreadAction action) {
  start(std::move(action));
  finish();
}

void Worker::await_progress() const {
  const uint64_t target = laps_.load(std::memory_order_relaxed) + 2;
  await([&] { return laps_.load(std::memory_order_relaxed) >= target; });
}

void Worker::stay_in(uint32_t state) {
  finish();
  must_come_back_ = false;
  std::atomic<bool> has_entered{false};
  start([this, state, &has_entered](fermata_thread* self) {
    const auto stay = [&] {
      has_entered = true;
      await(must_come_back_);
    };
    if (state == FERMATA_STATE_NATIVE) {
      const NativeScope native(self);
      stay();
    } else if (state == FERMATA_STATE_BLOCKED) {
      const BlockedScope blocked(self);
      stay();
    } else if (state == FERMATA_STATE_RUNTIME) {
      const RuntimeScope runtime(self);
      stay();
    } else {
      stay();
    }
    ++heap;
  });
  await(has_entered);
}

}  // namespace fermata::test
