// A reference that stays valid across safepoints.
#pragma once

#include "references/heap_access.hpp"

namespace fermata::vm {

// Borrows a root, which the collector updates: a Root, an argument of a native frame, or a JNI reference.
class Handle {
 public:
  Handle() = default;  // Null.
  explicit Handle(Object* const* slot) : slot_(slot) {}

  // The slot may be a weak global reference.
  Ref get() const { return slot_ != nullptr ? keep_alive(*slot_) : nullptr; }
  operator Ref() const { return get(); }
  Object* operator->() const {
    assert_heap_is_accessible();
    return keep_alive(*slot_);
  }
  bool is_null() const { return slot_ == nullptr || *slot_ == nullptr; }

 private:
  Object* const* slot_ = nullptr;
};

// Reads the handle after `value` is computed, so computing it may allocate.
inline void set_element(Handle array, int32_t index, Ref value) { store_element(array.get(), index, value); }

}  // namespace fermata::vm
