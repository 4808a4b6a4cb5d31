// Registers and machine code: roots, the JIT's contract, preemption and patching.
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <numeric>
#include <span>

#include "secrets.hpp"

namespace fermata::test {
namespace {

std::atomic<bool> is_holding;
std::atomic<bool> was_scanned;

void wait_for_scan(fermata_thread*) {
  is_holding = true;
  await(was_scanned);
}

void wait_until_armed(fermata_thread* self) {
  is_holding = true;
  await([&] { return fermata_poll_pending(self); });
}

// The sequence that the JIT's contract gives, split so that the slow path is called with no frame between.
void publish_native_state(fermata_thread* self) {
  __atomic_store_n(&self->state, FERMATA_STATE_NATIVE, __ATOMIC_RELEASE);
}

TEST_P(Library, ARootThatLivesOnlyInACalleeSavedRegisterIsSeen) {
  const std::array<Step, 5> places[] = {
      {wait_until_armed, fermata_poll_slow},
      {fermata_enter_blocked, wait_for_scan, fermata_leave_blocked},
      {publish_native_state, fermata_enter_native_slow, wait_for_scan,
       [](fermata_thread* self) { fermata_leave_native(self); }},
  };
  options.flags |= FERMATA_NATIVE_ROOTS;
  Worker worker(*this);
  for (const auto& steps : places) {
    const uintptr_t seed = new_seed();
    is_holding = was_scanned = false;
    worker.start([&](fermata_thread* self) { call_holding_secrets(self, seed, steps.data()); });
    await(is_holding);
    stop([&] {
      EXPECT_EQ(count_secrets(roots_of(worker.thread), seed), secret_count);
      was_scanned = true;
    });
    worker.finish();
  }
}

TEST_P(Library, RootsBoundTheStackOfTheRequesterToo) {
  const Attachment self(domain(), "requester");
  const void* frame = __builtin_frame_address(0);
  stop([&] {
    const fermata_roots roots = roots_of(self);
    EXPECT_LT(roots.stack_limit, roots.stack_pointer);
    EXPECT_LT(roots.stack_pointer, frame);
    EXPECT_LT(frame, roots.stack_base);
  });
  fermata_roots roots{};
  EXPECT_EQ(fermata_thread_roots(self, &roots), FERMATA_NO_ROOTS);
}

TEST_P(Library, PreemptionStopsALoopWithoutPollsAndLetsItsRegistersBeChanged) {
  options.preemption_signal = SIGURG;
  constexpr uintptr_t before = 0x0b1ec70b1ec70001;
  constexpr uintptr_t after = 0x0b1ec70b1ec70002;
  Worker worker(*this);
  std::atomic<uint64_t> laps{0};
  worker.start([&](fermata_thread* self) {
    const PreemptibleScope region(self);
    uintptr_t reference = before;
    // Runs until something moves the object that `reference` stands for.
#if defined(__x86_64__)
    __asm__ volatile("1: incq %1; test $1, %0; jnz 1b" : "+r"(reference), "+m"(laps) : : "cc");
#else
    __asm__ volatile("1: ldr x9, %1; add x9, x9, 1; str x9, %1; tbnz %0, 0, 1b"
                     : "+r"(reference), "+m"(laps)
                     :
                     : "x9");
#endif
    EXPECT_EQ(reference, after);
  });
  await([&] { return laps != 0; });
  // Back-to-back stops must not keep it from running.
  for (int round = 0; round < 10; ++round) stop();
  const uint64_t laps_so_far = laps;
  for (int round = 0; round < 10; ++round) stop();
  EXPECT_GT(laps, laps_so_far);
  domain().handshake(worker.id, [&](fermata_thread* thread) {
    const fermata_roots roots = roots_of(thread);
    EXPECT_NE(roots.program_counter, nullptr);
    std::ranges::replace(std::span(roots.registers, roots.register_count), before, after);
  });
  worker.finish();
  worker.stay_in(FERMATA_STATE_BLOCKED);
  EXPECT_EQ(std::ifstream("/proc/self/timers").get(), EOF) << "a timer outlived its region";
}

TEST_P(Library, PreemptionStopsALoopThatSleepsInASystemCall) {
  options.preemption_signal = SIGURG;
  Worker worker(*this);
  std::atomic<uint32_t> is_over{0};
  worker.start([&](fermata_thread* self) {
    const PreemptibleScope region(self);
    while (is_over == 0) syscall(SYS_futex, &is_over, FUTEX_WAIT_BITSET_PRIVATE, 0, nullptr, nullptr, ~0U);
  });
  await([&] { return fermata_state(worker.thread) == FERMATA_STATE_PREEMPTIBLE; });
  for (int round = 0; round < 5; ++round) {
    worker.await_asleep();
    stop([&] { ++worker.heap; });
  }
  is_over = 1;
  syscall(SYS_futex, &is_over, FUTEX_WAKE_PRIVATE, 1);
}

TEST_P(Library, ThreadsRunTheCodeThatAStopPatchedIn) {
  constexpr size_t size = 4096;
  void* code = mmap(nullptr, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto emit_return = [&](uint64_t value) {
#if defined(__x86_64__)
    const uint64_t instructions = 0xc3'00000000'b8 | value << 8;  // mov eax, value; ret
#else
    const uint64_t instructions = 0xd65f03c0'52800000 | value << 5;  // mov w0, value; ret
#endif
    std::memcpy(code, &instructions, sizeof instructions);
    __builtin___clear_cache(static_cast<char*>(code), static_cast<char*>(code) + sizeof instructions);
  };
  int version = 1;
  emit_return(version);
  Worker worker(*this);
  worker.start([&](fermata_thread* self) {
    for (; version != 0; poll(self)) {
      EXPECT_EQ(reinterpret_cast<int (*)()>(code)(), version);
      std::this_thread::yield();
    }
  });
  for (const int next : {2, 3, 0}) {
    stop([&] {
      emit_return(version = next);
      EXPECT_OK(fermata_code_patched(domain()));
    });
  }
  worker.finish();
  munmap(code, size);
}

#if defined(__x86_64__)

struct Machine {
  std::array<uintptr_t, 16> general;
  std::array<uint64_t, 32> vector;
  bool carry;
};

extern "C" void poll_through_stub(Machine*), poll_through_trap(Machine*);
extern "C" const char poll_through_stub_resumes[], poll_through_trap_resumes[];

// Has a stop hold the thread in `sequence`, move what its rcx refers to, and trample its vector registers.
void check_poll_sequence(Library& test, void (*sequence)(Machine*), const void* resumes, bool traps) {
  enum { rcx = 1, r13 = 13, r14 = 14, r15 = 15 };
  Machine expected{};
  std::iota(expected.general.begin(), expected.general.end(), 0x1000);
  std::iota(expected.vector.begin(), expected.vector.end(), 0x2000);
  Machine machine{};
  Worker worker(test);
  worker.start([&](fermata_thread* self) {
    await([&] { return fermata_poll_pending(self); });
    await_asleep(getpid());
    expected.general[r13] = reinterpret_cast<uintptr_t>(__atomic_load_n(&self->poll_page, __ATOMIC_RELAXED));
    expected.general[r14] = reinterpret_cast<uintptr_t>(fermata_poll_stub());
    expected.general[r15] = reinterpret_cast<uintptr_t>(self);
    machine = expected;
    sequence(&machine);
  });
  test.stop([&] {
    const fermata_roots roots = roots_of(worker.thread);
    EXPECT_EQ(roots.program_counter, resumes);
    ASSERT_EQ(roots.register_count, 16);
    EXPECT_EQ(roots.registers[rcx], expected.general[rcx]);
    roots.registers[rcx] = expected.general[rcx] = 0xbeef;
    std::atomic<int> tramplers{0};
    test.domain().share_work(1, [&] {
      __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; pxor %%xmm\\n, %%xmm\\n; .endr" ::
                           : "memory");
      ++tramplers;
      await([&] { return tramplers == 2; });
    });
  });
  worker.finish();
  EXPECT_EQ(machine.general, expected.general);
  EXPECT_EQ(machine.vector, expected.vector);
  // A `test` that completes clears the carry, so this also shows that the trap happened.
  EXPECT_TRUE(machine.carry) << (traps ? "the poll did not trap" : "the stub changed the flags");
}

TEST_P(Library, ThePollStubPreservesEveryRegister) {
  check_poll_sequence(*this, poll_through_stub, poll_through_stub_resumes, false);
}

TEST_P(Library, APagePollTrapsIntoTheStub) {
  if (options.polling == FERMATA_POLLING_WORD) options.polling = FERMATA_POLLING_THREAD_PAGE;
  EXPECT_EQ(fermata_global_poll_page(domain()) != nullptr, options.polling == FERMATA_POLLING_GLOBAL_PAGE);
  check_poll_sequence(*this, poll_through_trap, poll_through_trap_resumes, true);
}

#endif

}  // namespace
}  // namespace fermata::test
