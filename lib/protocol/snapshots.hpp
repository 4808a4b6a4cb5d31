// Keeps the references of a thread that goes outside and then returns from the frame that did so.
//
// An older frame's register may have been spilled into that frame, and the return puts it back where no
// collector can see it. So going outside copies the registers and the newest part of the stack, which
// covers a wrapper of modest size.
//
// Foreign code that calls back goes outside again from any depth, and then returns through all of it. So
// the snapshot that the outer call took is kept beneath the new one until that call has surely ended.
// Keeping one for too long only keeps garbage.
#pragma once

#include <span>

#include "platform/context.hpp"
#include "platform/stack.hpp"

namespace fermata::internal {

// Those of one stack. Only the thread that runs on it changes them, and only while it is inside.
class Snapshots {
 public:
  // The count that stands for a snapshot for which there was no memory.
  static constexpr uint32_t lost = UINT32_MAX;

  Snapshots() : end_(&first_ + 1) {}
  Snapshots(const Snapshots&) = delete;
  ~Snapshots();

  // Gives how many the thread's roots now include. With `is_checked`, has_lost_frame() will work.
  uint32_t take(const CalleeSaved& saved, const Stack& stack, bool is_checked);
  // The thread has come back inside, by a call with this stack pointer.
  void note_return(const void* stack_pointer);
  void clear() { count_ = 0; }

  // The oldest `count` as one array, which begins with the registers of the newest of them.
  std::span<uintptr_t> words(uint32_t count) const;
  // Has the thread returned from more than its only snapshot covers?
  bool has_lost_frame(uint32_t count) const { return count == 1 && first_uncovered_.has_changed(); }

 private:
  // Without padding, since a collector reads every word.
  struct Snapshot {
    static constexpr size_t line_words = alignof(StackWindow) / sizeof(uintptr_t);

    uintptr_t registers[((callee_saved_count + 1) | (line_words - 1)) - 1];
    uintptr_t stack_pointer;
    uintptr_t stands_in;  // Not zero if it replaced one whose call may not have ended.
    StackWindow window;
  };

  // They grow downwards, as the stack does. The oldest is number 1.
  Snapshot& numbered(uint32_t number) const { return *(end_ - number); }
  bool grow();
  void unmap();

  Snapshot* end_;
  uint32_t count_ = 0;
  uint32_t capacity_ = 1;
  ReturnSlot first_uncovered_;
  Snapshot first_;
};

}  // namespace fermata::internal
