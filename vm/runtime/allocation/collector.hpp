// What allocation and class loading need from the collector, which lies above them. Each may collect.
#pragma once

#include "heap/spaces/allocation_buffer.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

enum class MetadataSpace : uint8_t { metaspace, class_space };

class Collector {
 public:
  // For when Heap::allocate has failed. The object is null if the heap stays full.
  virtual Allocation collect_and_allocate(JavaThread& thread, size_t size, bool pinned) = 0;
  // For a thread that is about to allocate while a marking is behind.
  virtual void assist(JavaThread& thread, size_t size) = 0;
  // For a thread that is about to allocate while the heap needs_upkeep.
  virtual void do_upkeep(JavaThread& thread) = 0;
  // At each allocation, under -XX:CollectEvery.
  virtual void collect_for_stress(JavaThread& thread) = 0;

  // Has classes unloaded in the background, if enough have come since the last time.
  virtual void note_new_class(JavaThread& thread) = 0;
  // Unloads classes now; as the last resort, also those that only soft references keep. Returns the bytes
  // that this left in use.
  virtual size_t unload_classes(JavaThread& thread, MetadataSpace space, bool is_last_resort) = 0;

 protected:
  ~Collector() = default;
};

// Set at start-up.
inline constinit Collector* collector = nullptr;

}  // namespace fermata::vm
