// The weak, final and phantom references that a young collection meets. It leaves soft ones to the marker.
#pragma once

#include <array>
#include <vector>

#include "objects/object_slots.hpp"

namespace fermata::vm {

// It writes only to the copies of young references, so it leaves no trace if the collection is rolled back.
class YoungReferences {
 public:
  // What the collection answers about referents.
  class Tracer {
   public:
    // True for null. If the object has been reached, also brings the slot up to date.
    virtual bool is_reached(HeapSlot* slot) = 0;
    // Reaches the object and everything behind it.
    virtual void trace_from(HeapSlot* slot) = 0;

   protected:
    ~Tracer() = default;
  };

  // Takes the reference for later. If false, the collection treats its referent as strongly reachable.
  bool discover(Object* reference);
  // Takes over what another thread of the same collection has discovered.
  void adopt(YoungReferences& other);
  // Once all that is strongly reachable has been traced. Returns `pending` with the references to notify.
  [[nodiscard]] Object* process(Tracer& tracer, Object* pending);
  void forget();

 private:
  std::vector<Object*>& listed(Strength strength) { return by_strength_[static_cast<size_t>(strength)]; }
  std::vector<Object*> take_unreached(Strength strength, Tracer& tracer);

  std::array<std::vector<Object*>, static_cast<size_t>(Strength::phantom) + 1> by_strength_;
};

}  // namespace fermata::vm
