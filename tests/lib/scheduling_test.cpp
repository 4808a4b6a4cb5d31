// Requesters and targets of different priorities, on one processor.
#include <sys/resource.h>
#include <unistd.h>

#include "harness.hpp"

namespace fermata::test {
namespace {

struct Standing {
  bool operator==(const Standing&) const = default;

  int policy;
  int nice;
};
constexpr Standing normal{SCHED_OTHER, 0};
constexpr Standing real_time{SCHED_FIFO, 0};
constexpr Standing low_standings[] = {{SCHED_OTHER, 19}, {SCHED_IDLE, 0}};

Standing standing_of(pid_t thread) { return {sched_getscheduler(thread), getpriority(PRIO_PROCESS, thread)}; }

bool take_standing(Standing standing) {
  const sched_param parameters{standing.policy == SCHED_FIFO ? 1 : 0};
  return setpriority(PRIO_PROCESS, 0, standing.nice) == 0 &&
         sched_setscheduler(0, standing.policy, &parameters) == 0;
}

bool may_go_from(Standing from, Standing to) {
  bool is_allowed = false;
  on_another_thread([&] { is_allowed = take_standing(from) && take_standing(to); });
  return is_allowed;
}

void pin_to(int processor) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(processor, &one);
  EXPECT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

// The target does nothing but poll, so a real-time one gives up the processor only when it is stopped.
void make_requests_on_one_processor(Standing requesters, Standing targets) {
  const Domain domain;
  const int processor = sched_getcpu();
  std::atomic<int> operations{0};
  std::atomic<fermata_thread_id> id{0};
  const Task target([&] {
    pin_to(processor);
    const Attachment self(domain, "target");
    id = self.id();
    // From here on it runs only when the requester is waiting for it.
    await([&] { return fermata_poll_pending(self); });
    EXPECT_TRUE(take_standing(targets));
    while (operations < 2) self.poll();
  });
  const Task requester([&] {
    pin_to(processor);
    await([&] { return id != 0; });
    EXPECT_TRUE(take_standing(requesters));
    domain.stop_world("stop", [&] { operations += targets == real_time ? 2 : 1; });
    if (targets != real_time) domain.handshake(id, [&](fermata_thread*) { ++operations; });
  });
}

TEST(Priorities, ARealTimeRequesterLetsItsTargetRun) {
  if (!may_go_from(normal, real_time)) GTEST_SKIP() << "needs CAP_SYS_NICE";
  make_requests_on_one_processor(real_time, normal);
}

TEST(Priorities, ARealTimeTargetLetsItsRequesterRun) {
  if (!may_go_from(normal, real_time)) GTEST_SKIP() << "needs CAP_SYS_NICE";
  make_requests_on_one_processor(normal, real_time);
}

TEST(Priorities, ALowRequesterHasItsTargetsPriorityUntilItsStopEnds) {
  for (const Standing low : low_standings) {
    if (!may_go_from(low, normal)) GTEST_SKIP() << "needs CAP_SYS_NICE";
    const Domain domain;
    const Attachment self(domain, "target");
    const Standing targets = standing_of(0);
    const Task requester([&] {
      take_standing(low);
      domain.stop_world("low", [&] { EXPECT_EQ(standing_of(0), targets); });
      EXPECT_EQ(standing_of(0), low);
    });
    requester.await_asleep();
    self.poll();
  }
}

TEST(Priorities, ALowTargetHasItsRequestersPriorityUntilItArrives) {
  for (const Standing low : low_standings) {
    if (!may_go_from(low, normal)) GTEST_SKIP() << "needs CAP_SYS_NICE";
    const Domain domain;
    const Standing requesters = standing_of(0);
    std::atomic<pid_t> kernel_id{0};
    const Task target([&] {
      const Attachment self(domain, "target");
      take_standing(low);
      kernel_id = gettid();
      await([&] { return standing_of(0) == requesters; });
      self.poll();
    });
    await([&] { return kernel_id != 0; });
    domain.stop_world("normal", [&] { EXPECT_EQ(standing_of(kernel_id), low); });
  }
}

}  // namespace
}  // namespace fermata::test
