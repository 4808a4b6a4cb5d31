// Young and full collections, each of which is one stop, and the bookkeeping that a cycle's stops share.
#pragma once

#include "collector/collection_history.hpp"
#include "collector/collection_roots.hpp"
#include "collector/pending_references.hpp"
#include "collector/unloading_pacer.hpp"

namespace fermata::vm {

// Those whom a collection calls on, or must tell what it has done.
struct CollectionParties {
  CollectionHelpers helpers;
  MemoryPools pools;
  CollectionHistory history{pools};
  PendingReferences pending_references;
  UnloadingPacer unloading_pacer;
};

class Pauses {
 public:
  explicit Pauses(CollectionParties& parties) : parties_(parties) {}

  // Returns what was done, which may be more. Does nothing if another thread does as much before this one has
  // stopped the world. `cause` is a literal.
  std::optional<CollectionKind> collect(JavaThread& thread, CollectionKind kind, const char* cause);

  // During a stop: the next number for the log's "GC(n)".
  int64_t next_collection_number();
  // After a stop that may have cleared references, and if `has_marked`, unloaded classes.
  void report_clearing(JavaThread& thread, RuntimeRoots& roots, bool has_marked);

 private:
  CollectionParties& parties_;
  int64_t collections_begun_ = 0;  // Changes only during stops.
};

}  // namespace fermata::vm
