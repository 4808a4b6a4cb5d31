// The numbers by which C code knows methods. Unlike an address, one stays safe to ask about after its method
// has been freed, and never comes to mean another method.
//
// Numbers are given up only during stops, so what a lookup finds lasts until the caller's next safepoint.
#pragma once

#include <atomic>
#include <cstdint>

namespace fermata::vm {

struct Method;

// A method's hold on its number, which it gives up when it is unloaded or freed.
class MethodId {
 public:
  MethodId() = default;
  ~MethodId() { give_up(); }
  MethodId(const MethodId&) = delete;
  MethodId& operator=(const MethodId&) = delete;

  // Made on first use, and never 0. Reaches no safepoint.
  static uint64_t of(Method& method);
  // For any number at all. Null unless a method has it.
  static Method* find(uint64_t number);
  // During a stop, for a method that no thread can reach.
  void give_up();

 private:
  std::atomic<uint64_t> number_{0};
};

}  // namespace fermata::vm
