// libfermata's operations, under its default options and under each other strategy.
#include <csignal>
#include <thread>

#include "fermata/fermata.hpp"
#include "harness.hpp"

namespace fermata::bench {
namespace {

using benchmark::State;

// A domain, and the ways to fill it with threads.
struct World {
  explicit World(const fermata_options& chosen) : options(chosen), domain(chosen) {}

  // Threads that do nothing but poll, in the way that the options call for.
  Crowd running(int count) {
    return {count, [this](Crowd& crowd) {
              const Attachment self(domain, "running");
              last_id = self.id();
              if (options.preemption_signal != 0) {
                const PreemptibleScope region(self);
                return crowd.repeat_until_dismissed([] {});
              }
              with_poll(self, [&](auto poll) { crowd.repeat_until_dismissed(poll); });
            }};
  }

  template <typename Scope>
  Crowd asleep(int count) {
    return {count, [this](Crowd& crowd) {
              const Attachment self(domain, "asleep");
              last_id = self.id();
              const Scope outside(self);
              crowd.sleep_until_dismissed();
            }};
  }

  template <typename Use>
  void with_poll(fermata_thread* self, Use use) const {
#if defined(__x86_64__)
    if (options.polling != FERMATA_POLLING_WORD) return use([self] { fermata_poll_trapping(self); });
#endif
    use([self] { fermata_poll(self); });
  }

  void stop() const {
    check(fermata_stop_world(
        domain, "benchmark", [](void*) {}, nullptr));
  }
  void handshake() const {
    check(fermata_handshake(
        domain, last_id, [](fermata_thread*, void*) {}, nullptr));
  }

  fermata_options options;
  Domain domain;
  std::atomic<fermata_thread_id> last_id{0};
};

// Requests that need a signal are spaced, so that each finds the thread back in its own code.
template <typename Request>
void measure_request(State& state, const World& world, Request request) {
  if (world.options.polling == FERMATA_POLLING_WORD && world.options.preemption_signal == 0)
    return measure(state, microseconds, request);
  report_median(state, one_by_one.samples, [&] {
    const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    while (std::chrono::steady_clock::now() < until) {
    }
    return seconds_per_call(1, request);
  });
}

void poll(State& state, World& world) {
  const Attachment self(world.domain, "main");
  world.with_poll(self, [&](auto one_poll) { measure(state, nanoseconds, one_poll); });
}

template <typename Scope>
void there_and_back(State& state, World& world) {
  const Attachment self(world.domain, "main");
  measure(state, nanoseconds, [thread = static_cast<fermata_thread*>(self)] { const Scope outside(thread); });
}

// The jump stays where it is, so this times the library's share alone.
void to_fiber_and_back(State& state, World& world) {
  const Attachment attachment(world.domain, "main");
  fermata_thread* self = attachment;
  char stack[16];
  fermata_fiber* fiber = nullptr;
  check(fermata_fiber_create(world.domain, stack, sizeof stack, &fiber));
  measure(state, nanoseconds, [&] {
    check(fermata_switch_fiber(
        &self, fiber, [](void*) {}, nullptr));
  });
  check(fermata_fiber_destroy(fiber));
}

void stop_one(State& state, World& world) {
  const Crowd running = world.running(1);
  const Pin pin(0);
  measure_request(state, world, [&] { world.stop(); });
}

template <typename Scope, int Count>
void stop_one_beside(State& state, World& world) {
  const Crowd asleep = world.asleep<Scope>(Count);
  stop_one(state, world);
}

void stop_many(State& state, World& world, int count) {
  const Crowd running = world.running(count);
  measure(state, one_by_one, [&] { world.stop(); });
}

// A thread found in native is skipped by later stops until it returns, so this one keeps returning.
void stop_native(State& state, World& world) {
  std::atomic<bool> must_return{false};
  const Crowd native(1, [&](Crowd& crowd) {
    const Attachment self(world.domain, "native");
    fermata_enter_native(self);
    crowd.repeat_until_dismissed([&] {
      if (!must_return) return;
      fermata_leave_native(self);
      fermata_enter_native(self);
      must_return = false;
    });
  });
  const Pin pin(0);
  report_median(state, one_by_one.samples, [&] {
    for (must_return = true; must_return;) std::this_thread::yield();
    return seconds_per_call(1, [&] { world.stop(); });
  });
}

// The time to reach a stop when the requester has just woken, with whatever that does to its caches.
template <int Running>
void reach_after_sleep(State& state, World& world) {
  const Crowd asleep = world.asleep<BlockedScope>(5);
  const Crowd running = world.running(Running);
  const Pin pin(0);
  uint64_t reach_ns = 0;
  const auto note = [](const fermata_stop_record* record, void* out) {
    *static_cast<uint64_t*>(out) = record->reach_ns;
  };
  check(fermata_set_stop_listener(world.domain, note, &reach_ns));
  report_median(state, 101, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    world.stop();
    return static_cast<double>(reach_ns) / 1e9;
  });
}

// A thousand threads each wake, attach and detach ten times a second.
void stop_during_churn(State& state, World& world) {
  const Crowd churning(1000, [&](Crowd& crowd) {
    crowd.repeat_until_dismissed([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      const Attachment self(world.domain, "passing");
    });
  });
  report_median(state, 501, [&] {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return seconds_per_call(1, [&] { world.stop(); });
  });
}

// Unlike std::barrier it never yields, which among thousands of threads would take most of the time.
class Barrier {
 public:
  explicit Barrier(unsigned threads) { pthread_barrier_init(&barrier_, nullptr, threads); }
  Barrier(const Barrier&) = delete;
  ~Barrier() { pthread_barrier_destroy(&barrier_); }
  void wait() { pthread_barrier_wait(&barrier_); }

 private:
  pthread_barrier_t barrier_{};
};

// Ten thousand threads wake together, and all attach before any detaches, while another requests stops.
// The time is for the whole rush. Without attaching, it is what the kernel takes to run them.
template <bool Attaches>
void rush(State& state, World& world) {
  constexpr int size = 10'000;
  int stops = 0;
  double slowest_stop = 0;
  report_median(state, 1, [&] {
    Barrier start(size + 1);
    Barrier all_in(size);
    Barrier all_out(size + 1);
    const Crowd crowd(size, [&](Crowd& self) {
      self.arrive();
      start.wait();
      if constexpr (Attaches) {
        const Attachment attachment(world.domain, "rushing");
        const BlockedScope blocked(attachment);
        all_in.wait();
      } else {
        all_in.wait();
      }
      all_out.wait();
      self.await_dismissal();
    });
    const Crowd requester(1, [&](Crowd& self) {
      self.repeat_until_dismissed([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        slowest_stop = std::max(slowest_stop, seconds_per_call(1, [&] { world.stop(); }));
        ++stops;
      });
    });
    return seconds_per_call(1, [&] {
      start.wait();
      all_out.wait();
    });
  });
  state.counters["stops"] = stops;
  state.counters["slowest_stop_ns"] = slowest_stop * 1e9;
}

void handshake_running(State& state, World& world) {
  const Crowd running = world.running(1);
  const Pin pin(0);
  measure_request(state, world, [&] { world.handshake(); });
}

template <typename Scope>
void handshake_asleep(State& state, World& world) {
  const Crowd asleep = world.asleep<Scope>(1);
  measure(state, microseconds, [&] { world.handshake(); });
}

void grace_period(State& state, World& world) {
  const Crowd running = world.running(1);
  const Pin pin(0);
  measure(state, microseconds, [&] { check(fermata_await_grace_period(world.domain)); });
}

void add_case(const std::string& name, const fermata_options& options, void (*body)(State&, World&)) {
  add(name, [=](State& state) {
    World world(options);
    body(state, world);
  });
}

void add_strategy(const std::string& name, const fermata_options& options) {
  add_case(name + "/stop/1_running", options, stop_one);
  add_case(name + "/handshake/running", options, handshake_running);
  add_case(name + "/poll", options, poll);
  add_case(name + "/native_and_back", options, there_and_back<NativeScope>);
  add_case(name + "/stop/1_in_native", options, stop_native);
  add_case(name + "/stop/8_running", options, [](State& state, World& world) { stop_many(state, world, 8); });
}

template <typename Value>
fermata_options with(Value fermata_options::*field, std::type_identity_t<Value> value) {
  fermata_options options{};
  options.*field = value;
  return options;
}

}  // namespace

void add_library() {
  add_strategy("default", {});
  add_case("default/stop/1_running_10000_blocked", {}, stop_one_beside<BlockedScope, 10'000>);
  add_case("default/stop/1_running_1000_native", {}, stop_one_beside<NativeScope, 1'000>);
  add_case("default/stop/1_per_processor", {}, [](State& state, World& world) {
    stop_many(state, world, static_cast<int>(std::thread::hardware_concurrency()));
  });
  add_case("default/stop/1000_coming_and_going", {}, stop_during_churn);
  add_case("default/rush/10000_attaching", {}, rush<true>);
  add_case("default/rush/10000_only_waking", {}, rush<false>);
  add_case("default/reach_after_sleep/1_running", {}, reach_after_sleep<1>);
  add_case("default/reach_after_sleep/2_running", {}, reach_after_sleep<2>);
  add_case("default/reach_after_sleep/8_running", {}, reach_after_sleep<8>);
  add_case("default/blocked_and_back", {}, there_and_back<BlockedScope>);
  add_case("default/fiber_and_back", {}, to_fiber_and_back);
  add_case("precise/blocked_and_back", with(&fermata_options::flags, FERMATA_PRECISE_ROOTS),
           there_and_back<BlockedScope>);
  add_case("default/handshake/blocked", {}, handshake_asleep<BlockedScope>);
  add_case("default/handshake/native", {}, handshake_asleep<NativeScope>);
  add_case("default/grace_period", {}, grace_period);

  add_strategy("fence", with(&fermata_options::visibility, FERMATA_VISIBILITY_FENCE));
  add_strategy("preemption", with(&fermata_options::preemption_signal, SIGURG));
#if defined(__x86_64__)
  add_strategy("serialize_page", with(&fermata_options::visibility, FERMATA_VISIBILITY_SERIALIZE_PAGE));
  add_strategy("thread_page", with(&fermata_options::polling, FERMATA_POLLING_THREAD_PAGE));
  add_strategy("global_page", with(&fermata_options::polling, FERMATA_POLLING_GLOBAL_PAGE));
#endif
}

}  // namespace fermata::bench
