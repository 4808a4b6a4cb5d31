// References that stay valid across safepoints, and typed access to fields of the JDK's classes.
#pragma once

#include "heap/barrier.hpp"
#include "runtime/java_thread.hpp"

namespace fermata::vm {

// Borrows a slot that the collector updates: a Root, an argument of a native frame, or a JNI reference.
class Handle {
 public:
  Handle() = default;  // Null.
  explicit Handle(Object* const* slot) : slot_(slot) {}

  // The slot may be a weak global reference.
  Ref get() const { return slot_ != nullptr ? keep_alive(*slot_) : nullptr; }
  operator Ref() const { return get(); }
  Object* operator->() const { return keep_alive(*slot_); }
  bool is_null() const { return slot_ == nullptr || *slot_ == nullptr; }

 private:
  Object* const* slot_ = nullptr;
};

// Keeps one object alive. Only ever a local variable, because roots are unlinked in reverse order.
class Root : public Handle {
 public:
  explicit Root(JavaThread& thread, Ref object = nullptr)
      : Handle(&object_), object_(object), list_(thread.roots), next_(thread.roots) {
    list_ = this;
  }
  ~Root() {
    FERMATA_VM_ASSERT(list_ == this);
    list_ = next_;
  }
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;

  void set(Ref object) { object_ = object; }
  Object** slot() { return &object_; }
  Root* next() const { return next_; }

 private:
  Object* object_;
  Root*& list_;
  Root* next_;
};

// Local references that are dropped at the end of a C++ scope.
class LocalScope {
 public:
  [[nodiscard]] explicit LocalScope(JavaThread& thread)
      : references_(thread.local_references), depth_(references_.scope_depth()) {
    references_.open_scope();
  }
  ~LocalScope() { references_.close_scopes(depth_); }
  LocalScope(const LocalScope&) = delete;
  LocalScope& operator=(const LocalScope&) = delete;

 private:
  LocalReferences& references_;
  size_t depth_;
};

// An instance field of a JDK class. T is Ref, a Java primitive, or a pointer in a field that the VM adds.
// Declare one where it is used: constinit KnownField<Ref> name{"java/lang/Thread", "name"};
template <typename T>
class KnownField : public FieldOffset {
 public:
  using FieldOffset::FieldOffset;

  T get(Ref object) const {
    if constexpr (std::is_same_v<T, Ref>) {
      return load_reference(object->address<Object*>(in(object)));
    } else {
      return *object->address<T>(in(object));
    }
  }
  void set(Ref object, T value) const {
    if constexpr (std::is_same_v<T, Ref>) {
      store_reference(object->address<Object*>(in(object)), value);
    } else {
      *object->address<T>(in(object)) = value;
    }
  }
  // Reads the handle after `value` is computed, so computing it may allocate.
  void set(Handle object, T value) const { set(object.get(), value); }

  // For a volatile primitive field.
  std::atomic_ref<T> atomic(Ref object) const { return std::atomic_ref<T>(*object->address<T>(in(object))); }
};

// Reads the handle after `value` is computed, so computing it may allocate.
inline void set_element(Handle array, int32_t index, Ref value) { store_element(array.get(), index, value); }

}  // namespace fermata::vm
