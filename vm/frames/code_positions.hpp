// Says for every instruction of a compiled method which bytecode it comes from, inlined or not. A profiler
// needs that between the sites, where a signal may find the thread.
//
// The table has about three bytes for each run of instructions from one bytecode. It never changes once the
// code is published.
#pragma once

#include <cstdint>
#include <vector>

namespace fermata::vm {

struct Method;

// A bytecode of the compiled method, or of one that is inlined into it.
struct BytecodePosition {
  static constexpr uint16_t none = UINT16_MAX;
  uint16_t inlining = none;  // An index into CodePositions::inlinings.
  uint16_t bci = 0;

  bool is_known() const { return inlining != none; }
  bool operator==(const BytecodePosition&) const = default;
};

struct Inlining {
  Method* method;
  BytecodePosition call;  // Unknown for the compiled method itself, which comes first.
};

// What lies between the stack pointer and the return address. The sampler finds the callers by it, so it must
// be right after every instruction that moves the stack pointer.
enum class FrameShape : uint8_t { absent, only_pushed_word, whole, with_pushed_word };

class CodePositions {
 public:
  struct Entry {
    uint32_t offset = 0;
    BytecodePosition position{0, 0};
    FrameShape shape = FrameShape::absent;
    bool is_jump_target = false;
  };

  // For the instructions from the entry's offset on, which is no lower than the last one's.
  void add(const Entry& entry);
  void finish();

  // For a thread that was interrupted before the instruction at `offset`. The position is that of the
  // instruction before it where that is known, since a processor takes an interrupt after a slow instruction.
  Entry interrupted_at(uint32_t offset) const;

  std::vector<Inlining> inlinings;

 private:
  std::vector<uint8_t> bytes_;
  Entry pending_;  // It may still turn out to have no instruction.
  uint32_t written_offset_ = 0;
};

}  // namespace fermata::vm
