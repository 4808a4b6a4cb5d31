// The values of a compiled frame that is being deoptimized, with its removed objects made real.
#pragma once

#include "frames/compiled_code.hpp"
#include "threads/handles.hpp"

namespace fermata::vm::jit {

// Innermost first.
template <typename Visit>
void for_each_scope(const CompiledFrame& frame, Visit visit) {
  const Location* values = frame.first_value();
  for (int32_t index = frame.site().scope; index >= 0;) {
    const Scope& scope = frame.code().scopes[index];
    visit(scope, std::span(values, scope.value_count()));
    values += scope.value_count();
    index = scope.caller;
  }
}

// The two steps that make a removed object real. `number` is what a box holds.
Object* allocate_removed_object(JavaThread& thread, const RemovedObject& removed, Slot number);
void fill_removed_object(Object* object, const RemovedObject& removed, const Location* parts,
                         FunctionRef<Slot(Location)> value_at);

class FrameValues {
 public:
  // The frame is the thread's youngest, and is still walked by any collection that comes meanwhile.
  FrameValues(JavaThread& thread, const CompiledFrame& frame)
      : thread_(thread), frame_(frame), scope_(thread) {}

  // Allocates, fills and locks them. A safepoint if there are any. False, with an OutOfMemoryError in place
  // of any pending exception, if the heap has no room.
  [[nodiscard]] bool rebuild_removed_objects();

  Slot at(Location location) const;

 private:
  void make_removed_objects();
  void lock_removed_objects() const;

  JavaThread& thread_;
  const CompiledFrame& frame_;
  LocalScope scope_;
  std::vector<Object**> objects_;  // By their numbers in the compiled method.
};

}  // namespace fermata::vm::jit
