// Runs a function when a scope ends, so that a callback that unwinds leaves no thread held.
#pragma once

namespace fermata::internal {

template <typename Function>
class ScopeExit {
 public:
  explicit ScopeExit(Function function) : function_(function) {}
  ScopeExit(const ScopeExit&) = delete;
  ~ScopeExit() { function_(); }

 private:
  Function function_;
};

}  // namespace fermata::internal
