// Living in a host process: errno, shutdown, fork, seccomp and signals.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>

#include "harness.hpp"

namespace fermata::test {
namespace {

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
      EXPECT_EQ(count_threads(), survivors);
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
              EXPECT_EQ(count_threads(), 1);
              newcomer.stay_in(FERMATA_STATE_NATIVE);
              EXPECT_EQ(count_threads(), 1);
              EXPECT_EQ(fermata_domain_visibility(domain()), options.visibility);
            }));
}

TEST_P(Library, ForkedChildCanEndTheStopThatForked) {
  const Worker worker(*this);
  const StopScope stopped(domain(), "fork");
  EXPECT_EQ(0, in_child([&] {
              EXPECT_OK(fermata_stop_end(domain()));
              EXPECT_EQ(count_threads(), 0);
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

using Handlers = std::array<sighandler_t, NSIG>;

Handlers current_handlers() {
  Handlers handlers{};
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    handlers[signal] = action.sa_handler;
  }
  return handlers;
}

std::set<int> signals_with_other_handlers(const Handlers& before) {
  const Handlers now = current_handlers();
  std::set<int> changed;
  for (int signal = 1; signal < NSIG; ++signal)
    if (now[signal] != before[signal]) changed.insert(signal);
  return changed;
}

TEST_P(Library, SignalHandlersAreInstalledOnlyWhileNeeded) {
  const Handlers before = current_handlers();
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
