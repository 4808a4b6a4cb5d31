// Threads that come and go, during stops and in several domains.
#include <deque>
#include <set>

#include "harness.hpp"

namespace fermata::test {
namespace {

TEST_P(Library, AttachReturnsAfterTheStop) {
  std::atomic<bool> is_attached{false};
  std::unique_ptr<Task> newcomer;
  stop([&] {
    newcomer = std::make_unique<Task>([&] {
      const Attachment self(domain(), "newcomer");
      is_attached = true;
    });
    newcomer->await_asleep();
    EXPECT_FALSE(is_attached);
    EXPECT_EQ(count_threads(), 0);
  });
  await(is_attached);
}

TEST_P(Library, AThreadThatLeavesDuringAStopStaysUntilItEnds) {
  domain();
  for (const bool detaches : {true, false}) {
    std::atomic<int> phase{0};
    const Task leaver([&] {
      fermata_thread* self = nullptr;
      EXPECT_OK(fermata_attach(domain(), "leaver", &self));
      fermata_enter_blocked(self);
      phase = 1;
      await([&] { return phase == 2; });
      if (detaches) fermata_detach(self);
    });
    await([&] { return phase == 1; });
    stop([&] {
      phase = 2;
      leaver.await_asleep();
      EXPECT_EQ(count_threads(), 1);
    });
    EXPECT_EQ(count_threads(), 0);
  }
}

TEST_P(Library, ExitDetachesFromAnyState) {
  domain();
  const ThreadAction entries[] = {[](fermata_thread*) {}, fermata_enter_runtime, fermata_enter_blocked,
                                  [](fermata_thread* self) { fermata_enter_native(self); }};
  for (const ThreadAction& enter : entries) {
    on_another_thread([&] {
      fermata_thread* self = nullptr;
      EXPECT_OK(fermata_attach(domain(), "forgetful", &self));
      enter(self);
    });
    EXPECT_EQ(count_threads(), 0);
  }
}

TEST_P(Library, AKeptThreadDetachesInAKeysDestructor) {
  options.flags |= FERMATA_KEEP_EXITED_THREADS;
  domain();
  pthread_key_t key{};  // After the domain's, so its destructor runs later.
  pthread_key_create(&key, [](void* self) { EXPECT_OK(fermata_detach(static_cast<fermata_thread*>(self))); });
  on_another_thread([&] {
    fermata_thread* self = nullptr;
    EXPECT_OK(fermata_attach(domain(), "leaving", &self));
    fermata_enter_native(self);
    pthread_setspecific(key, self);
  });
  EXPECT_EQ(count_threads(), 0);
  pthread_key_delete(key);
}

TEST(Crowd, AThousandThreadsAttachAndDetachAtOnceAmidStops) {
  constexpr int size = 1000;
  const Domain domain;
  std::atomic<int> attached{0};
  std::atomic<bool> must_leave{false};
  std::deque<Task> crowd;
  domain.stop_world("gather", [&] {
    for (int count = 0; count < size; ++count) {
      crowd.emplace_back([&] {
        const Attachment self(domain, "one of many");
        const BlockedScope blocked(self);
        ++attached;
        must_leave.wait(false);
      });
    }
  });
  const auto census = [&] {
    std::set<fermata_thread_id> ids;
    domain.stop_world("census", [&] {
      domain.visit_threads([&](fermata_thread* thread) { ids.insert(fermata_id(thread)); });
    });
    return ids.size();
  };
  await([&] { return census() == size && attached == size; });
  domain.stop_world("idle", [&] { EXPECT_EQ(fermata_current_stop(domain)->threads_armed, 0); });
  {
    // The only active thread has the last record, past the empty words of all the others.
    const Attachment self(domain, "last");
    std::atomic<bool> is_over{false};
    const Task requester([&] {
      domain.stop_world("one", [&] { EXPECT_EQ(fermata_current_stop(domain)->threads_armed, 1); });
      is_over = true;
    });
    await([&] {
      self.poll();
      return is_over.load();
    });
  }
  must_leave = true;
  must_leave.notify_all();
  await([&] { return census() == 0; });
}

TEST_P(Library, DomainsAreIndependentAndAThreadMayJoinSeveral) {
  const Domain other(options);
  Worker worker(*this);
  other.stop_world("other", [&] { worker.await_progress(); });
  const Attachment here(domain(), "here");
  const Attachment there(other, "there");
  EXPECT_EQ(fermata_current(domain()), here);
  EXPECT_EQ(fermata_current(other), there);
  stop([&] { other.stop_world("both", [&] { ++worker.heap; }); });
}

}  // namespace
}  // namespace fermata::test
