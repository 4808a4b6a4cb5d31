// Soft, weak, final and phantom references, for both collectors.
#pragma once

#include <array>
#include <vector>

#include "heap/barrier/barrier.hpp"

namespace fermata::vm {

class ReferenceProcessor {
 public:
  // What a collector answers about referents.
  class Tracer {
   public:
    // True for null. If the object has been reached, also brings the slot up to date.
    virtual bool is_reached(HeapSlot* slot) = 0;
    // Reaches the object and everything behind it.
    virtual void trace_from(HeapSlot* slot) = 0;

   protected:
    ~Tracer() = default;
  };

  explicit ReferenceProcessor(bool clear_soft_references) : clear_soft_references_(clear_soft_references) {}

  // Takes the reference for later. If false, the collector treats its referent as strongly reachable.
  bool discover(Object* reference);
  // Takes over what another thread of the same collection has discovered.
  void adopt(ReferenceProcessor& other);
  // Drops those of so many references whose referents have been reached, which spares `process` the look.
  // False if none was left to look at.
  bool sort_some(Tracer& tracer, size_t count);
  // During a stop, once all that is strongly reachable has been traced. Adds the references to notify to
  // `pending`.
  void process(Tracer& tracer, const Barrier& barrier, Object*& pending);

 private:
  std::vector<Object*> take_unreached(Strength strength, Tracer& tracer);

  bool clear_soft_references_;
  std::vector<Object*> unsorted_;
  std::array<std::vector<Object*>, static_cast<size_t>(Strength::phantom) + 1> discovered_;  // By strength.
};

}  // namespace fermata::vm
