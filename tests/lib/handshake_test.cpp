// Operations on single threads: handshakes, suspension, request bits, watermarks and grace periods.
#include <unistd.h>

#include <csignal>
#include <deque>

#include "harness.hpp"

namespace fermata::test {
namespace {

TEST_P(Library, ARunningTargetRunsItsHandshakeWhileOthersCarryOn) {
  Worker target(*this);
  const Worker bystander(*this);
  int runs = 0;
  EXPECT_TRUE(domain().handshake(target.id, [&](fermata_thread* thread) {
    ++runs;
    ++target.heap;
    EXPECT_EQ(thread, target.thread);
    EXPECT_EQ(fermata_current_stop(domain()) != nullptr, handshakes_are_stops());
    if (handshakes_are_stops()) return;
    EXPECT_EQ(pthread_self(), target.handle());
    bystander.await_progress();
  }));
  EXPECT_EQ(runs, 1);
}

TEST_P(Library, TheRequesterRunsTheHandshakeOfATargetOutsideAndHoldsIt) {
  Worker target(*this);
  for (const uint32_t state : outside_states) {
    target.stay_in(state);
    EXPECT_TRUE(domain().handshake(target.id, [&](fermata_thread*) {
      EXPECT_EQ(gettid(), getpid());
      target.heap = 0;
      target.come_back();
      target.await_asleep();
      EXPECT_EQ(target.heap, 0);
    }));
    target.finish();
  }
}

TEST_P(Library, AHandshakeInItsTargetsPlaceExcludesStops) {
  Worker target(*this);
  target.stay_in(FERMATA_STATE_BLOCKED);
  std::unique_ptr<Task> requester;
  domain().handshake(target.id, [&](fermata_thread*) {
    requester = std::make_unique<Task>([&] { stop([&] { target.heap = 2; }); });
    requester->await_asleep();
    target.heap = 1;
  });
  requester.reset();
  EXPECT_EQ(target.heap, 2);
}

TEST_P(Library, AThreadMayTargetItselfInAnyStateAndInAStop) {
  const Attachment self(domain(), "self");
  std::atomic<int> runs{0};
  const Action handshake = [&] {
    EXPECT_OK(fermata_handshake(domain(), self.id(), count_call_for_thread, &runs));
  };
  handshake();
  stop(handshake);
  {
    const NativeScope native(self);
    handshake();
    EXPECT_EQ(fermata_state(self), FERMATA_STATE_NATIVE);
  }
  const BlockedScope blocked(self);
  handshake();
  EXPECT_EQ(runs, 4);
  fermata_roots roots{};
  EXPECT_OK(fermata_thread_roots(self, &roots));
}

TEST_P(Library, ThreadsMayTargetEachOther) {
  Worker first(*this);
  Worker second(*this);
  const auto pester = [&](Worker& other) {
    return [&](fermata_thread*) {
      for (int round = 0; round < 30; ++round)
        EXPECT_TRUE(domain().handshake(other.id, [&](fermata_thread*) { ++other.heap; }));
    };
  };
  first.start(pester(second));
  second.run(pester(first));
  first.finish();
}

TEST_P(Library, AThreadThatIsGoneGivesAStatusEvenIfItsRecordIsReused) {
  const fermata_thread_id gone = Worker(*this).id;
  const Worker successor(*this);
  EXPECT_NE(successor.id, gone);
  for (const fermata_thread_id id : {gone, fermata_thread_id{0}, UINT64_MAX}) {
    EXPECT_EQ(fermata_handshake(domain(), id, nothing_for_thread, nullptr), FERMATA_THREAD_GONE);
    EXPECT_EQ(fermata_handshake_post(domain(), id, nothing_for_thread, nullptr, nullptr, nullptr),
              FERMATA_THREAD_GONE);
    EXPECT_EQ(fermata_suspend(domain(), id), FERMATA_THREAD_GONE);
    EXPECT_EQ(fermata_resume(domain(), id), FERMATA_THREAD_GONE);
  }
}

TEST_P(Library, HandshakeWithAllReachesEachThreadOnce) {
  std::deque<Worker> workers;
  for (int count = 0; count < 4; ++count) workers.emplace_back(*this);
  workers[0].stay_in(FERMATA_STATE_NATIVE);
  workers[1].stay_in(FERMATA_STATE_BLOCKED);
  const Attachment self(domain(), "requester");
  std::atomic<int> runs{0};
  std::atomic<fermata_thread_id> sum{0};
  domain().handshake_all([&](fermata_thread* thread) {
    ++runs;
    sum += fermata_id(thread);
  });
  EXPECT_EQ(runs, 5);
  EXPECT_EQ(sum, self.id() + workers[0].id + workers[1].id + workers[2].id + workers[3].id);
}

TEST_P(Library, AHandshakeMayBlockButNotWaitForOtherThreads) {
  const Worker target(*this);
  std::atomic<int> runs{0};
  struct Arguments {
    fermata_domain* domain;
    std::atomic<int>& runs;
  } arguments{domain(), runs};
  const auto operation = [](fermata_thread* self, void* pointer) {
    const auto& given = *static_cast<Arguments*>(pointer);
    EXPECT_EQ(fermata_stop_world(given.domain, "inside", nothing, nullptr), FERMATA_WOULD_DEADLOCK);
    EXPECT_EQ(fermata_await_grace_period(given.domain), FERMATA_WOULD_DEADLOCK);
    EXPECT_EQ(fermata_detach(self), FERMATA_WRONG_STATE);
    const BlockedScope blocked(self);
    ++given.runs;
    await([&] { return given.runs == 2; });
  };
  EXPECT_OK(fermata_handshake_post(domain(), target.id, operation, nullptr, &arguments, nullptr));
  await([&] { return runs == 1; });
  stop([&] { ++runs; });
  target.await_progress();
}

struct Posted {
  static void run(fermata_thread*, void* self) { ++static_cast<Posted*>(self)->runs; }
  static void cancel(void* self) { ++static_cast<Posted*>(self)->cancellations; }

  Posted(fermata_domain* domain, fermata_thread_id id, bool wants_ticket = true)
      : status(fermata_handshake_post(domain, id, run, cancel, this, wants_ticket ? &ticket : nullptr)) {}

  std::atomic<int> runs{0};
  std::atomic<int> cancellations{0};
  fermata_ticket* ticket = nullptr;
  fermata_status status;
};

TEST_P(Library, APostedHandshakeRunsUnlessItIsCancelledFirst) {
  Worker target(*this);
  target.stay_in(FERMATA_STATE_RUNNING);
  const Posted cancelled(domain(), target.id);
  const Posted awaited(domain(), target.id);
  const Posted too_late(domain(), target.id);
  const Posted abandoned(domain(), target.id, false);
  EXPECT_EQ(fermata_ticket_cancel(cancelled.ticket), FERMATA_CANCELLED);
  EXPECT_EQ(awaited.runs, 0);
  target.come_back();
  await([&] { return abandoned.runs == 1; });
  EXPECT_OK(fermata_ticket_wait(awaited.ticket));
  EXPECT_OK(fermata_ticket_cancel(too_late.ticket));
  EXPECT_EQ(awaited.runs + too_late.runs + cancelled.runs, 2);
  EXPECT_EQ(cancelled.cancellations, 1);
  EXPECT_EQ(too_late.cancellations, 0);
}

TEST_P(Library, APostedHandshakeIsCancelledOnceWhenItsTargetLeaves) {
  domain();
  for (const bool detaches : {true, false}) {
    std::atomic<fermata_thread_id> id{0};
    std::atomic<bool> must_leave{false};
    auto target = std::make_unique<Task>([&] {
      fermata_thread* self = nullptr;
      EXPECT_OK(fermata_attach(domain(), "leaving", &self));
      id = fermata_id(self);
      await(must_leave);
      if (detaches) fermata_detach(self);
    });
    await([&] { return id != 0; });
    const Posted awaited(domain(), id);
    const Posted abandoned(domain(), id, false);
    const Task synchronous([&] {
      EXPECT_EQ(fermata_handshake(domain(), id, nothing_for_thread, nullptr), FERMATA_THREAD_GONE);
    });
    synchronous.await_asleep();
    must_leave = true;
    EXPECT_EQ(fermata_ticket_wait(awaited.ticket), FERMATA_CANCELLED);
    target.reset();
    EXPECT_EQ(awaited.runs + abandoned.runs, 0);
    EXPECT_EQ(awaited.cancellations, 1);
    EXPECT_EQ(abandoned.cancellations, 1);
  }
}

TEST_P(Library, SuspensionIsCountedAndHoldsUpNeitherStopsNorHandshakes) {
  Worker target(*this);
  EXPECT_EQ(fermata_resume(domain(), target.id), FERMATA_NOT_SUSPENDED);
  EXPECT_OK(fermata_suspend(domain(), target.id));
  target.heap = 0;
  EXPECT_OK(fermata_suspend(domain(), target.id));
  EXPECT_OK(fermata_resume(domain(), target.id));
  stop();
  EXPECT_OK(fermata_handshake(domain(), target.id, nothing_for_thread, nullptr));
  await([&] { return fermata_state(target.thread) == FERMATA_STATE_BLOCKED; });
  target.await_asleep();
  EXPECT_EQ(target.heap, 0);
  EXPECT_OK(fermata_resume(domain(), target.id));
  target.await_progress();
}

TEST_P(Library, AThreadSuspendedOutsideIsHeldWhenItReturns) {
  Worker target(*this);
  for (const uint32_t state : outside_states) {
    target.stay_in(state);
    EXPECT_OK(fermata_suspend(domain(), target.id));
    target.come_back();
    target.await_asleep();
    EXPECT_TRUE(target.is_busy());
    EXPECT_OK(fermata_resume(domain(), target.id));
    target.finish();
  }
}

TEST_P(Library, AThreadMaySuspendItself) {
  Worker target(*this);
  target.start([&](fermata_thread*) { EXPECT_OK(fermata_suspend(domain(), target.id)); });
  target.await_asleep();
  EXPECT_TRUE(target.is_busy());
  EXPECT_OK(fermata_resume(domain(), target.id));
}

void collect_bits(fermata_thread*, uint32_t bits, void* all) {
  *static_cast<std::atomic<uint32_t>*>(all) |= bits;
}

TEST_P(Library, ASignalHandlerMayRequest) {
  std::atomic<uint32_t> received{0};
  options.on_request = collect_bits;
  options.handler_arg = &received;
  Worker target(*this);
  static std::atomic<fermata_thread*> signalled;
  signalled = target.thread;
  const auto previous = std::signal(SIGUSR1, [](int) { fermata_request(signalled, 0b101); });
  pthread_kill(target.handle(), SIGUSR1);
  await([&] { return received != 0; });
  EXPECT_EQ(received, 0b101);
  std::signal(SIGUSR1, previous);
}

TEST_P(Library, RequestsWaitForTheEndOfEveryScopeThatDefersThem) {
  std::atomic<uint32_t> received{0};
  options.on_request = collect_bits;
  options.handler_arg = &received;
  const Attachment self(domain(), "self");
  {
    const DeferScope outer(self, 0b001);
    {
      const DeferScope inner(self, 0b010);
      fermata_request(self, 0b111);
      self.poll();
      EXPECT_EQ(received.exchange(0), 0b100);
      EXPECT_FALSE(fermata_poll_pending(self));
    }
    self.poll();
    EXPECT_EQ(received.exchange(0), 0b010);
  }
  {
    const RuntimeScope runtime(self);
    self.poll();
    EXPECT_EQ(received, 0);
  }
  EXPECT_EQ(received, 0b001);
}

TEST_P(Library, ARequestHandlerMayThrow) {
  options.on_request = [](fermata_thread*, uint32_t, void*) { throw std::range_error("asynchronous"); };
  Worker target(*this);
  target.run([](fermata_thread* self) {
    fermata_request(self, 1);
    EXPECT_THROW(fermata_poll(self), std::range_error);
  });
  stop([&] { ++target.heap; });
}

// The newest frame is 1. Each call of the handler processes one frame.
uintptr_t process_one_frame(fermata_thread*, uintptr_t frame, void* processed) {
  frame = std::max<uintptr_t>(frame, 1);
  static_cast<std::vector<uintptr_t>*>(processed)->push_back(frame);
  return frame + 1;
}

TEST_P(Library, WatermarkHasFramesProcessedAsTheThreadReturnsIntoThem) {
  std::vector<uintptr_t> processed;
  options.on_watermark = process_one_frame;
  options.handler_arg = &processed;
  Worker target(*this);
  for (const uint32_t state : {FERMATA_STATE_RUNNING, FERMATA_STATE_NATIVE, FERMATA_STATE_BLOCKED}) {
    if (state != FERMATA_STATE_RUNNING) target.stay_in(state);
    stop([&] {
      processed.clear();
      EXPECT_OK(fermata_set_watermark(target.thread, FERMATA_WATERMARK_TOP));
    });
    target.come_back();
    target.run([&](fermata_thread* self) {
      EXPECT_EQ(processed, std::vector<uintptr_t>{1});
      for (const uintptr_t frame : {1, 2, 2, 1, 3}) fermata_poll_return(self, frame);
      EXPECT_EQ(processed, (std::vector<uintptr_t>{1, 2, 3}));
    });
  }
}

TEST_P(Library, TheRequesterProcessesItsOwnNewestFrameBeforeItsStopReturns) {
  std::vector<uintptr_t> processed;
  options.on_watermark = process_one_frame;
  options.handler_arg = &processed;
  const Attachment self(domain(), "requester");
  stop([&] { EXPECT_OK(fermata_set_watermark(self, FERMATA_WATERMARK_TOP)); });
  EXPECT_EQ(processed.size(), 1);
  {
    const StopScope stopped(domain(), "begun");
    EXPECT_OK(fermata_set_watermark(self, FERMATA_WATERMARK_TOP));
  }
  EXPECT_EQ(processed.size(), 2);
}

TEST_P(Library, ARoundThatBeginsDuringAWatermarkHandlerIsNotLost) {
  static int calls;
  calls = 0;
  options.handler_arg = this;
  options.on_watermark = [](fermata_thread* self, uintptr_t, void* test) {
    if (++calls == 1) {
      const BlockedScope blocked(self);
      on_another_thread([&] {
        static_cast<Library*>(test)->stop([&] { fermata_set_watermark(self, FERMATA_WATERMARK_TOP); });
      });
    }
    return FERMATA_WATERMARK_NONE;
  };
  const Attachment self(domain(), "self");
  EXPECT_OK(fermata_set_watermark(self, 5));
  fermata_poll_return(self, 5);
  EXPECT_EQ(calls, 2);
}

TEST_P(Library, GracePeriodWaitsOnlyForThreadsThatHaveNotPolled) {
  Worker reader(*this);
  Worker native(*this);
  Worker blocked(*this);
  reader.stay_in(FERMATA_STATE_RUNNING);
  native.stay_in(FERMATA_STATE_NATIVE);
  blocked.stay_in(FERMATA_STATE_BLOCKED);
  const Task writer([&] { EXPECT_OK(fermata_await_grace_period(domain())); });
  writer.await_asleep();
  EXPECT_FALSE(writer.is_done());
  reader.come_back();
}

}  // namespace
}  // namespace fermata::test
