// Runs a function when a scope ends, whether by a return, an exception or longjmp, so that a callback
// that unwinds leaves no thread held.
//
// Invariant: whatever must be undone after a callback is undone by one of these, never by a plain destructor.
#pragma once

#include "platform/jump_hook.hpp"

namespace fermata::internal {

struct Unarmed {};

template <typename Function>
class ScopeExit {
 public:
  explicit ScopeExit(Function function) : function_(function) { arm(); }
  ScopeExit(Function function, Unarmed) : function_(function) {}
  ScopeExit(const ScopeExit&) = delete;
  // The function may run callbacks, and those may throw.
  ~ScopeExit() noexcept(false) { run(); }

  void arm() {
    hook_.set([](void* self) { static_cast<const ScopeExit*>(self)->run(); }, this);
  }
  // For a function that is only for unwinding.
  void dismiss() { hook_.clear(); }

 private:
  void run() const {
    if (hook_.clear()) function_();
  }

  Function function_;
  mutable JumpHook hook_;
};

// As the last member of a class, ScopeExit<EndOf<Class>> takes the place of its destructor.
template <typename Scope>
struct EndOf {
  void operator()() const { scope->end(); }

  Scope* scope;
};

}  // namespace fermata::internal
