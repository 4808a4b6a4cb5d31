// Reading and changing the frames of a thread that stands still: interpreted, compiled or frozen.
#pragma once

#include "frames/stack_walk.hpp"
#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

class RemovedObjects;

// A walk whose frames can be changed. Good only within the operation that is given it.
class HeldFrame {
 public:
  HeldFrame(StackWalk walk, JavaThread* owner, RemovedObjects& removed)
      : walk_(std::move(walk)), owner_(owner), removed_(removed) {}

  const StackWalk& walk() const { return walk_; }
  void next() { walk_.next(); }
  // The carrier. Null for a virtual thread that is not mounted.
  JavaThread* owner() const { return owner_; }
  // Also if the VM runs the method without its bytecode.
  bool is_native() const;

  // These two may have the operation start over, once the frame's removed objects have been allocated.
  Slot local(uint32_t slot) const;
  // The latest first, once for each time that the frame has entered it.
  void for_each_monitor(FunctionRef<void(Object*)> visit) const;

  // These two refuse a frame that is native or frozen.
  void set_local(uint32_t slot, Slot value, bool is_reference) const;
  void set_flag(Frame::Flag flag) const;

 private:
  Amendment* find_amendment() const;
  Amendment& amendment() const;
  Slot value_at(Location location) const;
  void require_changeable() const;

  StackWalk walk_;
  JavaThread* owner_;
  RemovedObjects& removed_;
};

// Runs `operation` with the youngest frame, if there is any, while the java.lang.Thread stands still. It is
// under the rules of a handshake, but may refuse, and may add local references to `thread`.
void with_stack(JavaThread& thread, Handle target, FunctionRef<void(HeldFrame&)> operation);
// The same with the frame at that depth.
void with_frame(JavaThread& thread, jthread target, jint depth, FunctionRef<void(HeldFrame&)> operation);

// Refuses a thread that could be running.
void require_suspended(JavaThread& thread, Handle target);

template <typename T>
constexpr Type type_for = std::is_same_v<T, jint>      ? Type::integer
                          : std::is_same_v<T, jlong>   ? Type::long_integer
                          : std::is_same_v<T, jfloat>  ? Type::single_float
                          : std::is_same_v<T, jdouble> ? Type::double_float
                                                       : Type::reference;

// A boolean, byte, char or short is an int there.
Type operand_type_of(std::string_view descriptor);
// Whether the object is null, or of a type with the name that the descriptor gives. Loads no class.
bool fits_descriptor(Ref object, std::string_view descriptor);

}  // namespace fermata::vm::jvmti
