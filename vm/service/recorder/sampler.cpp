#include "service/recorder/sampler.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "jit/execute/jit.hpp"
#include "logging/log.hpp"
#include "objects/loader.hpp"
#include "platform/internal_thread.hpp"
#include "runtime/redefinition/redefinition.hpp"
#include "safepoints/safepoints.hpp"
#include "service/recorder/descriptions.hpp"
#include "service/recorder/event.hpp"
#include "support/per_thread.hpp"

namespace fermata::vm::recorder {
namespace {

// HotSpot reserves it too, so no program or library counts on having it.
constexpr int sampling_signal = SIGUSR2;

constinit EventKind execution_sample{"jdk.ExecutionSample"}, native_sample{"jdk.NativeMethodSample"};
constinit Permit periods_changed;
constinit struct sigaction earlier_action {};

void commit_sample(const EventKind& kind, const JavaThread& thread, int64_t time, const StackTrace& trace) {
  const uint64_t stack = settings.is_recording ? trace.describe() : 0;
  if (stack == 0) return;
  commit(kind.id(), thread, Interval::at(time),
         {{"sampledThread", describe_running_thread(thread)},
          {"stackTrace", stack},
          {"state", "STATE_RUNNABLE"}});
}

// Compiled code holds no lock of the VM or the C library, and no stop can begin while it runs. So the handler
// may do here whatever that code could have called for.
void sample_compiled_code(JavaThread& thread, const CompiledMethod& code, const uint8_t* program_counter,
                          const uint8_t** stack_pointer) {
  const CodePositions::Entry at = code.positions.interrupted_at(program_counter - code.start);
  const bool has_pushed =
      at.shape == FrameShape::only_pushed_word || at.shape == FrameShape::with_pushed_word;
  const size_t words = (at.shape >= FrameShape::whole ? code.frame_words : 0) + (has_pushed ? 1 : 0);
  StackTrace trace;
  trace.add(code, at.position);
  // The callers are walked as they are at the poll of a return.
  Segment& segment = segment_of(thread.stack.top_frame);
  const Segment saved = std::exchange(segment, {stack_pointer + words, nullptr, segment.replacement});
  trace.add(StackWalk::of_current_thread(thread));
  segment = saved;
  commit_sample(execution_sample, thread, monotonic_nanoseconds(), trace);
}

// Compiled code calls a method by `call [rax + Method::compiled_entry]`, and the VM's functions in other
// ways.
bool follows_call_of_method(const uint8_t* return_address) {
  constexpr std::array<uint8_t, 2> opcode{0xff, 0x50};
  return std::memcmp(return_address - opcode.size() - sizeof(int8_t), opcode.data(), opcode.size()) == 0;
}

// A Method is freed only in a stop, and only after one of these has counted up since it last had a frame.
uint32_t freeing_epoch() { return class_groups.marking_number() + redefinitions_so_far(); }

// Where a signal has found a thread outside compiled code. Any of its frames may have been half made, so the
// handler only copies words, and they are believed only as far as the stack bears them out later.
class Interruption {
 public:
  // Null until the thread's first such sample, which has to do without.
  [[gnu::tls_model("initial-exec")]] static inline thread_local Interruption* own = nullptr;

  Interruption() {
    const auto [lowest, size] = own_stack();
    stack_start_ = reinterpret_cast<const uint8_t**>(lowest);
    stack_end_ = reinterpret_cast<const uint8_t**>(lowest + size);
    std::atomic_signal_fence(std::memory_order_release);  // Pairs with the handler on this thread.
    own = this;
  }
  ~Interruption() { own = nullptr; }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  [[gnu::no_sanitize_address]] void note(const JavaThread& thread, const uint8_t** stack_pointer) {
    if (time_ != 0) return;
    address_ = thread.stack.top_frame;
    frame_ = *address_;
    epoch_ = freeing_epoch();
    stack_pointer_ = stack_pointer;
    // The handler of another signal may have been running, on a stack of its own.
    const bool is_on_own_stack = stack_pointer >= stack_start_ && stack_pointer < stack_end_;
    word_count_ = is_on_own_stack ? std::min(stack_end_ - stack_pointer, std::ssize(words_)) : 0;
    for (ptrdiff_t index = 0; index < word_count_; ++index) words_[index] = stack_pointer[index];
    time_ = monotonic_nanoseconds();
  }

  void complete(JavaThread& thread) {
    // Such a thread has been waiting in between.
    constexpr int64_t longest_delay = 1'000'000'000;
    if (time_ != 0 && monotonic_nanoseconds() - time_ < longest_delay) {
      StackTrace trace;
      const bool has_returned = is_returned_from(thread.stack);
      if (has_returned)
        trace.add(frame_.method, 0, frame_.is_native() ? FrameType::native : FrameType::interpreted);
      add_frames_from(has_returned ? frame_.caller : address_, thread, trace);
      commit_sample(execution_sample, thread, time_, trace);
    }
    time_ = 0;
  }

 private:
  // Whether the frame was a method's, whose remains still lie above its caller.
  bool is_returned_from(const ExecutionStack& stack) const {
    return address_ > stack.top_frame && frame_.caller == stack.top_frame && epoch_ == freeing_epoch() &&
           std::memcmp(address_, &frame_, offsetof(Frame, pc)) == 0 && address_->locals == frame_.locals &&
           ((address_->flags | frame_.flags) & Frame::is_compiled) == 0;
  }

  // Null unless the frame was making a call at the time, which may have been one without a site.
  const uint8_t* call_in(const CompiledFrame& frame) const {
    const ptrdiff_t index = frame.return_slot() - stack_pointer_;
    if (index < 0 || index >= word_count_) return nullptr;
    const CompiledMethod& code = frame.code();
    return words_[index] > code.start && words_[index] < code.start + code.size ? words_[index] - 1 : nullptr;
  }

  // The frame's callee may have been compiled too, and have returned since: it polls only once its frame is
  // gone.
  void add_returned_callee(const CompiledFrame& frame, StackTrace& trace) const {
    const ptrdiff_t callee_end = frame.return_slot() - stack_pointer_;
    if (!follows_call_of_method(words_[callee_end])) return;
    bool is_found = false;
    for (ptrdiff_t index = callee_end - 1; index >= 0 && !is_found; --index) {
      if (static_cast<size_t>(words_[index] - code_space.start) >= code_space.size) continue;
      const uint8_t* const call = words_[index] - 1;
      jit::with_valid_code_at(call, [&](const CompiledMethod& code) {
        is_found = index + 1 + code.frame_words == callee_end;
        if (is_found) trace.add(code, code.positions.interrupted_at(call - code.start).position);
      });
    }
  }

  // Leaves out the frames that have been pushed since.
  void add_frames_from(const Frame* youngest, const JavaThread& thread, StackTrace& trace) const {
    constexpr int most_skipped = 64;
    StackWalk walk = StackWalk::of_current_thread(thread);
    for (int skipped = 0; walk && !walk.is_frozen() && skipped < most_skipped; ++skipped, walk.next()) {
      if (walk.interpreted_frame() == youngest) return trace.add(walk);
      if (!walk.is_compiled()) {
        if (walk.interpreted_frame() < youngest) break;
      } else if (const uint8_t* call = call_in(walk.compiled_frame())) {
        if (youngest == address_) add_returned_callee(walk.compiled_frame(), trace);
        const CompiledMethod& code = walk.compiled_frame().code();
        trace.add(code, code.positions.interrupted_at(call - code.start).position);
        while (walk.is_inlined()) walk.next();
        walk.next();
        return trace.add(walk);
      }
    }
    trace.add(StackWalk::of_current_thread(thread));
  }

  // 0 unless the rest is waiting for a poll. Its accesses pair with those of the handler on the same thread.
  std::atomic<int64_t> time_{0};
  const Frame* address_ = nullptr;
  Frame frame_{};
  uint32_t epoch_ = 0;
  // The top of the C++ stack, which has the return address into any compiled frame that is waiting for the
  // VM.
  const uint8_t **stack_pointer_ = nullptr, **stack_start_ = nullptr, **stack_end_ = nullptr;
  std::array<const uint8_t*, 512> words_{};
  ptrdiff_t word_count_ = 0;
};

void pass_to_earlier_handler(int number, siginfo_t* info, void* context) {
  if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) return;
  (earlier_action.sa_flags & SA_SIGINFO) != 0 ? earlier_action.sa_sigaction(number, info, context)
                                              : earlier_action.sa_handler(number);
}

void handle_signal(int number, siginfo_t* info, void* context) {
  if (info->si_code != SI_QUEUE || info->si_value.sival_ptr != &earlier_action)
    return pass_to_earlier_handler(number, info, context);
  JavaThread* const thread = JavaThread::current;
  if (thread == nullptr || fermata_state(thread->carrier.mutator) != FERMATA_STATE_RUNNING ||
      thread->stack.top_frame == nullptr)
    return;
  const int saved_errno = errno;
  const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* program_counter = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
  auto* stack_pointer = reinterpret_cast<const uint8_t**>(registers[REG_RSP]);
  if (const CompiledMethod* code = code_space.method_at(program_counter)) {
    sample_compiled_code(*thread, *code, program_counter, stack_pointer);
  } else {
    if (Interruption::own != nullptr) Interruption::own->note(*thread, stack_pointer);
    fermata_request(thread->carrier.mutator, sample_request);
  }
  errno = saved_errno;
}

// Not on the signal stack, which may be a host's and small. Compiled code leaves a reserve on its own.
void install_handler() {
  struct sigaction action {};
  action.sa_sigaction = handle_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(sampling_signal, &action, &earlier_action);
}

// By the kernel's id, since the thread may have ended. Whichever has that id by now comes to no harm.
void send_signal(pid_t thread) {
  static const pid_t process = getpid();
  siginfo_t info{};
  info.si_signo = sampling_signal;
  info.si_code = SI_QUEUE;
  info.si_pid = process;
  info.si_value.sival_ptr = &earlier_action;
  syscall(SYS_rt_tgsigqueueinfo, process, thread, sampling_signal, &info);
}

class Sampler {
 public:
  explicit Sampler(JavaThread& thread) : thread_(thread) {}

  [[noreturn]] void run() {
    for (;;) {
      const bool takes_java = java_.is_due(), takes_native = native_.is_due();
      if (takes_java || takes_native) survey();
      if (takes_native && !in_native_.empty())
        sample_native_code(in_native_[native_.turn++ % in_native_.size()]);
      const BlockedScope blocked(thread_);
      for (size_t count = takes_java ? std::min(in_java_.size(), most_per_period) : 0; count > 0; --count)
        send_signal(in_java_[java_.turn++ % in_java_.size()]);
      periods_changed.await(std::min(java_.next, native_.next));
    }
  }

 private:
  // Beyond this, the threads take turns. Of those in native code, which mostly wait, one does, as on HotSpot.
  static constexpr size_t most_per_period = 16;

  struct Schedule {
    const EventKind& kind;
    int64_t period = 0, next = no_deadline;
    size_t turn = 0;

    bool is_due() {
      const int64_t wanted = kind.chosen().period;
      const bool has_changed = std::exchange(period, wanted) != wanted;
      if (!has_changed && monotonic_nanoseconds() < next) return false;
      // At multiples of the period, so that the two schedules share their wake-ups.
      constexpr int64_t million = 1'000'000;
      const bool is_on = wanted > 0 && wanted < INT64_MAX / million / 2;
      next = is_on ? (monotonic_nanoseconds() / million / wanted + 1) * wanted * million : no_deadline;
      return !has_changed;
    }
  };

  void survey() {
    in_java_.clear();
    in_native_.clear();
    survey_listed_threads(thread_, [this](const JavaThread& each) {
      // Pairs with the store in bind_current_thread. A thread stays attached for as long as it is listed.
      const fermata_thread_id id = each.carrier.mutator_id.load(std::memory_order_acquire);
      if (id == 0 || !each.listing.is_counted) return;
      const uint32_t state = fermata_state(each.carrier.mutator);
      if (state == FERMATA_STATE_RUNNING) in_java_.push_back(each.carrier.os_id);
      if (state == FERMATA_STATE_NATIVE) in_native_.push_back(id);
    });
  }

  void sample_native_code(fermata_thread_id id) {
    handshake(thread_, "JFRSampleNative", id, [](const JavaThread& target) {
      if (!target.carrier.is_in_native) return;
      StackTrace trace;
      trace.add(StackWalk::of_current_thread(target));
      commit_sample(native_sample, target, monotonic_nanoseconds(), trace);
    });
  }

  JavaThread& thread_;
  Schedule java_{execution_sample}, native_{native_sample};
  std::vector<pid_t> in_java_;
  std::vector<fermata_thread_id> in_native_;
};

bool start_sampler() {
  install_handler();
  return start_internal_thread([] {
    name_current_thread("JFR Sampler");
    if (JavaThread* thread = attach_current_thread(0)) Sampler(*thread).run();
  });
}

}  // namespace

void set_sampling_period(JavaThread& thread, int64_t type_id, int64_t milliseconds) {
  settings.events.at(type_id).period = milliseconds;
  const BlockedScope blocked(thread);
  static std::once_flag has_started;
  if (milliseconds > 0) {
    std::call_once(has_started, [] {
      if (!start_sampler())
        write_log(LogTopic::recorder_warning, "Stacks are not sampled, since no thread could be started");
    });
  }
  periods_changed.grant();
}

void complete_execution_sample(JavaThread& thread) {
  if (Interruption::own != nullptr) return Interruption::own->complete(thread);
  StackTrace trace;
  trace.add(StackWalk::of_current_thread(thread));
  commit_sample(execution_sample, thread, monotonic_nanoseconds(), trace);
  per_thread<Interruption>();
}

}  // namespace fermata::vm::recorder
