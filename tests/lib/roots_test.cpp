// Roots of a thread that goes outside and then returns from the frame that did so: wrappers and callbacks.
#include <array>

#include "secrets.hpp"

namespace fermata::test {
namespace {

// A frame of `bytes`, a multiple of 16, that spills and clears every callee-saved register around `step`.
extern "C" void call_with_registers_spilled(fermata_thread* thread, Step step, size_t bytes);

Step go_outside;
Step come_inside;
std::atomic<bool> is_waiting;
std::atomic<bool> may_return;

[[gnu::noinline, gnu::no_sanitize_address]] void overwrite_dead_frames() {
  volatile char frames[32 << 10];
  for (volatile char& byte : frames) byte = 0;
}

// It saves no register, so the secrets are now nowhere on the stack.
void wait_in_foreign_code(fermata_thread*) {
  overwrite_dead_frames();
  is_waiting = true;
  while (!may_return) sched_yield();
}

void leave_directly(fermata_thread* self) { come_inside(self); }

template <size_t Bytes>
void enter_through_wrapper(fermata_thread* self) {
  call_with_registers_spilled(self, go_outside, Bytes);
}

void upcall(fermata_thread* self) {
  call_with_registers_spilled(self, come_inside, 0);
  fermata_poll(self);
  // The callback makes a foreign call of its own.
  go_outside(self);
  come_inside(self);
  call_with_registers_spilled(self, go_outside, 256);
}

template <size_t Bytes>
void call_back_from_a_depth(fermata_thread* self) {
  call_with_registers_spilled(self, upcall, Bytes);
}

// As a walk of a tree does, it calls back at each level on the way down.
void call_back_recursively(fermata_thread* self) {
  static int depth;
  upcall(self);
  if (++depth < 40) call_with_registers_spilled(self, call_back_recursively, 0);
  --depth;
}

// Runs the steps in both states, and has `inspect` look at the thread while it waits.
void while_outside(Library& test, std::array<Step, 2> steps,
                   const std::function<void(fermata_thread*, uintptr_t)>& inspect) {
  Worker worker(test);
  for (const uint32_t state : outside_states) {
    const bool is_native = state == FERMATA_STATE_NATIVE;
    go_outside = is_native ? [](fermata_thread* self) { fermata_enter_native(self); } : fermata_enter_blocked;
    come_inside =
        is_native ? [](fermata_thread* self) { fermata_leave_native(self); } : fermata_leave_blocked;
    const uintptr_t seed = new_seed();
    const Step all[] = {steps[0], steps[1], wait_in_foreign_code, leave_directly, nullptr};
    is_waiting = may_return = false;
    worker.start([&](fermata_thread* self) { call_holding_secrets(self, seed, all); });
    await(is_waiting);
    test.stop([&] { inspect(worker.thread, seed); });
    test.domain().handshake(worker.id, [&](fermata_thread* thread) { inspect(thread, seed); });
    may_return = true;
    worker.finish();
  }
}

void expect_all_secrets(fermata_thread* thread, uintptr_t seed) {
  EXPECT_EQ(count_secrets(roots_of(thread), seed), secret_count);
}

void no_step(fermata_thread*) {}

TEST_P(Library, ARootSurvivesTheReturnOfTheWrapperThatWentOutside) {
  options.flags |= FERMATA_NATIVE_ROOTS;
  for (const Step wrapper : {enter_through_wrapper<0>, enter_through_wrapper<640>})
    while_outside(*this, {wrapper, no_step}, expect_all_secrets);
}

TEST_P(Library, ARootSurvivesCallbacksFromForeignCode) {
  options.flags |= FERMATA_NATIVE_ROOTS;
  for (const Step wrapper : {enter_through_wrapper<0>, enter_through_wrapper<256>})
    for (const Step foreign :
         {call_back_from_a_depth<0>, call_back_from_a_depth<16384>, call_back_recursively})
      while_outside(*this, {wrapper, foreign}, expect_all_secrets);
}

TEST_P(Library, APreciseRuntimeGetsOnlyTheRegisters) {
  options.flags |= FERMATA_NATIVE_ROOTS | FERMATA_PRECISE_ROOTS;
  while_outside(*this, {enter_through_wrapper<0>, no_step},
                [](fermata_thread* thread, uintptr_t) { EXPECT_LT(roots_of(thread).register_count, 32); });
}

TEST_P(Library, FinishedCallsLeaveNoRootsBehind) {
  const Attachment self(domain(), "self");
  const auto count_words = [](fermata_thread* thread) {
    const BlockedScope blocked(thread);
    *static_cast<size_t*>(fermata_user_data(thread)) = roots_of(thread).register_count;
  };
  size_t words = 0;
  fermata_set_user_data(self, &words);
  call_with_registers_spilled(self, count_words, 0);
  const size_t at_first = words;
  for (const size_t depth : {64, 128, 4096}) {
    call_with_registers_spilled(self, count_words, depth);
    EXPECT_EQ(words, at_first);
  }
}

#if defined(__x86_64__)
TEST_P(Library, ChecksRefuseTheRootsOfAThreadThatReturnedFromTooMuch) {
  static int reports;
  reports = 0;
  options.flags |= FERMATA_NATIVE_ROOTS;
  options.on_misuse = [](fermata_thread*, fermata_status status, const char*, void*) {
    EXPECT_EQ(status, FERMATA_FRAME_GONE);
    ++reports;
  };
  while_outside(*this, {enter_through_wrapper<4096>, no_step}, [](fermata_thread* thread, uintptr_t) {
    fermata_roots roots{};
    EXPECT_EQ(fermata_thread_roots(thread, &roots), FERMATA_FRAME_GONE);
  });
  EXPECT_EQ(reports, 4);
}
#endif

}  // namespace
}  // namespace fermata::test
