// Makes constants of the VM's threads, classes and stacks, and gives their ids.
//
// All are for the running state or a stop, without metadata_lock. None reaches a safepoint.
#pragma once

#include "frames/stack_walk.hpp"

namespace fermata::vm::recorder {

// Both give 0 for null. The first takes a java.lang.Thread.
uint64_t describe_thread(Ref object);
uint64_t describe_class(Class* klass);
// Thread.currentThread of the record, or the VM's own thread if it has none.
uint64_t describe_running_thread(const JavaThread& thread);
// A thread that others have described before it ran lacks the kernel's id.
void describe_new_thread(const JavaThread& thread);

// The same for every class of this name and loader, also after unloading. It makes no constant.
uint64_t identity_of(const Class& klass);

enum class FrameType : uint8_t { interpreted, compiled, inlined, native };

// Gathers frames, youngest first, up to the depth that the settings allow.
class StackTrace {
 public:
  StackTrace();

  void add(Method* method, uint32_t bci, FrameType type);
  // The frames that a bytecode of compiled code stands for.
  void add(const CompiledMethod& code, BytecodePosition position);
  // The rest of the walk.
  void add(StackWalk walk);

  // 0 if there is no frame.
  uint64_t describe() const;

 private:
  // Its bytes identify it, so it has no padding.
  struct Entry {
    uint64_t method_id;
    Method* method;
    uint16_t bci, type;
    uint32_t definition;  // Line numbers change when an agent redefines the class.
  };

  std::vector<Entry> entries_;
  size_t depth_limit_;
  bool is_truncated_ = false;
};

// Of Thread.currentThread, for a thread that is the caller or stands still.
uint64_t describe_stack(const JavaThread& thread);

}  // namespace fermata::vm::recorder
