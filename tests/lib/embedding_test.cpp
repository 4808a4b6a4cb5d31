// Living in a host: threads that come and go, locks, errno, misuse, fork, seccomp and signals.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <set>

#include "harness.hpp"

namespace fermata::test {
namespace {

int count_threads(Library& test) {
  std::atomic<int> count{0};
  test.stop([&] { EXPECT_OK(fermata_visit_threads(test.domain(), count_call_for_thread, &count)); });
  return count;
}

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
    EXPECT_EQ(count_threads(*this), 0);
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
      EXPECT_EQ(count_threads(*this), 1);
    });
    EXPECT_EQ(count_threads(*this), 0);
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
    EXPECT_EQ(count_threads(*this), 0);
  }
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

TEST_P(Library, AStopCanTakeAMutexThatWasReleasedToAStoppedThread) {
  fermata_mutex mutex{};
  Worker first(*this);
  Worker second(*this);
  int entries = 0;
  fermata_mutex_lock(&mutex, nullptr);
  for (Worker* waiter : {&first, &second}) {
    waiter->start([&](fermata_thread* self) {
      const LockScope lock(mutex, self);
      ++entries;
    });
    waiter->await_asleep();
  }
  stop([&] {
    fermata_mutex_unlock(&mutex);
    // A waiter says that it is running just before it finds that it is held.
    await(
        [&] { return fermata_state(first.thread) + fermata_state(second.thread) == FERMATA_STATE_RUNNING; });
    const LockScope lock(mutex, nullptr);
    EXPECT_EQ(entries, 0);
  });
  first.finish();
  second.finish();
  EXPECT_EQ(entries, 2);
}

TEST_P(Library, AConditionsWaiterIsBlockedAndIsNotHeldWithTheMutex) {
  fermata_mutex mutex{};
  fermata_condition condition{};
  bool is_ready = false;
  Worker waiter(*this);
  for (const auto wake : {fermata_condition_signal, fermata_condition_broadcast}) {
    is_ready = false;
    waiter.start(
        [&](fermata_thread* self) { LockScope(mutex, self).wait(condition, [&] { return is_ready; }); });
    waiter.await_asleep();
    stop([&] {
      {
        const LockScope lock(mutex, nullptr);
        is_ready = true;
        wake(&condition);
      }
      await([&] { return fermata_state(waiter.thread) == FERMATA_STATE_RUNNING; });
      EXPECT_TRUE(fermata_mutex_try_lock(&mutex));
      fermata_mutex_unlock(&mutex);
    });
    waiter.finish();
  }
  const LockScope lock(mutex, nullptr);
  await([&] { return fermata_condition_wait(&condition, &mutex, nullptr, 1'000) == FERMATA_TIMED_OUT; });
  EXPECT_FALSE(fermata_mutex_try_lock(&mutex));
}

TEST_P(Library, NoTransitionChangesErrno) {
  options.on_request = [](fermata_thread*, uint32_t, void*) { errno = EIO; };
  const auto spoil = [](fermata_thread*, void*) { errno = EIO; };
  const ThreadAction crossings[] = {
      [&](fermata_thread* self) { poll(self); },
      [](fermata_thread* self) { const NativeScope native(self); },
      [](fermata_thread* self) { const BlockedScope blocked(self); },
      [](fermata_thread* self) { const RuntimeScope runtime(self); },
      [&](fermata_thread*) {
        fermata_stop_world(
            domain(), "own", [](void*) { errno = EIO; }, nullptr);
      },
  };
  Worker worker(*this);
  for (const ThreadAction& cross : crossings) {
    std::atomic<bool> was_held{false};
    worker.start([&](fermata_thread* self) {
      fermata_handshake_post(domain(), worker.id, spoil, nullptr, nullptr, nullptr);
      fermata_request(self, 1);
      for (; !was_held; std::this_thread::yield()) {
        errno = EDOM;
        cross(self);
        EXPECT_EQ(errno, EDOM);
      }
    });
    stop([&] {
      worker.await_asleep();
      was_held = true;
    });
    worker.finish();
  }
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

TEST_P(Library, NoSafepointScopeHoldsOffAStopAndRefusesToWait) {
  options.on_misuse = nullptr;
  const Attachment self(domain(), "self");
  std::atomic<int> stops{0};
  const Task requester([&] { fermata_stop_world(domain(), "held off", count_call, &stops); });
  {
    const NoSafepointScope outer(self);
    static_cast<void>(NoSafepointScope(self));
    requester.await_asleep();
    self.poll();
    EXPECT_EQ(fermata_stop_world(domain(), "refused", nothing, nullptr), FERMATA_SAFEPOINT_FORBIDDEN);
    EXPECT_EQ(fermata_handshake_all(domain(), nothing_for_thread, nullptr), FERMATA_SAFEPOINT_FORBIDDEN);
    EXPECT_EQ(stops, 0);
  }
  self.poll();
  EXPECT_EQ(stops, 1);
}

TEST_P(Library, ChecksReportEachMisusedTransition) {
  using Reports = std::vector<std::pair<std::string, fermata_status>>;
  Reports reports;
  options.handler_arg = &reports;
  options.on_misuse = [](fermata_thread*, fermata_status status, const char* call, void* out) {
    static_cast<Reports*>(out)->emplace_back(call, status);
  };
  const Attachment self(domain(), "self");
  fermata_leave_blocked(self);
  fermata_leave_native(self);
  fermata_leave_runtime(self);
  fermata_allow_safepoints(self);
  on_another_thread([&] { fermata_enter_blocked(self); });
  {
    const NativeScope native(self);
    fermata_enter_runtime(self);
  }
  const NoSafepointScope forbidden(self);
  self.poll();
  static_cast<void>(BlockedScope(self));
  static_cast<void>(NativeScope(self));
  EXPECT_EQ(reports, (Reports{{"fermata_leave_blocked", FERMATA_WRONG_STATE},
                              {"fermata_leave_native", FERMATA_WRONG_STATE},
                              {"fermata_leave_runtime", FERMATA_WRONG_STATE},
                              {"fermata_allow_safepoints", FERMATA_WRONG_STATE},
                              {"fermata_enter_blocked", FERMATA_WRONG_THREAD},
                              {"fermata_enter_runtime", FERMATA_WRONG_STATE},
                              {"fermata_poll", FERMATA_SAFEPOINT_FORBIDDEN},
                              {"fermata_enter_blocked", FERMATA_SAFEPOINT_FORBIDDEN},
                              {"fermata_enter_native", FERMATA_SAFEPOINT_FORBIDDEN}}));
}

TEST_P(Library, ADomainInUseRefusesToBeDestroyed) {
  const auto expect_refusal = [&] { EXPECT_EQ(fermata_domain_destroy(domain()), FERMATA_DOMAIN_IN_USE); };
  stop(expect_refusal);
  {
    const StopScope stopped(domain(), "begun");
    expect_refusal();
  }
  fermata_ticket* ticket = nullptr;
  {
    const Attachment self(domain(), "self");
    expect_refusal();
    EXPECT_OK(fermata_handshake_post(domain(), self.id(), nothing_for_thread, nullptr, nullptr, &ticket));
  }
  expect_refusal();
  EXPECT_EQ(fermata_ticket_wait(ticket), FERMATA_CANCELLED);
  fermata_vm_thread* vm_thread = nullptr;
  EXPECT_OK(fermata_vm_thread_start(domain(), 0, &vm_thread));
  expect_refusal();
  EXPECT_OK(fermata_vm_thread_join(vm_thread));
}

TEST(Misuse, GivesAStatus) {
  fermata_options options{};
  options.max_threads = 1;
  fermata_domain* domain = nullptr;
  fermata_thread* self = nullptr;
  fermata_thread* spare = nullptr;
  EXPECT_EQ(fermata_domain_create(&options, nullptr), FERMATA_INVALID_ARGUMENT);
  EXPECT_OK(fermata_domain_create(&options, &domain));
  EXPECT_OK(fermata_attach(domain, "self", &self));
  EXPECT_EQ(fermata_attach(domain, "again", &spare), FERMATA_ALREADY_ATTACHED);
  on_another_thread([&] {
    EXPECT_EQ(fermata_attach(domain, "one too many", &spare), FERMATA_TOO_MANY_THREADS);
    EXPECT_EQ(fermata_detach(self), FERMATA_WRONG_THREAD);
  });
  EXPECT_EQ(fermata_stop_world(domain, "no operation", nullptr, nullptr), FERMATA_INVALID_ARGUMENT);
  EXPECT_EQ(fermata_stop_world(nullptr, "no domain", nothing, nullptr), FERMATA_INVALID_ARGUMENT);
  EXPECT_EQ(fermata_code_patched(domain), FERMATA_NOT_STOPPED);
  EXPECT_EQ(fermata_enter_preemptible(self), FERMATA_UNSUPPORTED);
  EXPECT_EQ(fermata_set_watermark(self, 1), FERMATA_UNSUPPORTED);
  EXPECT_OK(fermata_detach(self));
  EXPECT_EQ(fermata_detach(self), FERMATA_WRONG_THREAD);
  EXPECT_OK(fermata_domain_destroy(domain));
  EXPECT_EQ(fermata_domain_destroy(domain), FERMATA_INVALID_ARGUMENT);
  EXPECT_EQ(fermata_domain_destroy(nullptr), FERMATA_INVALID_ARGUMENT);
}

TEST(Misuse, EachStatusHasItsOwnMessage) {
  std::set<std::string> messages;
  for (int status = 0; status <= FERMATA_NO_ROOTS + 1; ++status)
    messages.insert(fermata_status_message(static_cast<fermata_status>(status)));
  EXPECT_EQ(messages.size(), FERMATA_NO_ROOTS + 2);
}

fermata_status try_options(const fermata_options& options) {
  fermata_domain* domain = nullptr;
  const fermata_status status = fermata_domain_create(&options, &domain);
  fermata_domain_destroy(domain);
  return status;
}

TEST(Options, AnUnsupportedChoiceGivesAStatus) {
  std::array<fermata_options, 4> choices{};
  choices[0].visibility = 3;
  choices[1].polling = 3;
  choices[2].flags = 1 << 30;
  choices[3].preemption_signal = SIGKILL;
  for (const fermata_options& options : choices) EXPECT_EQ(try_options(options), FERMATA_UNSUPPORTED);
}

TEST(Options, ALaterReleasesFieldsAreAcceptedWhileTheyAreZero) {
  struct {
    fermata_options known;
    uint64_t later;
  } grown{};
  grown.known.size = sizeof grown;
  EXPECT_OK(try_options(grown.known));
  grown.later = 1;
  EXPECT_EQ(try_options(grown.known), FERMATA_UNSUPPORTED);
  grown.known.size = 8;
  EXPECT_EQ(try_options(grown.known), FERMATA_INVALID_ARGUMENT);
}

TEST_P(Library, ShutdownHoldsThreadsForGoodWhenTheyReturn) {
  EXPECT_EQ(0, in_child([&] {
              // Never destroyed, since their threads never end.
              auto& running = *new Worker(*this);
              auto& native = *new Worker(*this);
              native.stay_in(FERMATA_STATE_NATIVE);
              EXPECT_OK(fermata_domain_shutdown(domain()));
              running.heap = native.heap = 0;
              native.come_back();
              native.await_asleep();
              running.await_asleep();
              EXPECT_EQ(running.heap + native.heap, 0);
              fermata_thread* self = nullptr;
              EXPECT_EQ(fermata_attach(domain(), "too late", &self), FERMATA_SHUT_DOWN);
              EXPECT_EQ(fermata_stop_world(domain(), "too late", nothing, nullptr), FERMATA_SHUT_DOWN);
              EXPECT_EQ(fermata_suspend(domain(), native.id), FERMATA_SHUT_DOWN);
            }));
}

TEST_P(Library, ForkedChildCanStopTheWorld) {
  Worker running(*this);
  Worker late(*this);
  const auto use_in_child = [&](int survivors) {
    return in_child([&] {
      EXPECT_EQ(count_threads(*this), survivors);
      EXPECT_EQ(fermata_handshake(domain(), running.id, nothing_for_thread, nullptr), FERMATA_THREAD_GONE);
    });
  };
  EXPECT_EQ(use_in_child(0), 0);
  // Now from an attached thread, in the middle of another thread's stop.
  const Attachment self(domain(), "forker");
  late.stay_in(FERMATA_STATE_RUNNING);
  const Task requester([&] { stop(); });
  requester.await_asleep();
  EXPECT_EQ(use_in_child(1), 0);
  late.come_back();
  self.poll();
}

TEST_P(Library, ForkedChildCanStopNewThreads) {
  Worker native(*this);
  native.stay_in(FERMATA_STATE_NATIVE);
  EXPECT_EQ(0, in_child([&] {
              Worker newcomer(*this);
              EXPECT_EQ(count_threads(*this), 1);
              newcomer.stay_in(FERMATA_STATE_NATIVE);
              EXPECT_EQ(count_threads(*this), 1);
              EXPECT_EQ(fermata_domain_visibility(domain()), options.visibility);
            }));
}

TEST_P(Library, ForkedChildCanEndTheStopThatForked) {
  const Worker worker(*this);
  const StopScope stopped(domain(), "fork");
  EXPECT_EQ(0, in_child([&] {
              EXPECT_OK(fermata_stop_end(domain()));
              EXPECT_EQ(count_threads(*this), 0);
              EXPECT_OK(fermata_domain_destroy(domain()));
            }));
}

void refuse_membarrier() {
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{std::size(filter), filter};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

TEST_P(Library, SeccompRefusingMembarrierBringsInTheFence) {
  const uint32_t expected = options.visibility == FERMATA_VISIBILITY_MEMBARRIER
                                ? uint32_t{FERMATA_VISIBILITY_FENCE}
                                : options.visibility;
  for (const bool is_refused_from_the_start : {true, false}) {
    EXPECT_EQ(0, in_child([&] {
                if (is_refused_from_the_start) refuse_membarrier();
                Worker worker(*this);
                EXPECT_EQ(fermata_domain_visibility(domain()),
                          is_refused_from_the_start ? expected : options.visibility);
                if (!is_refused_from_the_start) refuse_membarrier();
                worker.stay_in(FERMATA_STATE_RUNNING);
                {
                  const Task requester([&] { stop(); });
                  requester.await_asleep();
                  worker.come_back();
                }
                worker.stay_in(FERMATA_STATE_NATIVE);
                stop([&] {
                  worker.come_back();
                  worker.await_asleep();
                });
                EXPECT_EQ(fermata_domain_visibility(domain()), expected);
              }));
  }
}

std::set<int> signals_with_other_handlers(const std::vector<sighandler_t>& before) {
  std::set<int> changed;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != before[signal]) changed.insert(signal);
  }
  return changed;
}

TEST_P(Library, SignalHandlersAreInstalledOnlyWhileNeeded) {
  std::vector<sighandler_t> before(NSIG);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    before[signal] = action.sa_handler;
  }
  std::set<int> needed;
  if (options.preemption_signal != 0) needed.insert(options.preemption_signal);
  if (options.polling != FERMATA_POLLING_WORD || options.visibility == FERMATA_VISIBILITY_SERIALIZE_PAGE)
    needed.insert(SIGSEGV);
  {
    const Domain kept(options);
    static_cast<void>(Domain(options));
    EXPECT_EQ(signals_with_other_handlers(before), needed);
  }
  EXPECT_TRUE(signals_with_other_handlers(before).empty());
}

volatile char* map_forbidden_page() {
  return static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

TEST_P(Library, OtherSignalsReachThePreviousHandler) {
  EXPECT_EQ(0, in_child([&] {
              static std::atomic<int> received;
              struct sigaction action {};
              action.sa_flags = SA_SIGINFO;
              action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
                ++received;
                if (signal == SIGSEGV) mprotect(info->si_addr, 1, PROT_WRITE);
              };
              sigaction(SIGSEGV, &action, nullptr);
              sigaction(SIGURG, &action, nullptr);
              const Attachment self(domain(), "self");
              *map_forbidden_page() = 1;
              raise(SIGURG);
              EXPECT_EQ(received, 2);
            }));
}

TEST_P(Library, AFaultWithNoPreviousHandlerIsStillFatal) {
  const int status = in_child([&] {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGSEGV, SIG_DFL);
    const Attachment self(domain(), "self");
    *map_forbidden_page() = 1;
  });
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV) << status;
}

}  // namespace
}  // namespace fermata::test
