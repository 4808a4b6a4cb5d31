// Threads that switch stacks, with and without declaring it.
#include <sys/mman.h>
#include <ucontext.h>

#include <set>

#include "secrets.hpp"

namespace fermata::test {
namespace {

// Runs an action on a stack of its own, and goes back to whoever last resumed it.
class Coroutine {
 public:
  static constexpr size_t stack_bytes = 256 << 10;

  // Without a domain, the library is told nothing.
  Coroutine(fermata_domain* domain_or_null, Action body) : domain_(domain_or_null), body_(std::move(body)) {
    getcontext(&own_);
    own_.uc_stack = {stack, 0, stack_bytes};
    own_.uc_link = &resumer_;
    starting = this;
    makecontext(
        &own_, [] { starting->body_(); }, 0);
    if (domain_ != nullptr) {
      EXPECT_OK(fermata_fiber_create(domain_, stack, stack_bytes, &fiber));
    }
  }
  Coroutine(const Coroutine&) = delete;
  ~Coroutine() {
    if (fiber != nullptr) {
      EXPECT_OK(fermata_fiber_destroy(fiber));
    }
    munmap(stack, stack_bytes);
  }

  void resume() {
    cross(fiber, [](void* self) { swapcontext(&of(self).resumer_, &of(self).own_); });
  }
  void yield() {
    cross(nullptr, [](void* self) { swapcontext(&of(self).own_, &of(self).resumer_); });
  }

  char* const stack = static_cast<char*>(
      mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  fermata_fiber* fiber = nullptr;
  static inline Coroutine* starting;  // The one that was made last.

 private:
  static Coroutine& of(void* self) { return *static_cast<Coroutine*>(self); }

  void cross(fermata_fiber* to, void (*jump)(void*)) {
    if (domain_ == nullptr) return jump(this);
    fermata_thread* self = fermata_current(domain_);
    EXPECT_OK(fermata_switch_fiber(&self, to, jump, this));
    EXPECT_EQ(self, fermata_current(domain_));
  }

  fermata_domain* domain_;
  Action body_;
  ucontext_t own_{};
  ucontext_t resumer_{};
};

fermata_roots roots_of_fiber(fermata_fiber* fiber) {
  fermata_roots roots{};
  EXPECT_OK(fermata_fiber_roots(fiber, &roots));
  return roots;
}

std::set<fermata_fiber*> suspended_fibers(fermata_domain* domain) {
  std::set<fermata_fiber*> fibers;
  const auto keep = [](fermata_fiber* fiber, void* out) {
    static_cast<decltype(fibers)*>(out)->insert(fiber);
  };
  EXPECT_OK(fermata_visit_fibers(domain, keep, &fibers));
  return fibers;
}

void handshake_fiber(fermata_fiber* fiber, Action action) {
  EXPECT_OK(fermata_handshake_fiber(
      fiber, [](fermata_fiber*, void* run) { (*static_cast<Action*>(run))(); }, &action));
}

TEST_P(Library, FiberRootsAreRefusedUntilTheSwitchIsDeclared) {
  const Attachment self(domain(), "carrier");
  Coroutine coroutine(nullptr, [&] {
    fermata_roots roots{};
    const Action expect_refusal = [&] {
      EXPECT_EQ(fermata_thread_roots(self, &roots), FERMATA_UNKNOWN_STACK);
    };
    stop(expect_refusal);
    EXPECT_EQ(roots.stack_pointer, roots.stack_base);
    {
      const BlockedScope blocked(self);
      on_another_thread([&] { stop(expect_refusal); });
    }
    fermata_thread* carrier = self;
    EXPECT_EQ(fermata_switch_fiber(&carrier, nullptr, nullptr, nullptr), FERMATA_UNKNOWN_STACK);
    EXPECT_OK(fermata_fiber_create(domain(), coroutine.stack, Coroutine::stack_bytes, &coroutine.fiber));
    EXPECT_OK(fermata_switch_fiber(&carrier, coroutine.fiber, nullptr, nullptr));
    stop([&] { EXPECT_EQ(roots_of(self).stack_limit, coroutine.stack); });
  });
  coroutine.resume();
  fermata_thread* carrier = self;
  EXPECT_OK(fermata_switch_fiber(&carrier, nullptr, nullptr, nullptr));
}

TEST_P(Library, FiberRootsAreFoundOnEveryStack) {
  const Attachment self(domain(), "carrier");
  fermata_fiber* own = fermata_current_fiber(self);
  const uintptr_t own_seed = new_seed();
  const uintptr_t fiber_seed = new_seed();
  static Action on_fiber;
  const Coroutine unstarted(domain(), [] {});
  Coroutine coroutine(domain(), [&] {
    const Step steps[] = {[](fermata_thread*) { on_fiber(); }, nullptr};
    call_holding_secrets(self, fiber_seed, steps);
  });
  on_fiber = [&] {
    {
      const BlockedScope blocked(self);
      on_another_thread([&] {
        stop([&] {
          EXPECT_EQ(suspended_fibers(domain()), (std::set{own, unstarted.fiber}));
          EXPECT_EQ(count_secrets(roots_of_fiber(own), own_seed), secret_count);
          EXPECT_EQ(count_secrets(roots_of(self), fiber_seed), secret_count);
          EXPECT_EQ(roots_of_fiber(coroutine.fiber).stack_base, coroutine.stack + Coroutine::stack_bytes);
          EXPECT_EQ(roots_of_fiber(unstarted.fiber).stack_pointer, unstarted.stack + Coroutine::stack_bytes);
        });
      });
    }
    coroutine.yield();
  };
  const Step steps[] = {[](fermata_thread*) { Coroutine::starting->resume(); }, nullptr};
  call_holding_secrets(self, own_seed, steps);
  stop([&] {
    EXPECT_EQ(suspended_fibers(domain()), (std::set{coroutine.fiber, unstarted.fiber}));
    EXPECT_EQ(count_secrets(roots_of_fiber(coroutine.fiber), fiber_seed), secret_count);
  });
  coroutine.resume();
  EXPECT_EQ(fermata_current_fiber(self), own);
}

TEST_P(Library, FiberThatARequestHandlerSuspendsMayResumeOnAnotherThread) {
  options.on_request = [](fermata_thread*, uint32_t, void*) { Coroutine::starting->yield(); };
  const Attachment self(domain(), "first");
  Worker second(*this);
  for (const bool is_declared : {false, true}) {
    Coroutine coroutine(is_declared ? static_cast<fermata_domain*>(domain()) : nullptr, [&] {
      errno = EDOM;
      fermata_request(self, 1);
      fermata_poll(self);
    });
    coroutine.resume();
    errno = 0;
    second.start([&](fermata_thread*) { coroutine.resume(); });
    while (second.is_busy()) sched_yield();
    EXPECT_EQ(errno, 0);
  }
}

TEST_P(Library, FiberKeepsItsWatermarkFromThreadToThread) {
  using Calls = std::vector<std::pair<fermata_fiber*, uintptr_t>>;
  Calls calls;
  options.handler_arg = &calls;
  options.on_watermark = [](fermata_thread* self, uintptr_t frame, void* out) {
    static_cast<Calls*>(out)->emplace_back(fermata_current_fiber(self), frame);
    return frame + 5;
  };
  options.on_request = [](fermata_thread*, uint32_t, void*) { Coroutine::starting->yield(); };
  Worker first(*this);
  Worker second(*this);
  Coroutine coroutine(domain(), [&] {
    fermata_request(first.thread, 1);
    fermata_poll_return(first.thread, 7);
    coroutine.yield();
    for (const uintptr_t frame : {11, 12}) fermata_poll_return(first.thread, frame);
  });
  const ThreadAction resume = [&](fermata_thread* self) {
    coroutine.resume();
    fermata_poll_return(self, 100);
  };
  first.run(resume);
  stop([&] { EXPECT_OK(fermata_fiber_set_watermark(coroutine.fiber, FERMATA_WATERMARK_TOP)); });
  second.run(resume);
  first.run(resume);
  EXPECT_EQ(calls,
            (Calls{{coroutine.fiber, FERMATA_WATERMARK_TOP}, {coroutine.fiber, 7}, {coroutine.fiber, 12}}));
}

TEST_P(Library, FiberIsHeldByAHandshakeWhereverItIs) {
  Worker carrier(*this);
  std::atomic<bool> has_started{false};
  std::atomic<bool> must_end{false};
  Coroutine coroutine(domain(), [&] {
    for (has_started = true; !must_end; sched_yield()) fermata_poll(carrier.thread);
  });
  fermata_fiber* own = nullptr;
  handshake_fiber(coroutine.fiber, [&] {
    carrier.start([&](fermata_thread* self) {
      own = fermata_current_fiber(self);
      coroutine.resume();
    });
    carrier.await_asleep();
    EXPECT_FALSE(has_started);
    EXPECT_EQ(fermata_fiber_destroy(coroutine.fiber), FERMATA_WRONG_STATE);
  });
  await(has_started);
  int runs = 0;
  for (fermata_fiber* fiber : {coroutine.fiber, own}) {
    handshake_fiber(fiber, [&] {
      EXPECT_EQ(roots_of_fiber(fiber).stack_limit == coroutine.stack, fiber != own);
      ++runs;
    });
  }
  EXPECT_EQ(runs, 2);
  must_end = true;
  carrier.finish();
}

TEST_P(Library, FiberCallsThatCannotWorkGiveAStatus) {
  fermata_thread* self = nullptr;
  Coroutine coroutine(domain(), [&] {
    EXPECT_EQ(fermata_switch_fiber(&self, coroutine.fiber, nothing, nullptr), FERMATA_WRONG_STATE);
    EXPECT_EQ(fermata_fiber_destroy(coroutine.fiber), FERMATA_WRONG_STATE);
  });
  EXPECT_EQ(fermata_domain_destroy(domain()), FERMATA_DOMAIN_IN_USE);
  const Worker stranger(*this);
  EXPECT_OK(fermata_attach(domain(), "carrier", &self));
  const Action expect_refusal = [&] {
    EXPECT_EQ(fermata_switch_fiber(&self, coroutine.fiber, nothing, nullptr), FERMATA_WRONG_STATE);
  };
  stop(expect_refusal);
  domain().handshake(fermata_id(self), [&](fermata_thread*) { expect_refusal(); });
  {
    const BlockedScope blocked(self);
    expect_refusal();
  }
  EXPECT_EQ(fermata_switch_fiber(&self, fermata_current_fiber(stranger.thread), nothing, nullptr),
            FERMATA_WRONG_THREAD);
  EXPECT_EQ(fermata_fiber_destroy(fermata_current_fiber(self)), FERMATA_INVALID_ARGUMENT);
  fermata_fiber* empty = nullptr;
  EXPECT_EQ(fermata_fiber_create(domain(), coroutine.stack, 0, &empty), FERMATA_INVALID_ARGUMENT);
  coroutine.resume();
  EXPECT_OK(fermata_detach(self));
}

}  // namespace
}  // namespace fermata::test
