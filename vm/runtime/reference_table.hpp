// Slots at fixed addresses that the collector updates: JNI's local, global and weak references.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "objects/object.hpp"

namespace fermata::vm {

// One thread's local references, as a stack of scopes.
class LocalReferences {
 public:
  // Null for null.
  Object** add(Object* object);
  // Clears the slot. It may be an argument of a native frame, which is not the table's to reuse.
  void remove(Object** slot);
  bool contains(Object* const* slot) const;

  size_t scope_depth() const { return scope_starts_.size(); }
  void open_scope() {
    scope_starts_.push_back(slots_.size());
    vacant_.clear();
  }
  // Closes scopes until `depth` remain.
  void close_scopes(size_t depth);

  void visit(SlotVisitor visit);
  void clear();

 private:
  std::deque<Object*> slots_;
  std::vector<size_t> scope_starts_;
  std::vector<Object**> vacant_;  // All in the innermost scope.
};

// Use only in the running state.
class GlobalReferences {
 public:
  // Null for null.
  Object** add(Object* object);
  void remove(Object** slot);
  bool contains(Object* const* slot);
  // During a stop. Skips null slots.
  void visit(SlotVisitor visit);

 private:
  std::mutex lock_;
  std::deque<Object*> slots_;
  std::vector<Object**> vacant_;
};

extern GlobalReferences& strong_global_references;
extern GlobalReferences& weak_global_references;  // The collector sets a slot to null when its object dies.

}  // namespace fermata::vm
