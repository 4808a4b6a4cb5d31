// Threads that are in two domains, each of which stops.
#include <unistd.h>

#include <array>

#include "harness.hpp"

namespace fermata::test {
namespace {

using Domains = std::array<const Domain*, 2>;

struct InBoth {
  explicit InBoth(const Domains& domains) : first(*domains[0], "both"), second(*domains[1], "both") {}

  void poll_until(const std::function<bool()>& condition) const {
    await([&] {
      first.poll();
      second.poll();
      return condition();
    });
  }
  bool is_running() const {
    return fermata_state(first) == FERMATA_STATE_RUNNING && fermata_state(second) == FERMATA_STATE_RUNNING;
  }

  Attachment first;
  Attachment second;
};

// Both are attached before either acts.
void on_two_threads(const Domains& domains, const std::function<void(const InBoth&, int)>& action) {
  std::atomic<int> attached{0};
  const auto body = [&](int index) {
    const InBoth self(domains);
    ++attached;
    await([&] { return attached == 2; });
    action(self, index);
  };
  const Task other([&] { body(1); });
  body(0);
}

TEST_P(Library, TwoThreadsInTwoDomainsEachStopOne) {
  const Domain other(options);
  const Domains domains{&domain(), &other};
  int operations = 0;  // No two overlap, since each runs on a thread that the other stops.
  on_two_threads(domains, [&](const InBoth& self, int index) {
    for (int round = 0; round < 20; ++round) {
      domains[index]->stop_world("own", [&] {
        EXPECT_TRUE(self.is_running());
        ++operations;
        if (round % 2 == 0) domains[1 - index]->stop_world("nested", [] {});
      });
    }
  });
  EXPECT_EQ(operations, 40);
}

TEST_P(Library, ThreadsHeldByDifferentDomainsHoldUpNeither) {
  const Domain other(options);
  const Domains domains{&domain(), &other};
  std::atomic<int> stops{0};
  on_two_threads(domains, [&](const InBoth& self, int index) {
    const Attachment& polled = index == 0 ? self.first : self.second;
    const Task requester([&] { domains[index]->stop_world("unattached", [&] { ++stops; }); });
    await([&] {
      return fermata_poll_pending(self.first) && fermata_poll_pending(self.second) ? true : stops != 0;
    });
    polled.poll();
    self.poll_until([&] { return stops == 2; });
    EXPECT_TRUE(self.is_running());
  });
}

TEST_P(Library, EveryWaitInOneDomainLetsTheOtherStop) {
  const Domain other(options);
  Worker worker(*this);
  fermata_mutex mutex{};
  // Each has the thread wait until `during` has run.
  using Wait = std::function<void(fermata_thread*, const Action& during)>;
  const auto beside_a_stop = [&](const Action& during, const Action& wait) {
    fermata_thread* self = fermata_current(domain());
    const Task requester([&] { stop(during); });
    await([&] { return fermata_poll_pending(self); });
    wait();
  };
  const Wait waits[] = {
      [&](fermata_thread* self, const Action& during) { beside_a_stop(during, [&] { fermata_poll(self); }); },
      [&](fermata_thread*, const Action& during) { beside_a_stop(during, [&] { stop(); }); },
      [&](fermata_thread* self, const Action& during) {
        EXPECT_TRUE(fermata_mutex_try_lock(&mutex));
        const Task owner([&] {
          during();
          fermata_mutex_unlock(&mutex);
        });
        const LockScope locked(mutex, self);
      },
      [&](fermata_thread* self, const Action& during) {
        const Task debugger([&] {
          during();
          EXPECT_OK(fermata_resume(domain(), fermata_id(self)));
        });
        EXPECT_OK(fermata_suspend(domain(), fermata_id(self)));
      },
  };
  const InBoth self({&domain(), &other});
  for (const Wait& wait : waits) {
    bool has_stopped = false;
    wait(self.first, [&] {
      other.stop_world("other", [&] {
        fermata_roots roots{};
        EXPECT_OK(fermata_thread_roots(self.second, &roots));
        has_stopped = true;
      });
    });
    EXPECT_TRUE(has_stopped);
    EXPECT_TRUE(self.is_running());
  }
}

TEST_P(Library, AThreadReleasedByOneDomainWaitsForTheOther) {
  const Domain other(options);
  const InBoth self({&domain(), &other});
  std::atomic<bool> has_returned{false};
  const Task requester([&] {
    stop([&] { EXPECT_OK(fermata_stop_begin(other, nullptr)); });
    // It is now held by the other domain, and so does not hold up this one.
    stop([&] { EXPECT_OK(fermata_handshake(domain(), self.first.id(), nothing_for_thread, nullptr)); });
    EXPECT_FALSE(has_returned);
    EXPECT_OK(fermata_stop_end(other));
  });
  await([&] { return fermata_poll_pending(self.first); });
  self.first.poll();
  has_returned = true;
}

TEST_P(Library, ForbiddingSafepointsInOneDomainHoldsWhileWaitingInTheOther) {
  const Domain other(options);
  const InBoth self({&domain(), &other});
  const NoSafepointScope forbidden(self.second);
  const Task requester([&] {
    stop([&] {
      await_asleep(getpid());
      EXPECT_EQ(fermata_state(self.second), FERMATA_STATE_RUNNING);
    });
  });
  await([&] { return fermata_poll_pending(self.first); });
  self.first.poll();
}

TEST_P(Library, OfTwoRequestersThatCannotGiveWayOneIsRefused) {
  const Domain other(options);
  const Domains domains{&domain(), &other};
  std::atomic<int> forbidding{0};
  std::atomic<int> refusals{0};
  on_two_threads(domains, [&](const InBoth& self, int index) {
    const NoSafepointScope forbidden(index == 0 ? self.second : self.first);
    ++forbidding;
    await([&] { return forbidding == 2; });
    const fermata_status status = fermata_stop_world(*domains[index], "pinned", nothing, nullptr);
    refusals += status == FERMATA_SAFEPOINT_FORBIDDEN ? 1 : 0;
  });
  EXPECT_EQ(refusals, 1);
}

TEST_P(Library, StopsNestedInOppositeOrdersAreRefused) {
  const Domain other(options);
  std::unique_ptr<Task> rival;
  std::atomic<int> runs{0};
  stop([&] {
    rival = std::make_unique<Task>([&] {
      other.stop_world("outer", [&] { EXPECT_OK(fermata_stop_world(domain(), "inner", count_call, &runs)); });
    });
    rival->await_asleep();
    EXPECT_EQ(fermata_stop_world(other, "inner", count_call, &runs), FERMATA_WOULD_DEADLOCK);
  });
  rival.reset();
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace fermata::test
