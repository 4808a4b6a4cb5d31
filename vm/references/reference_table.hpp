// Slots at fixed addresses that the collector updates: JNI's local, global and weak references.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "objects/object.hpp"

namespace fermata::vm {

// Lies in blocks that double in size, so that no slot moves and a slot's index is quick to find.
class SlotStack {
 public:
  size_t size() const { return size_; }
  Object** push(Object* object);
  void shrink(size_t size);
  std::optional<size_t> index_of(Object* const* slot) const;
  // Skips null slots.
  void visit(RootVisitor visit);
  Object** slot_at(size_t index);

 private:
  std::vector<std::unique_ptr<Object*[]>> blocks_;
  size_t size_ = 0;
};

// One thread's local references, as a stack of scopes.
class LocalReferences {
 public:
  // Null for null.
  Object** add(Object* object);
  // Clears the slot. It may be an argument of a native frame, which is not the table's to reuse.
  void remove(Object** slot);
  bool contains(Object* const* slot) const;

  // Most native methods make no reference, so a scope is only counted until one is added.
  size_t scope_depth() const { return depth_; }
  void open_scope() { ++depth_; }
  // Closes scopes until `depth` remain.
  void close_scopes(size_t depth) {
    if (depth < depth_) depth_ = depth;
    if (depth < used_depth_) drop_scopes(depth);
  }

  void visit(RootVisitor visit);
  void clear();

 private:
  struct Scope {
    size_t first_slot = 0;
    std::vector<Object**> vacant;
  };

  void drop_scopes(size_t depth);

  size_t depth_ = 0, used_depth_ = 0;  // The second is that of the last of scopes_.
  SlotStack slots_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);  // The first is never closed.
};

// Use only in the running state.
class GlobalReferences {
 public:
  explicit GlobalReferences(bool is_weak) : is_weak_(is_weak) {}

  // Null for null.
  Object** add(Object* object);
  // Puts the object into a weak slot, if that is still empty since its last object died.
  void refill(Object** slot, Object* object);
  void remove(Object** slot);
  bool contains(Object* const* slot);
  // These two are for a stop, and skip null slots. The second may skip those with an old object.
  void visit(RootVisitor visit);
  void visit_young(RootVisitor visit);
  // Visits a few slots, from `index` on, and advances that. False if none was left. It skips null slots.
  bool visit_some(size_t& index, RootVisitor visit);

 private:
  void note_filled(Object** slot);

  const bool is_weak_;
  Mutex<LockRank::global_references> lock_;
  SlotStack slots_;
  std::vector<Object**> vacant_;
  std::vector<Object**> young_;  // Each slot with a young object, and some that have had one.
};

extern GlobalReferences& strong_global_references;
extern GlobalReferences& weak_global_references;  // The collector sets a slot to null when its object dies.

}  // namespace fermata::vm
