// Lets agents sample the objects that the program asks for. What the VM makes for itself is only counted.
#pragma once

#include "threads/events.hpp"

namespace fermata::vm {

// The object is whole. Gives it back, since this may be a safepoint.
inline Ref offer_as_sample(JavaThread& thread, Ref object) {
  if (!samples_allocations.load(std::memory_order_relaxed)) [[likely]]
    return object;
  const Root root(thread, object);
  events.may_sample(thread, root);
  return root;
}

}  // namespace fermata::vm
