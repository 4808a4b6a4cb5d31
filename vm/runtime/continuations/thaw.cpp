// A loop thaws a *batch* of the youngest frames, runs it to its end, and hands its result or exception to the
// next batch. A batch is a few interpreted frames, or a few compiled ones that make one segment. So a yield
// copies only the frames that have run since the last, however deep the stack is.
//
// The next yield jumps past these functions, so they must have nothing to destroy.
#include "runtime/continuations/thaw.hpp"

#include <algorithm>

#include "frames/compiler.hpp"
#include "frames/frozen_stack.hpp"
#include "objects/class_history.hpp"
#include "options/options.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/virtual_waiter.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

using frozen::Reader, frozen::Record;

// The youngest chunk has the frames that ran in the last turn, and those are likely to run again. So they
// come back several at a time, and older ones singly. Now and then all come singly, which leaves those behind
// that have stopped running. That period is a prime, so that threads which take turns all meet it.
constexpr size_t frames_of_recent_batch = 8, turns_per_trial = 61;

struct Batch {
  size_t records = 0, words = 0;
  bool ends_chunk = false;
  const Method* oldest = nullptr;
  bool replaces_frame = false;  // As in ThawedSegment. No older frame can share such a segment.
};

class Thawer {
 public:
  explicit Thawer(JavaThread& thread) : thread_(thread), entry_(*thread.stack.continuation) {
    if (++thread.continuations.turns % turns_per_trial == 0) most_frames_ = 1;
  }

  void run(VirtualWaiter* waiter) {
    if (waiter != nullptr) finish_at_monitor(waiter);
    while (entry_.frozen.chunk != nullptr) {
      const Record youngest = Reader(entry_.frozen).record();
      youngest.is_compiled() ? run_compiled(youngest) : run_interpreted();
    }
  }

 private:
  [[gnu::noinline]] void finish_at_monitor(VirtualWaiter* waiter) {
    Reader reader(entry_.frozen);
    const Record::Kind kind = reader.record().kind;
    const bool was_notified = waiter->was_notified();
    if (kind == Record::interpreted) entered_ = *waiter->object_slot();
    waiter->record_wait(thread_);
    delete waiter;
    store_element(frozen::chunk_fields::references.get(entry_.frozen.chunk), 0, nullptr);
    result_slots_ = 0;
    if (kind != Record::native) return;
    // Object.wait gets its frame back, for the trace of the exception.
    Slot* const locals = thread_.stack.top();
    thread_.stack.top_frame = place_uncompiled(reader, locals, true);
    thread_.stack.top_frame->caller = entry_.frame;
    go_past(reader);
    try {
      // As in wait_on_monitor. Mounting has copied the thread's interrupt to its carrier.
      if (!was_notified && take_interrupt(thread_)) throw_new(thread_, errors::interrupted);
    } catch (const JavaException&) {  // NOLINT(bugprone-empty-catch): it is pending now.
    }
    thread_.stack.top_frame = entry_.frame;
  }

  [[gnu::always_inline]] Batch measure() const {
    Reader reader(entry_.frozen);
    const bool is_compiled = reader.record().is_compiled();
    Batch batch;
    for (size_t frames = 0; reader && !batch.replaces_frame; reader.skip(), ++batch.records) {
      const Record record = reader.record();
      if (record.kind == Record::monitor) continue;
      if (record.is_compiled() != is_compiled || frames++ == most_frames_ || batch.words > most_thawed_words)
        break;
      batch.words += record.stack_words();
      batch.oldest = is_compiled ? record.code().method : reader.frame().method;
      batch.replaces_frame = is_compiled && record.code().entry_bci != CompiledMethod::whole_method;
    }
    batch.ends_chunk = !reader;
    return batch;
  }

  [[gnu::always_inline]] void go_past(const Reader& reader) {
    if (reader) {
      entry_.frozen.position = reader.position();
    } else {
      entry_.frozen = frozen::frames_below(entry_.frozen.chunk);
      most_frames_ = 1;
    }
  }

  // The caller links the frame to its own.
  static Frame* place_uncompiled(Reader& reader, Slot* locals, bool forgets) {
    auto* const frame = reinterpret_cast<Frame*>(locals + reader.record().offset);
    reader.take(locals, forgets);
    *frame = {nullptr, method_as_of(frame->method, reader.summary().redefinitions), frame->pc, locals,
              frame->flags & Frame::reports_exit};
    return frame;
  }

  [[gnu::noinline]] void run_interpreted() {
    const Batch batch = measure();
    Reader reader(entry_.frozen);
    Slot* const top = thread_.stack.top() + batch.words;
    std::vector<HeldMonitor>& held = thread_.stack.held_monitors;
    const auto older_monitors = std::ssize(held);
    Frame* frame = nullptr;
    const auto note_monitor = [&](Object* object) {
      held.push_back({object, frame});
      frame->flags |= Frame::holds_monitors;
    };
    Slot* locals = top;
    for (size_t left = batch.records; left > 0; --left) {
      if (reader.record().kind == Record::monitor) {
        Slot object{};
        reader.take(&object, !batch.ends_chunk);
        note_monitor(object.as<Object*>());
        --entry_.frozen_locks;
      } else {
        locals -= reader.record().size;
        Frame* const callee = std::exchange(frame, place_uncompiled(reader, locals, !batch.ends_chunk));
        (callee != nullptr ? callee->caller : thread_.stack.top_frame) = frame;
        if (entered_ != nullptr) note_monitor(std::exchange(entered_, nullptr));
      }
    }
    frame->caller = entry_.frame;
    frame->flags |= Frame::returns_to_cpp;
    std::reverse(held.begin() + older_monitors, held.end());
    go_past(reader);

    if (result_slots_ != 0) *top = result_;
    const int result_slots = std::exchange(result_slots_, batch.oldest->result_slots);
    result_ = execution_hooks.resume_after_instruction(thread_, top + result_slots);
  }

  void run_compiled(Record youngest) {
    batch_ = measure();
    result_slots_ = batch_.oldest->result_slots;
    result_ = compiler->resume(thread_, {.bytes = batch_.words * sizeof(Slot),
                                         .fill = fill_segment,
                                         .context = this,
                                         .ends_in_slow_path = youngest.kind == Record::locking,
                                         .replaces_frame = batch_.replaces_frame});
  }

  static Slot fill_segment(void* context, Slot* lowest) noexcept {
    auto& self = *static_cast<Thawer*>(context);
    self.place_compiled(lowest);
    return self.result_;
  }

  void place_compiled(Slot* next) {
    Reader reader(entry_.frozen);
    for (size_t count = 0; count < batch_.records; ++count) {
      const Record record = reader.record();
      const bool has_registers = record.kind == Record::locking;
      const Segment placed{
          reinterpret_cast<const uint8_t**>(next + (has_registers ? Segment::saved_words : 0)),
          has_registers ? next : nullptr, nullptr};
      next += record.stack_words();
      reader.take(next - record.size, !batch_.ends_chunk);
      *placed.youngest = record.return_address();
      if (count == 0) {
        Segment& segment = segment_of(thread_.stack.top_frame);
        segment.youngest = placed.youngest;
        segment.registers = placed.registers;
      }
      const CompiledMethod& code = record.code();
      if (options.preserves_frame_pointer) [[unlikely]]
        link_frame(next, count + 1 < batch_.records ? &reader : nullptr);
      if (entry_.frozen_locks != 0 && code.takes_locks)
        entry_.frozen_locks -= CompiledFrame(placed).lock_count();
      // Relaxed: if the handshake that follows an invalidation is still to come, it finds the frame.
      if (record.is_marked_for_deoptimization || code.is_invalid.load(std::memory_order_relaxed) ||
          thread_.stack.must_interpret) [[unlikely]]
        mark_for_deoptimization(CompiledFrame(placed), reader.summary().redefinitions);
    }
    go_past(reader);
  }

  // A frame's last word is its caller's frame pointer. That of the stub which has entered the segment points
  // just past the return address.
  static void link_frame(Slot* end, const Reader* caller) {
    end[-1].bits =
        reinterpret_cast<uintptr_t>(caller != nullptr ? end + caller->record().stack_words() - 1 : end + 1);
  }

  // A redefinition invalidates the code, but has pointed only the scopes of thawed frames to the old methods.
  static void mark_for_deoptimization(const CompiledFrame& frame, uint32_t redefinitions) {
    frame.mark_for_deoptimization();
    for (int32_t index = frame.site().scope; index >= 0; index = frame.code().scopes[index].caller) {
      Method*& method = frame.code().scopes[index].method;
      // Threads that race here store the same.
      if (Method* old = method_as_of(method, redefinitions); old != method) method = old;
    }
  }

  JavaThread& thread_;
  ContinuationEntry& entry_;
  size_t most_frames_ = frames_of_recent_batch;
  // What the next batch gets. No safepoint comes in between. At first it is the 0 that doYield returns.
  Slot result_{};
  int result_slots_ = 1;
  Object* entered_ = nullptr;  // The monitor that an interpreted frame has unmounted for.
  Batch batch_;                // For fill_segment.
};

}  // namespace

void thaw_and_run(JavaThread& thread, VirtualWaiter* waiter) { Thawer(thread).run(waiter); }

}  // namespace fermata::vm
