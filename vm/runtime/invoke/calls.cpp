#include "runtime/invoke/calls.hpp"

#include <fmt/core.h>

#include "platform/float_mode.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/classes/method_lookup.hpp"

namespace fermata::vm {

Slot call_with_slots(JavaThread& thread, Method* method, std::span<const Slot> arguments) {
  assert_not_in_stop();
  FERMATA_VM_ASSERT(arguments.size() == method->argument_slots && thread.exceptions.pending == nullptr);
  note_possible_safepoint();
  Slot* const top = thread.stack.top();
  std::ranges::copy(arguments, top);  // The stack's reserve has room for them.
  check_stacks_for_call(thread, method, top);
  const JavaFloatScope float_mode;  // All Java code that C code calls starts here.
  ++thread.stack.calls_from_cpp;
  const ScopeExit count_return([&] { --thread.stack.calls_from_cpp; });
  // Pairs with the store that binds a native method.
  return method->entry.load(std::memory_order_acquire)(thread, method, top);
}

// The caches below are filled with release stores, which pair with the acquire loads beside them. They hold
// only what is initialized, so that a hit needs no further check.

Class* KnownClass::get(JavaThread& thread) const {
  note_possible_safepoint();
  if (Class* known = class_.load(std::memory_order_acquire)) return known;
  Class* klass = execution_hooks.initialized_boot_class(thread, name_);
  if (klass->is_initialized()) class_.store(klass, std::memory_order_release);
  return klass;
}

Method* KnownMethod::get(JavaThread& thread) const {
  note_possible_safepoint();
  if (Method* known = method_.load(std::memory_order_acquire)) return known;
  Class* holder = holder_.get(thread);
  Method* method = holder->find_method(name_, descriptor_);
  if (method == nullptr) {
    throw_new(thread, errors::no_such_method,
              external_method_name(holder->external_name(), name_, descriptor_));
  }
  if (holder->is_initialized()) method_.store(method, std::memory_order_release);
  return method;
}

Method* KnownMethod::select_for(JavaThread& thread, Handle receiver) const {
  Method* resolved = get(thread);
  require_non_null(thread, receiver);
  return select_method(thread, receiver->klass(), resolved);
}

Ref KnownMethod::allocate_holder(JavaThread& thread) const {
  return new_instance(thread, holder_.get(thread));
}

}  // namespace fermata::vm
