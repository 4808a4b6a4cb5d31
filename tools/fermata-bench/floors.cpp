// What the machine charges for the primitives that a safepoint is made of.
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fermata/order.hpp"
#include "harness.hpp"

namespace fermata::bench {
namespace {

struct alignas(128) Word : std::atomic<int> {};

template <typename Barrier>
void add_barrier(const char* name, Barrier barrier) {
  add(name, [barrier](benchmark::State& state) {
    static Word stored;
    static Word loaded;
    measure(state, nanoseconds, [&] {
      stored.store(1, std::memory_order_relaxed);
      barrier();
      loaded.load(std::memory_order_relaxed);
    });
  });
}

void cache_line_round_trip(benchmark::State& state) {
  Word request{};
  Word reply{};
  const Crowd echo(1, [&](Crowd& crowd) {
    crowd.repeat_until_dismissed(
        [&] { reply.store(request.load(std::memory_order_acquire), std::memory_order_release); });
  });
  const Pin pin(0);
  int next = 0;
  measure(state, {101, 500}, [&] {
    request.store(++next, std::memory_order_release);
    while (reply.load(std::memory_order_acquire) != next) {
    }
  });
}

void futex_round_trip(benchmark::State& state) {
  Word request{};
  Word reply{};
  const auto futex = [](Word& word, int operation, int value) {
    const timespec until_dismissal_is_noticed{0, 10'000'000};
    syscall(SYS_futex, &word, operation, value, &until_dismissal_is_noticed, nullptr, 0);
  };
  const Crowd echo(1, [&](Crowd& crowd) {
    crowd.repeat_until_dismissed([&] {
      futex(request, FUTEX_WAIT_PRIVATE, reply);
      reply.store(request);
      futex(reply, FUTEX_WAKE_PRIVATE, 1);
    });
  });
  const Pin pin(0);
  measure(state, {41, 20}, [&] {
    const int next = ++request;
    futex(request, FUTEX_WAKE_PRIVATE, 1);
    while (reply != next) futex(reply, FUTEX_WAIT_PRIVATE, next - 1);
  });
}

void membarrier(benchmark::State& state) {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0)
    return state.SkipWithError("the kernel refuses membarrier");
  const Crowd busy(1, [](Crowd& crowd) { crowd.repeat_until_dismissed([] {}); });
  const Pin pin(0);
  measure(state, microseconds, [] { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); });
}

}  // namespace

void add_floors() {
  add_barrier("floor/store_load", [] {});
  add_barrier("floor/store_fence_load", [] { order::fence(); });
#if defined(__x86_64__)
  add_barrier("floor/store_mfence_load", [] { __asm__ volatile("mfence" ::: "memory"); });
#endif
  add("floor/futex_round_trip", futex_round_trip);
  add("floor/membarrier", membarrier);
  add("floor/cache_line_round_trip", cache_line_round_trip);
}

}  // namespace fermata::bench
