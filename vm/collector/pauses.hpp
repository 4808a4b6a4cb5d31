// Young and full collections, each of which is one stop, and the bookkeeping that a cycle's stops share.
#pragma once

#include "collector/allocation_waits.hpp"
#include "collector/collection_history.hpp"
#include "collector/collection_roots.hpp"
#include "collector/malloc_trimmer.hpp"
#include "collector/pending_references.hpp"
#include "collector/sole_request.hpp"
#include "collector/unloading_pacer.hpp"

namespace fermata::vm {

// Those whom a collection calls on, or must tell what it has done.
struct CollectionParties {
  CollectionHelpers helpers;
  MemoryPools pools;
  CollectionHistory history{pools};
  PendingReferences pending_references;
  UnloadingPacer unloading_pacer;
  MallocTrimmer malloc_trimmer;
  AllocationWaits waits;
};

class Pauses {
 public:
  explicit Pauses(CollectionParties& parties) : parties_(parties) {}

  // False if another thread does as much before this one has stopped the world. `cause` is a literal.
  bool collect(JavaThread& thread, CollectionKind kind, const char* cause);
  // The part of that within the stop. Returns the line for the log, if there is a log.
  std::string collect_during_stop(CollectionKind kind, const char* cause, RuntimeRoots& roots);

  // During a stop: lets soft references tell the time of their uses from now on.
  void set_soft_clock();
  // During a stop: the next number for the log's "GC(n)".
  int64_t next_collection_number();
  // After a stop that may have cleared references, and if `has_marked`, unloaded classes.
  void report_clearing(JavaThread& thread, RuntimeRoots& roots, bool has_marked);

 private:
  CollectionParties& parties_;
  SoleRequest young_request_;
  // These change only during stops.
  int64_t collections_begun_ = 0;
  int64_t* soft_clock_ = nullptr;  // The static field, once its class has been loaded.
};

}  // namespace fermata::vm
