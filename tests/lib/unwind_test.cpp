// Callbacks that do not return: each kind of callback, left in each way.
#include <csetjmp>

#include "harness.hpp"

namespace fermata::test {
namespace {

enum class Way { exception, long_jump, signal_jump, unseen_jump };
constexpr Way ways[] = {Way::exception, Way::long_jump, Way::signal_jump,
// ThreadSanitizer loses track of the stack at a jump that it does not see either.
#if !defined(__SANITIZE_THREAD__)
                        Way::unseen_jump
#endif
};

struct Landing {
  Way way;
  sigjmp_buf place;
  void* builtin_place[5];
};
thread_local Landing* landing;

[[gnu::noinline]] void escape() {
  switch (landing->way) {
    case Way::exception: throw std::range_error("escape");
    case Way::long_jump: std::longjmp(landing->place, 1);
    case Way::signal_jump: siglongjmp(landing->place, 1);
    case Way::unseen_jump:
      fermata_unwind_to(__builtin_frame_address(0));  // There is nothing below this frame to end.
      fermata_unwind_to(landing);
      __builtin_longjmp(landing->builtin_place, 1);
  }
}
void escape_from_operation(void*) { escape(); }
void escape_from_handshake(fermata_thread*, void*) { escape(); }

void expect_escape(Way way, const Action& action) {
  Landing here{};
  here.way = way;
  Landing* const outer = std::exchange(landing, &here);
  try {
    if (sigsetjmp(here.place, way == Way::signal_jump) == 0) {
      if (__builtin_setjmp(here.builtin_place) == 0) {
        action();
        ADD_FAILURE() << "the callback returned";
      }
    }
  } catch (const std::range_error&) {
    EXPECT_EQ(way, Way::exception);
  }
  landing = outer;
}

// The fixture also checks that the domain can be destroyed in the end.
void expect_usable(Library& test, Worker& worker) {
  EXPECT_EQ(fermata_current_stop(test.domain()), nullptr);
  worker.come_back();
  worker.await_progress();
  test.stop([&] { ++worker.heap; });
  EXPECT_TRUE(test.domain().handshake(worker.id, [&](fermata_thread*) { ++worker.heap; }));
}

TEST_P(Library, LeavingAnyCallbackOfAStopEndsTheStop) {
  Worker worker(*this);
  const Action calls[] = {
      [&] { fermata_stop_world(domain(), "operation", escape_from_operation, nullptr); },
      [&] {
        const auto visit = [](void* held) {
          fermata_visit_threads(static_cast<fermata_domain*>(held), escape_from_handshake, nullptr);
        };
        fermata_stop_world(domain(), "visitor", visit, domain());
      },
      [&] {
        const auto share = [](void* held) {
          fermata_share_work(static_cast<fermata_domain*>(held), 0, escape_from_operation, nullptr);
        };
        fermata_stop_world(domain(), "shared work", share, domain());
      },
      [&] {
        const auto listener = [](const fermata_stop_record*, void* held) {
          fermata_set_stop_listener(static_cast<fermata_domain*>(held), nullptr, nullptr);
          escape();
        };
        fermata_set_stop_listener(domain(), listener, domain());
        fermata_stop_world(domain(), "listener", nothing, nullptr);
      },
  };
  const auto try_each = [&] {
    for (const Way way : ways) {
      for (const Action& call : calls) expect_escape(way, call);
      EXPECT_OK(fermata_add_cleanup(domain(), escape_from_operation, nullptr));
      expect_escape(way, [&] { fermata_stop_begin(domain(), nullptr); });
      EXPECT_OK(fermata_remove_cleanup(domain(), escape_from_operation, nullptr));
      expect_usable(*this, worker);
    }
  };
  try_each();
  const Attachment self(domain(), "requester");
  try_each();
}

TEST_P(Library, AJumpWithinAnOperationEndsOnlyWhatItLeaves) {
  Worker worker(*this);
  stop([&] {
    for (const Way way : ways) {
      expect_escape(way, escape);
      expect_escape(way, [&] { fermata_stop_world(domain(), "nested", escape_from_operation, nullptr); });
      EXPECT_NE(fermata_current_stop(domain()), nullptr);
    }
  });
  expect_usable(*this, worker);
}

TEST_P(Library, LeavingAHandshakeOnItsRequesterReleasesTheTarget) {
  Worker worker(*this);
  const auto on_requester_only = [](fermata_thread*, void*) {
    if (landing != nullptr) escape();
  };
  const Action calls[] = {
      [&] { fermata_handshake(domain(), worker.id, escape_from_handshake, nullptr); },
      [&] { fermata_handshake_all(domain(), on_requester_only, nullptr); },
      [&] {
        fermata_ticket* ticket = nullptr;
        fermata_handshake_post(domain(), worker.id, escape_from_handshake, nullptr, nullptr, &ticket);
        fermata_ticket_wait(ticket);
      },
  };
  const auto try_each = [&] {
    for (const Way way : ways) {
      worker.stay_in(FERMATA_STATE_BLOCKED);
      for (const Action& call : calls) expect_escape(way, call);
      expect_usable(*this, worker);
    }
  };
  try_each();
  const Attachment self(domain(), "requester");
  try_each();
  const BlockedScope blocked(self);
  try_each();
  EXPECT_EQ(fermata_state(self), FERMATA_STATE_BLOCKED);
}

TEST_P(Library, LeavingACallbackOnItsOwnThreadLeavesThatRunning) {
  options.on_request = [](fermata_thread*, uint32_t, void*) { escape(); };
  options.on_watermark = [](fermata_thread* self, uintptr_t, void*) {
    fermata_set_watermark(self, FERMATA_WATERMARK_NONE);
    escape();
    return FERMATA_WATERMARK_NONE;
  };
  Worker worker(*this);
  const auto post = [&] {
    fermata_handshake_post(domain(), worker.id, escape_from_handshake, nullptr, nullptr, nullptr);
  };
  const Action calls[] = {
      [&] { fermata_handshake(domain(), worker.id, escape_from_handshake, nullptr); },
      [&] {
        post();
        fermata_poll(worker.thread);
      },
      [&] {
        fermata_enter_blocked(worker.thread);
        post();
        fermata_leave_blocked(worker.thread);
      },
      [&] {
        fermata_request(worker.thread, 1);
        fermata_poll(worker.thread);
      },
      [&] {
        fermata_set_watermark(worker.thread, FERMATA_WATERMARK_TOP);
        fermata_poll(worker.thread);
      },
  };
  for (const Way way : ways) {
    worker.run([&](fermata_thread* self) {
      for (const Action& call : calls) {
        expect_escape(way, call);
        fermata_roots roots{};
        EXPECT_EQ(fermata_thread_roots(self, &roots), FERMATA_NO_ROOTS);
        EXPECT_EQ(fermata_state(self), FERMATA_STATE_RUNNING);
      }
    });
    expect_usable(*this, worker);
  }
}

TEST_P(Library, AHelperThatLeavesItsWorkStaysStopped) {
  Worker helper(*this);
  for (const Way way : ways) {
    helper.start([&](fermata_thread* self) {
      expect_escape(way, [&] {
        for (;; std::this_thread::yield()) fermata_poll(self);
      });
    });
    stop([&] {
      std::atomic<bool> has_helped{false};
      const auto work = [](void* flag) {
        auto& helped = *static_cast<std::atomic<bool>*>(flag);
        if (landing == nullptr) return await(helped);
        helped = true;
        escape();
      };
      EXPECT_OK(fermata_share_work(domain(), 1, work, &has_helped));
      helper.await_asleep();
      EXPECT_TRUE(helper.is_busy());
    });
    helper.finish();
  }
}

TEST_P(Library, LeavingACancellationStillDetaches) {
  for (const Way way : ways) {
    fermata_thread* self = nullptr;
    EXPECT_OK(fermata_attach(domain(), "leaving", &self));
    std::atomic<int> cancellations{0};
    for (const auto cancelled : {escape_from_operation, count_call})
      EXPECT_OK(fermata_handshake_post(domain(), fermata_id(self), nothing_for_thread, cancelled,
                                       &cancellations, nullptr));
    expect_escape(way, [&] { fermata_detach(self); });
    EXPECT_EQ(cancellations, 1);
    EXPECT_EQ(count_threads(), 0);
  }
}

TEST_P(Library, AThreadThatExitsInItsOperationEndsTheStop) {
  Worker worker(*this);
  on_another_thread([&] {
    fermata_stop_world(
        domain(), "exit", [](void*) { pthread_exit(nullptr); }, nullptr);
  });
  expect_usable(*this, worker);
}

}  // namespace
}  // namespace fermata::test
