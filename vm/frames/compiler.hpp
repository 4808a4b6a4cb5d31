// The compiler, as the layers below it see it. jit/execute/jit.cpp implements this interface.
#pragma once

#include <algorithm>

#include "frames/compiled_code.hpp"

namespace fermata::vm {

// Compiled frames of a continuation, which are to go back on the stack. A stub reads the first three members.
struct ThawedSegment {
  size_t bytes;
  // Writes the frames from `lowest` up, and gives the result of the youngest one's call.
  Slot (*fill)(void* context, Slot* lowest) noexcept;
  void* context;
  bool ends_in_slow_path;  // Then there is no call, and the lowest bytes are the youngest frame's registers.
  bool replaces_frame;     // The oldest frame runs the code of a loop.
};

class Compiler {
 public:
  // The method's countdown has run out. Its frame is the top one.
  virtual void note_hot_method(JavaThread& thread, Method* method) = 0;
  // The top frame is at a loop header, has no operands and guards no caller. That loop's counter has reached
  // `rounds`. Returns code that can replace the frame, if there is any.
  virtual CompiledMethod* note_hot_loop(JavaThread& thread, uint32_t rounds) = 0;

  // The first tier's code has counted enough calls or rounds. Its frame is the top one, at its entry or at a
  // loop header. True if the frame should go back to the interpreter, to enter better code for that loop.
  virtual bool note_hot_code(JavaThread& thread, const CompiledFrame& frame) = 0;

  // Like a MethodEntry, but leaves an exception pending. For a method whose entry is `compiled_entry`.
  virtual Slot call(JavaThread& thread, Method* method, Slot* arguments) = 0;
  // Runs the rest of the top frame in `code`. Null if the frame has ended, with a result or a pending
  // exception. Otherwise the end of the operands of the top frame, in which the interpreter goes on.
  virtual Slot* replace_frame(JavaThread& thread, CompiledMethod& code, Slot& result) = 0;
  // Like `call`, for frames that go on where they were frozen. Any pending exception is their callee's.
  virtual Slot resume(JavaThread& thread, const ThawedSegment& segment) = 0;

  // The code is being left at a site that a new compilation could do without. Reaches no safepoint.
  virtual void note_trap(CompiledMethod& code, const Site& site) = 0;

  // Each returns once no thread can run code that assumed otherwise. The class has no instance yet.
  virtual void note_subclass(JavaThread& thread, std::span<const SubclassFact* const> established) = 0;
  virtual void note_new_target(JavaThread& thread, Ref call_site) = 0;

  // Nothing is compiled until `change` has returned.
  virtual void pause(JavaThread& thread, FunctionRef<void()> change) = 0;
  // Within a pause. Returns once every frame of that code is marked for deoptimization. The test must be
  // quick.
  virtual void discard_code(FunctionRef<bool(const CompiledMethod&)> is_discarded) = 0;

  // During a stop. Code is discarded if `update` clears one of its objects.
  virtual void visit_young_objects(RootVisitor visit) = 0;
  virtual void update_objects(RootVisitor update, bool only_watched) = 0;
  virtual void forget_classes_of(const ClassGroup& dead) = 0;
  // Polls. From then on only the code with such an object is watched, and all that is newer.
  virtual void watch_objects(JavaThread& thread, FunctionRef<bool(const Object*)> is_wanted) = 0;

  MethodEntry compiled_entry = nullptr;

 protected:
  ~Compiler() = default;
};

// Null while there is no compiler.
inline constinit Compiler* compiler = nullptr;

// These two do without a compiler too.
inline void pause_compiler(JavaThread& thread, FunctionRef<void()> change) {
  compiler != nullptr ? compiler->pause(thread, change) : change();
}
inline void discard_code_of(FunctionRef<bool(const Method*)> has_changed) {
  if (compiler == nullptr) return;
  compiler->discard_code(
      [&](const CompiledMethod& code) { return std::ranges::any_of(code.sources, has_changed); });
}

// A statistic, so its accesses are relaxed and have no partners.
inline constinit std::atomic<int64_t> compilation_nanoseconds{0};

}  // namespace fermata::vm
