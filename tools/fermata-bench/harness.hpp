// What every benchmark shares: background threads, and the median of many short samples.
#pragma once

#include <benchmark/benchmark.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace fermata::bench {

// Keeps the calling thread on the nth of the processors that the process began with.
class Pin {
 public:
  explicit Pin(int nth);
  Pin(const Pin&) = delete;
  ~Pin();
};

// Threads with small stacks, each of which runs `body` and calls one of the two waits from it.
class Crowd {
 public:
  using Body = std::function<void(Crowd&)>;

  // Returns once all are waiting. A lone thread is pinned to the second processor.
  Crowd(int size, Body body);
  Crowd(const Crowd&) = delete;
  ~Crowd();

  template <typename Step>
  void repeat_until_dismissed(Step step) {
    arrive();
    while (is_dismissed_.load(std::memory_order_relaxed) == 0) step();
  }
  void sleep_until_dismissed() {
    arrive();
    await_dismissal();
  }

  // The halves of that, for a body with work in between.
  void arrive() { arrived_.fetch_add(1); }
  void await_dismissal() { is_dismissed_.wait(0); }

 private:
  Body body_;
  bool is_lone_;
  std::vector<pthread_t> threads_;
  std::atomic<int> arrived_{0};
  alignas(128) std::atomic<int> is_dismissed_{0};
};

struct Sampling {
  int samples;
  int batch;  // Calls in each sample, to hide the clock's own cost.
};
inline constexpr Sampling nanoseconds{101, 50'000};
inline constexpr Sampling microseconds{201, 50};
inline constexpr Sampling one_by_one{201, 1};
inline constexpr Sampling milliseconds{9, 1};

// Reports the median of what `sample` gives, in seconds, as the time of the benchmark's one iteration.
void report_median(benchmark::State& state, int samples, const std::function<double()>& sample);

template <typename Operation>
double seconds_per_call(int batch, Operation operation) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < batch; ++call) operation();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / batch;
}

template <typename Operation>
void measure(benchmark::State& state, Sampling sampling, Operation operation) {
  report_median(state, sampling.samples, [&] { return seconds_per_call(sampling.batch, operation); });
}

void add(const std::string& name, std::function<void(benchmark::State&)> body);

void add_floors();
void add_library();
void add_peers();

}  // namespace fermata::bench
