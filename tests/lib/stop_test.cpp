// Stops: whom they wait for, in what order they come, and what they report.
#include <unistd.h>

#include <deque>
#include <map>
#include <set>

#include "harness.hpp"

namespace fermata::test {
namespace {

fermata_stop_record record_of_next_stop(Library& test) {
  fermata_stop_record record{};
  test.stop([&] { record = *fermata_current_stop(test.domain()); });
  return record;
}

TEST_P(Library, StopHoldsMoreThreadsThanProcessors) {
  std::deque<Worker> workers;
  while (workers.size() <= std::min(std::thread::hardware_concurrency(), 16U)) workers.emplace_back(*this);
  for (int round = 0; round < 5; ++round) {
    stop([&] {
      for (Worker& worker : workers) worker.heap = 0;
      for (const Worker& worker : workers) worker.await_asleep();
      for (const Worker& worker : workers) EXPECT_EQ(worker.heap, 0);
    });
    for (const Worker& worker : workers) worker.await_progress();
  }
}

TEST_P(Library, StopGoesAheadOfAThreadOutsideAndHoldsItOnItsReturn) {
  Worker worker(*this);
  for (const uint32_t state : outside_states) {
    for (const int earlier_stops : {0, 2}) {
      worker.stay_in(state);
      EXPECT_EQ(fermata_state(worker.thread), state);
      for (int count = 0; count < earlier_stops; ++count) stop();
      stop([&] {
        worker.heap = 0;
        worker.come_back();
        worker.await_asleep();
        EXPECT_EQ(worker.heap, 0);
      });
      worker.finish();
    }
  }
}

TEST_P(Library, SleepingRequesterIsWokenByEveryWayOfBecomingSafe) {
  std::atomic<bool> has_stopped{false};
  const ThreadAction ways[] = {
      [&](fermata_thread* self) { poll(self); },
      [&](fermata_thread* self) {
        const NativeScope native(self);
        await(has_stopped);
      },
      [&](fermata_thread* self) {
        const BlockedScope blocked(self);
        await(has_stopped);
      },
      [&](fermata_thread* self) { const RuntimeScope runtime(self); },
      [&](fermata_thread* self) { EXPECT_OK(fermata_detach(self)); },
  };
  for (const ThreadAction& become_safe : ways) {
    has_stopped = false;
    const Attachment self(domain(), "late");
    const Task requester([&] { stop([&] { has_stopped = true; }); });
    requester.await_asleep();
    EXPECT_FALSE(has_stopped);
    become_safe(self);
    await(has_stopped);
  }
}

TEST_P(Library, ThreadsOutsideCostLaterStopsNothing) {
  Worker running(*this);
  Worker native(*this);
  Worker blocked(*this);
  native.stay_in(FERMATA_STATE_NATIVE);
  blocked.stay_in(FERMATA_STATE_BLOCKED);
  EXPECT_EQ(record_of_next_stop(*this).threads_armed, 2);
  EXPECT_EQ(record_of_next_stop(*this).threads_armed, 1);
  native.come_back();
  native.finish();
  EXPECT_EQ(record_of_next_stop(*this).threads_armed, 2);
}

TEST_P(Library, BackToBackStopsStarveNoThread) {
  const ThreadAction safepoints[] = {
      [&](fermata_thread* self) { poll(self); },
      [&](fermata_thread* self) { const RuntimeScope runtime(self); },
  };
  Worker worker(*this);
  for (const ThreadAction& safepoint : safepoints) {
    std::atomic<bool> is_over{false};
    worker.start([&](fermata_thread* self) {
      for (; !is_over; std::this_thread::yield()) {
        ++worker.heap;
        safepoint(self);
      }
    });
    uint64_t previous = 0;
    for (int round = 0; round < 30; ++round)
      stop([&] { EXPECT_GT(worker.heap, std::exchange(previous, worker.heap)); });
    is_over = true;
    worker.finish();
  }
}

TEST_P(Library, AThreadHeldOnItsReturnRunsBeforeTheNextStop) {
  Worker worker(*this);
  for (const uint32_t state : outside_states) {
    worker.stay_in(state);
    stop([&] {
      worker.heap = 0;
      worker.come_back();
      worker.await_asleep();
    });
    stop([&] { EXPECT_GT(worker.heap, 0); });
  }
}

TEST_P(Library, StopsNestAndAnotherThreadMayEndThem) {
  const Worker worker(*this);
  EXPECT_OK(fermata_stop_begin(domain(), nullptr));
  EXPECT_OK(fermata_stop_begin(domain(), nullptr));
  stop([&] { EXPECT_EQ(fermata_current_stop(domain())->number, 1); });
  EXPECT_OK(fermata_stop_end(domain()));
  EXPECT_NE(fermata_current_stop(domain()), nullptr);
  on_another_thread([&] { EXPECT_OK(fermata_stop_end(domain())); });
  EXPECT_EQ(fermata_current_stop(domain()), nullptr);
  EXPECT_EQ(fermata_stop_end(domain()), FERMATA_NOT_STOPPED);
  stop([&] { EXPECT_EQ(fermata_stop_end(domain()), FERMATA_NOT_STOPPED); });
  worker.await_progress();
}

// Queues five requests behind a stop, and gives the order and the stops in which they ran.
std::vector<std::pair<int, uint64_t>> serve_queue(Library& test, uint64_t flags) {
  std::vector<std::pair<int, uint64_t>> served;
  std::deque<Task> requesters;
  test.stop([&] {
    for (int index = 0; index < 5; ++index) {
      requesters.emplace_back([&, index] {
        Action note = [&] { served.emplace_back(index, fermata_current_stop(test.domain())->number); };
        fermata_stop_request request{};
        request.flags = index == 3 ? 0 : flags;
        const auto run = [](void* action) { (*static_cast<Action*>(action))(); };
        EXPECT_OK(fermata_stop_with(test.domain(), &request, run, &note));
      });
      requesters.back().await_asleep();
    }
  });
  requesters.clear();
  return served;
}

TEST_P(Library, RequestersAreServedInOrder) {
  const std::vector<std::pair<int, uint64_t>> expected{{0, 2}, {1, 3}, {2, 4}, {3, 5}, {4, 6}};
  EXPECT_EQ(serve_queue(*this, 0), expected);
}

TEST_P(Library, QueuedOperationsShareAStopWithoutOvertaking) {
  const std::vector<std::pair<int, uint64_t>> expected{{0, 1}, {1, 1}, {2, 1}, {3, 2}, {4, 2}};
  EXPECT_EQ(serve_queue(*this, FERMATA_STOP_SHARED), expected);
}

TEST_P(Library, AttachedRequestersDoNotWaitForEachOther) {
  int stops = 0;
  {
    std::deque<Worker> workers;
    for (int count = 0; count < 3; ++count) workers.emplace_back(*this);
    for (Worker& worker : workers) {
      worker.start([&](fermata_thread*) {
        for (int round = 0; round < 20; ++round) stop([&] { ++stops; });
      });
    }
  }
  EXPECT_EQ(stops, 60);
}

TEST_P(Library, TimeoutNamesTheLateThreadsAndLeavesTheDomainUsable) {
  Worker looping(*this, "looping");
  Worker in_runtime(*this, "in runtime");
  Worker blocked(*this, "blocked");
  looping.stay_in(FERMATA_STATE_RUNNING);
  in_runtime.stay_in(FERMATA_STATE_RUNTIME);
  blocked.stay_in(FERMATA_STATE_BLOCKED);
  using Names = std::map<fermata_thread_id, std::string>;
  Names late;
  fermata_stop_request request{};
  request.timeout_ns = 1'000'000;
  request.on_late = [](fermata_thread_id id, const char* name, void* names) {
    (*static_cast<Names*>(names))[id] = name;
  };
  request.late_arg = &late;
  std::atomic<int> runs{0};
  EXPECT_EQ(fermata_stop_with(domain(), &request, count_call, &runs), FERMATA_TIMED_OUT);
  EXPECT_EQ(late, (Names{{looping.id, "looping"}, {in_runtime.id, "in runtime"}}));
  blocked.come_back();
  blocked.await_progress();
  looping.come_back();
  in_runtime.come_back();
  EXPECT_OK(fermata_stop_world(domain(), "again", count_call, &runs));
  EXPECT_EQ(runs, 1);
}

TEST_P(Library, TimeoutCoversTheWaitForATurn) {
  fermata_stop_request request{};
  request.timeout_ns = 1'000;
  stop([&] { Task([&] { EXPECT_EQ(fermata_stop_begin(domain(), &request), FERMATA_TIMED_OUT); }); });
  EXPECT_EQ(record_of_next_stop(*this).number, 2);
}

TEST_P(Library, VisitGivesEveryThreadWithItsUserData) {
  Worker running(*this, "running");
  Worker blocked(*this, "blocked");
  blocked.stay_in(FERMATA_STATE_BLOCKED);
  const Attachment self(domain(), nullptr);
  std::map<std::string, void*> seen;
  stop([&] {
    domain().visit_threads(
        [&](fermata_thread* thread) { seen[fermata_name(thread)] = fermata_user_data(thread); });
  });
  EXPECT_EQ(seen, (decltype(seen){{"", nullptr}, {"running", &running}, {"blocked", &blocked}}));
  EXPECT_EQ(fermata_visit_threads(domain(), nothing_for_thread, nullptr), FERMATA_NOT_STOPPED);
}

TEST_P(Library, StoppedThreadsShareWork) {
  std::deque<Worker> workers;
  for (int count = 0; count < 3; ++count) workers.emplace_back(*this);
  for (const int helpers : {0, 2, 3}) {
    std::atomic<int> arrived{0};
    std::atomic<int> finished{0};
    stop([&] {
      domain().share_work(helpers, [&] {
        ++arrived;
        await([&] { return arrived > helpers; });
        EXPECT_EQ(fermata_share_work(domain(), 1, nothing, nullptr), FERMATA_WOULD_DEADLOCK);
        ++finished;
      });
      EXPECT_EQ(finished, helpers + 1);
    });
  }
}

TEST_P(Library, CleanupTasksRunBeforeEachOperationUntilRemoved) {
  std::atomic<int> kept{0};
  std::atomic<int> removed{0};
  EXPECT_OK(fermata_add_cleanup(domain(), count_call, &removed));
  EXPECT_OK(fermata_add_cleanup(domain(), count_call, &kept));
  stop([&] {
    EXPECT_EQ(kept + removed, 2);
    EXPECT_OK(fermata_remove_cleanup(domain(), count_call, &removed));
  });
  const StopScope stopped(domain(), "begun");
  EXPECT_EQ(kept, 2);
  EXPECT_EQ(removed, 1);
  EXPECT_EQ(fermata_remove_cleanup(domain(), count_call, &removed), FERMATA_INVALID_ARGUMENT);
}

TEST_P(Library, ListenerGetsOneRecordOnTheRequesterAfterTheRelease) {
  struct Log {
    const Worker& worker;
    std::vector<fermata_stop_record> records;
  };
  const Worker worker(*this);
  Log log{worker, {}};
  const auto listener = [](const fermata_stop_record* record, void* arg) {
    EXPECT_EQ(gettid(), getpid());
    static_cast<Log*>(arg)->worker.await_progress();
    static_cast<Log*>(arg)->records.push_back(*record);
  };
  EXPECT_OK(fermata_set_stop_listener(domain(), listener, &log));
  domain().stop_world("outer",
                      [&] { stop([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }); });
  EXPECT_OK(fermata_set_stop_listener(domain(), nullptr, nullptr));
  stop();
  ASSERT_EQ(log.records.size(), 1);
  EXPECT_STREQ(log.records[0].reason, "outer");
  EXPECT_GT(log.records[0].reach_ns, 0);
  EXPECT_GE(log.records[0].operation_ns, 1'000'000);
  EXPECT_EQ(log.records[0].last_thread, worker.id);
}

TEST_P(Library, RecordSaysWhoCameLastAndWhetherItWasRunning) {
  options.flags |= FERMATA_WATCH_LATE_THREADS;
  Worker prompt(*this);
  Worker late(*this);
  const auto activity_after = [&](const Action& delay) {
    late.start([&](fermata_thread*) {
      await([&] { return fermata_poll_pending(late.thread); });
      prompt.await_asleep();
      await_asleep(getpid());
      delay();
    });
    const fermata_stop_record record = record_of_next_stop(*this);
    EXPECT_EQ(record.last_thread, late.id);
    late.finish();
    prompt.await_progress();
    return record.last_thread_activity;
  };
  const auto duration = std::chrono::milliseconds(2);
  const Action doze = [&] { std::this_thread::sleep_for(duration); };
  const Action compute = [&] {
    for (const auto end = std::chrono::steady_clock::now() + duration;
         std::chrono::steady_clock::now() < end;) {
    }
  };
  // On a busy machine a thread that computes can truly be off the CPU, so each verdict may take some tries.
  await([&] { return activity_after(doze) == FERMATA_ACTIVITY_OFF_CPU; });
  await([&] { return activity_after(compute) == FERMATA_ACTIVITY_RUNNING; });
}

TEST_P(Library, StatisticsAreKeptByReasonAndBounded) {
  options.flags |= FERMATA_STATISTICS;
  const auto slow = [] { std::this_thread::sleep_for(std::chrono::nanoseconds(1 << 20)); };
  domain().stop_world("slow", slow);
  domain().stop_world("slow", slow);
  for (int index = 0; index < 300; ++index) domain().stop_world(std::to_string(index).c_str(), [] {});
  using Table = std::map<std::string, fermata_statistics>;
  Table table;
  const auto keep = [](const fermata_statistics* entry, void* out) {
    (*static_cast<Table*>(out))[entry->reason] = *entry;
  };
  EXPECT_OK(fermata_visit_statistics(domain(), keep, &table));
  EXPECT_EQ(table.size(), 257);
  EXPECT_EQ(table[FERMATA_OTHER_REASONS].stops, 45);
  const fermata_histogram& operation = table["slow"].operation;
  EXPECT_EQ(table["slow"].stops, 2);
  EXPECT_GE(operation.total_ns, 2 << 20);
  EXPECT_GE(operation.max_ns, operation.total_ns / 2);
  uint64_t long_ones = 0;
  for (int bucket = 21; bucket < FERMATA_HISTOGRAM_BUCKETS; ++bucket) long_ones += operation.buckets[bucket];
  EXPECT_EQ(long_ones, 2);
}

TEST_P(Library, VmThreadRunsQueuedOperationsInOneStop) {
  const Worker worker(*this);
  std::vector<fermata_stop_record> records;
  const auto listener = [](const fermata_stop_record* record, void* out) {
    static_cast<decltype(records)*>(out)->push_back(*record);
  };
  fermata_vm_thread* vm_thread = nullptr;
  EXPECT_OK(fermata_vm_thread_start(domain(), 0, &vm_thread));
  EXPECT_OK(fermata_set_stop_listener(domain(), listener, &records));
  std::atomic<int> runs{0};
  // No stop can be reached until this thread blocks in the join.
  const Attachment self(domain(), "submitter");
  for (int count = 0; count < 3; ++count)
    EXPECT_OK(fermata_vm_thread_submit(vm_thread, "queued", count_call, &runs));
  EXPECT_EQ(runs, 0);
  EXPECT_OK(fermata_vm_thread_join(vm_thread));
  EXPECT_EQ(runs, 3);
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0].operations, 3);
}

TEST_P(Library, VmThreadGuaranteesSafepoints) {
  const Worker worker(*this);
  std::atomic<int> cleanups{0};
  EXPECT_OK(fermata_add_cleanup(domain(), count_call, &cleanups));
  fermata_vm_thread* vm_thread = nullptr;
  EXPECT_OK(fermata_vm_thread_start(domain(), 200'000, &vm_thread));
  await([&] { return cleanups >= 3; });
  stop([&] { EXPECT_EQ(fermata_vm_thread_join(vm_thread), FERMATA_WOULD_DEADLOCK); });
  EXPECT_OK(fermata_vm_thread_join(vm_thread));
}

TEST_P(Library, AnOperationThatThrowsEndsItsStop) {
  const Worker worker(*this);
  const auto fail = [](void*) { throw std::range_error("from a callback"); };
  EXPECT_THROW(stop([&] { fail(nullptr); }), std::range_error);
  EXPECT_THROW(fermata_stop_world(domain(), "raw", fail, nullptr), std::range_error);
  EXPECT_OK(fermata_add_cleanup(domain(), fail, nullptr));
  EXPECT_THROW(fermata_stop_begin(domain(), nullptr), std::range_error);
  worker.await_progress();
}

}  // namespace
}  // namespace fermata::test
