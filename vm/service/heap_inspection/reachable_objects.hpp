// Finds objects by following references from the roots. Unlike a walk of the heap's spaces, that never meets
// a dead object, which a concurrent collector could not allow to come back to life.
//
// It may run in a ProcessCopy, and keeps to the rules of one.
#pragma once

#include <memory_resource>
#include <unordered_set>

#include "heap/spaces/pages.hpp"
#include "objects/loader.hpp"
#include "service/heap_inspection/heap_snapshot.hpp"
#include "service/heap_inspection/object_set.hpp"

namespace fermata::vm::service {

class ReachableObjects {
 public:
  using Visit = FunctionRef<void(Object*)>;

  // Visits each object that threads, global references or static fields reach, once. Referents count.
  ReachableObjects(const HeapSnapshot& snapshot, Visit visit);

  // The same objects again, by address. In a copy of the heap, `visit` may read only the object that it is
  // given, and none can be read afterwards: each page that the copy drops is one that the program can change
  // without needing more memory.
  void consume(Visit visit) const;

 private:
  void reach(Object* object);
  void reach_roots(const HeapSnapshot& snapshot);
  void reach_group(const ClassGroup* group);
  void reach_from(Object* object);

  const bool is_copy_;
  ObjectSet reached_;
  std::pmr::unordered_set<const ClassGroup*> seen_groups_;
  std::pmr::vector<Object*> pending_;
};

}  // namespace fermata::vm::service
