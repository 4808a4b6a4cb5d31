// Starts and ends background threads, and takes medians.
#include "harness.hpp"

#include <algorithm>
#include <system_error>
#include <thread>

namespace fermata::bench {
namespace {

const cpu_set_t all_processors = [] {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  return set;
}();

}  // namespace

Pin::Pin(int nth) {
  nth %= CPU_COUNT(&all_processors);
  cpu_set_t one;
  CPU_ZERO(&one);
  for (int processor = 0; processor < CPU_SETSIZE; ++processor)
    if (CPU_ISSET(processor, &all_processors) && nth-- == 0) CPU_SET(processor, &one);
  sched_setaffinity(0, sizeof one, &one);
}

Pin::~Pin() { sched_setaffinity(0, sizeof all_processors, &all_processors); }

Crowd::Crowd(int size, Body body) : body_(std::move(body)), is_lone_(size == 1), threads_(size) {
  constexpr size_t stack_bytes = 128 << 10;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto run = [](void* self) -> void* {
    Crowd& crowd = *static_cast<Crowd*>(self);
    if (crowd.is_lone_) {
      const Pin pin(1);
      crowd.body_(crowd);
    } else {
      crowd.body_(crowd);
    }
    return nullptr;
  };
  for (pthread_t& thread : threads_) {
    if (const int error = pthread_create(&thread, &attributes, run, this))
      throw std::system_error(error, std::generic_category(),
                              "cannot start " + std::to_string(size) + " threads");
  }
  pthread_attr_destroy(&attributes);
  while (arrived_.load() != size) std::this_thread::yield();
}

Crowd::~Crowd() {
  is_dismissed_.store(1);
  is_dismissed_.notify_all();
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
}

void report_median(benchmark::State& state, int samples, const std::function<double()>& sample) {
  while (state.KeepRunning()) {
    std::vector<double> seconds(samples);
    std::ranges::generate(seconds, sample);
    std::ranges::sort(seconds);
    state.SetIterationTime(seconds[samples / 2]);
    state.counters["p90_ns"] = seconds[samples * 9 / 10] * 1e9;
  }
}

void add(const std::string& name, std::function<void(benchmark::State&)> body) {
  benchmark::RegisterBenchmark(name.c_str(), std::move(body))->Iterations(1)->UseManualTime();
}

}  // namespace fermata::bench
