// Store buffering on this machine: two threads each store a flag and then load the other's.
// Unless something orders both sides, both loads can miss. These tests need two processors.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "fermata/fermata.hpp"
#include "fermata/order.hpp"
#include "protocol/domain.hpp"

namespace fermata {
namespace {

struct alignas(128) Word : std::atomic<int> {};

constexpr int rounds = 20'000;

void await_value(const Word& word, int value) {
  for (int spins = 0; word.load(std::memory_order_acquire) < value; ++spins)
    if (spins > 100'000) std::this_thread::yield();
}

void dawdle(int turns) {
  for (int turn = 0; turn < turns; ++turn) std::atomic_signal_fence(std::memory_order_seq_cst);
}

// In how many rounds both loads missed. The mutator is attached to `domain`.
template <typename MutatorBarrier, typename RequesterBarrier>
int count_double_misses(const Domain& domain, MutatorBarrier mutator_barrier,
                        RequesterBarrier requester_barrier) {
  Word started{};
  Word finished{};
  Word mutator_flag{};
  Word requester_flag{};
  bool mutator_missed = false;
  std::thread mutator([&] {
    const Attachment self(domain, "mutator");
    fermata_thread* const thread = self;
    for (int round = 1; round <= rounds; ++round) {
      await_value(started, round);
      dawdle(round % 7 * 50);
      mutator_flag.store(round, std::memory_order_relaxed);
      mutator_barrier(thread);
      const bool missed = requester_flag.load(std::memory_order_relaxed) != round;
      mutator_missed = missed;
      finished.store(round, std::memory_order_release);
    }
  });
  int double_misses = 0;
  for (int round = 1; round <= rounds; ++round) {
    started.store(round, std::memory_order_release);
    // Sweeps the two threads past each other.
    dawdle(round % 101 * 10);
    requester_flag.store(round, std::memory_order_relaxed);
    requester_barrier();
    const bool missed = mutator_flag.load(std::memory_order_relaxed) != round;
    await_value(finished, round);
    double_misses += missed && mutator_missed ? 1 : 0;
  }
  mutator.join();
  return double_misses;
}

constexpr auto cross_to_native = [](fermata_thread* thread) { const NativeScope native(thread); };
constexpr auto storeload = [](auto...) { order::storeload(); };

template <typename Experiment>
bool ever_happens(Experiment experiment) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (const int count = experiment(); count != 0) {
      std::printf("%d of %d rounds\n", count, rounds);
      return true;
    }
  }
  return false;
}

TEST(StoreBuffering, HappensWithoutBarriers) {
  const auto none = [](auto...) { std::atomic_signal_fence(std::memory_order_seq_cst); };
  EXPECT_TRUE(ever_happens([&] { return count_double_misses(Domain(), none, none); }));
}

// So the default's transitions really have no fence, and the test below can fail.
TEST(StoreBuffering, HappensAcrossANativeTransitionIfTheRequesterOnlyFences) {
  EXPECT_TRUE(ever_happens([] { return count_double_misses(Domain(), cross_to_native, storeload); }));
}

TEST(StoreBuffering, NeverHappensUnderAVisibilityStrategy) {
  for (const uint32_t visibility : {
         FERMATA_VISIBILITY_MEMBARRIER, FERMATA_VISIBILITY_FENCE,
#if defined(__x86_64__)
             FERMATA_VISIBILITY_SERIALIZE_PAGE
#endif
       }) {
    fermata_options options{};
    options.visibility = visibility;
    const Domain domain(options);
    ASSERT_EQ(fermata_domain_visibility(domain), visibility);
    internal::Domain& parts = internal::domain_of(domain);
    const auto as_a_requester = [&] {
      order::storeload();  // Arming a thread is a full fence.
      parts.visibility.synchronize(parts.registry);
    };
    EXPECT_EQ(count_double_misses(domain, cross_to_native, as_a_requester), 0) << "strategy " << visibility;
  }
}

TEST(StoreBuffering, NeverHappensBetweenStoreloadBarriers) {
  EXPECT_EQ(count_double_misses(Domain(), storeload, storeload), 0);
}

}  // namespace
}  // namespace fermata
