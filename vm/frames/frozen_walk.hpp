// The frames of a continuation that are in the heap, youngest first. It is to those what FrameWalk is to a
// stack.
#pragma once

#include "frames/compiled_code.hpp"
#include "threads/continuation_entry.hpp"

namespace fermata::vm {

// It holds no reference, but finds its chunk anew for each step. So it stays valid across safepoints.
class FrozenWalk {
 public:
  FrozenWalk() = default;
  // The handle must keep its chunk while the walk lasts. It may be null.
  FrozenWalk(Handle chunk, FrozenFrames::Position position);

  explicit operator bool() const { return has_frame_; }
  void next();

  // Null for a frame that is not compiled.
  const CompiledMethod* code() const { return code_; }
  const Site& site() const { return *site_; }
  Slot value_at(Location location) const;
  // The method of one of the site's scopes, as the frame would have it if it were on a stack.
  Method* method_of(const Scope& scope) const;

  // For the others.
  Method* method() const;
  uint32_t bci() const { return bci_; }
  Slot local(size_t index) const;
  void for_each_monitor(FunctionRef<void(Object*)> visit) const;

 private:
  FrozenFrames here() const;
  void describe(const FrozenFrames& frames);

  bool has_frame_ = false;
  Handle first_chunk_;
  size_t chunks_passed_ = 0;
  FrozenFrames::Position position_{};

  const CompiledMethod* code_ = nullptr;
  const Site* site_ = nullptr;
  Method* method_ = nullptr;
  uint32_t bci_ = 0, redefinitions_ = 0;
};

}  // namespace fermata::vm
