// Makes both a leaf and a routine of one function, which has the method's parameters as C++ parameters.
//
// Before those, the function takes one of these:
//
//   JavaThread*   Null in the leaf, which must decline work that needs a poll or the blocked state.
//   JavaThread&   The function gives a new object from the thread's buffer, and reaches no safepoint.
#pragma once

#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {

// Runs `work`, which touches at least `bytes` of both primitive arrays and gives an Answer, without holding
// up a stop. An array that is longer than a chunk never moves.
template <typename Work>
Answer in_bulk(JavaThread* thread, size_t bytes, Object* one, Object* other, Work work) {
  if (bytes <= bulk_chunk_size) [[likely]]
    return work();
  if (thread == nullptr) return declined;
  const Root first(*thread, one), second(*thread, other);
  const BlockedScope blocked(*thread);
  return work();
}

template <auto function>
struct LeafAdapter;

template <typename Thread, typename... Parameters, Answer (*function)(Thread, Parameters...)>
struct LeafAdapter<function> {
  static constexpr bool allocates = std::is_reference_v<Thread>;

  static Answer routine(JavaThread& thread, const Slot* arguments) {
    // Braces evaluate in order.
    const std::tuple<Parameters...> values{
        std::exchange(arguments, arguments + slots_of<Parameters>)->template as<Parameters>()...};
    if constexpr (allocates) {
      return std::apply([&](Parameters... each) { return function(thread, each...); }, values);
    } else {
      return std::apply([&](Parameters... each) { return function(&thread, each...); }, values);
    }
  }

  // Flattened, so that all which depends on the thread folds away.
  [[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] static int64_t leaf(Parameters... arguments) noexcept {
    const Answer given = function(nullptr, arguments...);
    return given.is_given ? static_cast<int64_t>(given.result.bits) : -1;
  }

  [[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] static Object* allocating_leaf(
      JavaThread& thread, Parameters... arguments) noexcept {
    const Answer given = function(thread, arguments...);
    return given.is_given ? given.result.as<Object*>() : nullptr;
  }

  static intptr_t address() {
    if constexpr (allocates) {
      return reinterpret_cast<intptr_t>(allocating_leaf);
    } else {
      return reinterpret_cast<intptr_t>(leaf);
    }
  }
};

// See Leaf::written.
constexpr std::optional<Type> writes_anything;

template <auto function>
constexpr Implementation with_leaf(std::optional<Type> written = Type::nothing) {
  using Adapter = LeafAdapter<function>;
  return {Adapter::routine, {Adapter::address, written, Adapter::allocates}};
}

}  // namespace fermata::vm::jit
