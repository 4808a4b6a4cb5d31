// The layout of Java objects, and how C++ code refers to them.
//
//   0 class id | 4 lock word | 8 fields, or array length | 16 elements
//
// The first two are the header. Objects are 8-aligned, and the references in them are HeapSlots. Elements
// start where they do on HotSpot, since programs count on their alignment in atomic views of a byte[].
#pragma once

#include <cstdint>
#include <type_traits>

#include "objects/heap_slot.hpp"
#include "support/invariants.hpp"

namespace fermata::vm {

struct Class;
struct Object;

// Classes lie in one reservation, so that 32 bits name one.
extern char* class_space_base;
inline Class* class_from_id(uint32_t id) { return reinterpret_cast<Class*>(class_space_base + id); }

// A raw reference, valid until the thread's next possible safepoint; debug builds check each use. To keep
// an object longer, put it in a Root. A function that takes a JavaThread may reach a safepoint.
class Ref {
 public:
  Ref(Object* object = nullptr) : object_(object) {}
  Object* get() const {
#ifndef NDEBUG
    if (object_ != nullptr) assert_heap_is_accessible();
    if (object_ != nullptr && made_at_ != checked::possible_safepoints) {
      fatal("a raw reference was held across a possible safepoint");
    }
#endif
    return object_;
  }
  operator Object*() const { return get(); }
  Object* operator->() const { return get(); }

 private:
  Object* object_;
#ifndef NDEBUG
  uint64_t made_at_ = checked::possible_safepoints;
#endif
};

// A type as which an object's memory may be read without the barrier.
template <typename T, typename Bare = std::remove_cv_t<std::remove_pointer_t<T>>>
concept NotAReference =
    !std::is_same_v<Bare, Object> && !std::is_same_v<Bare, Ref> && !std::is_same_v<Bare, HeapSlot> &&
    !std::is_same_v<Bare, CompressedReference> && !std::is_same_v<Bare, WideReference>;

struct Object {
  static constexpr size_t alignment = 8;
  static constexpr uint32_t fields_offset = 8, elements_offset = 16;
  // No class id has this bit. The collector sets it in a header that it has replaced with an address.
  static constexpr uint32_t forwarded_tag = 1;

  uint32_t class_id;
  uint32_t lock_word;  // See objects/lock_word.hpp.
  int32_t length;      // Arrays only.

  Class* klass() const { return class_from_id(class_id); }

  template <NotAReference T>
  T* address(size_t offset) {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(this) + offset);
  }
  template <NotAReference T>
  T* elements() {
    return address<T>(elements_offset);
  }

  // For the barrier, which the rest of the VM reaches through references/heap_access.hpp.
  HeapSlot* slot_at(size_t offset) { return reinterpret_cast<HeapSlot*>(address<char>(offset)); }
  HeapSlot* element_slot(size_t index) { return slot_after(slot_at(elements_offset), index); }

  // While a collection moves an object, the original's header leads to the copy.
  uint64_t& header() { return *address<uint64_t>(0); }
  bool is_forwarded() const { return (class_id & forwarded_tag) != 0; }
  Object* forwardee() { return reinterpret_cast<Object*>(header() - forwarded_tag); }
  void forward_to(Object* copy) { header() = reinterpret_cast<uintptr_t>(copy) + forwarded_tag; }
};

static_assert(Object::alignment == 1 << compression_shift);

// Is given roots, which it may change. A root is a reference outside the heap, and holds a plain address.
using RootVisitor = FunctionRef<void(Object**)>;

}  // namespace fermata::vm
