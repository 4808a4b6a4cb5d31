// The handles that a thread's C++ code makes for itself.
#pragma once

#include "references/known_field.hpp"
#include "threads/states.hpp"

namespace fermata::vm {

// Keeps one object alive. Only ever a local variable, because roots are unlinked in reverse order.
class Root : public Handle {
 public:
  explicit Root(JavaThread& thread, Ref object = nullptr)
      : Handle(&object_), object_(object), list_(thread.handles.roots), next_(thread.handles.roots) {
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
      : references_(thread.handles.locals), depth_(references_.scope_depth()) {
    references_.open_scope();
  }
  ~LocalScope() { references_.close_scopes(depth_); }
  LocalScope(const LocalScope&) = delete;
  LocalScope& operator=(const LocalScope&) = delete;

 private:
  LocalReferences& references_;
  size_t depth_;
};

}  // namespace fermata::vm
