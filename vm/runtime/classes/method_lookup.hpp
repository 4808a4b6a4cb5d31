// Searching a class hierarchy for members, and selecting the method that a call runs.
#pragma once

#include "objects/inheritance.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// JVMS 5.4.3.2, 5.4.3.3 and 5.4.3.4, without access checks. Null if absent.
Field* lookup_field(JavaThread& thread, Class* klass, std::string_view name, std::string_view descriptor,
                    FieldKind kind = FieldKind::any);
Method* lookup_method(JavaThread& thread, Class* klass, std::string_view name, std::string_view descriptor);

// What a virtual or interface call of `resolved` runs on an instance of `receiver` (JVMS 5.4.6). Throws
// AbstractMethodError, IllegalAccessError or IncompatibleClassChangeError. May reach a safepoint, so it is
// given the call's arguments if they lie on the Java stack where no frame holds them.
Method* select_method(JavaThread& thread, Class* receiver, Method* resolved, Slot* loose_arguments = nullptr);

// The same from the dispatch tables alone. Null if only select_method can tell.
inline Method* selected_interface_method(const Class* receiver, const Method* resolved) {
  for (const InterfaceTable& table : std::span(receiver->first_table, receiver->tables_end)) {
    // Pairs with the store in select_method. Relaxed, because a method is as old as its class.
    if (table.interface == resolved->holder)
      return table.methods[resolved->table_index].load(std::memory_order_relaxed);
  }
  return nullptr;
}

inline Method* selected_virtual_method(const Class* receiver, int32_t table_index) {
  // Pairs with the store in select_method, as above.
  return receiver->virtual_table[table_index].load(std::memory_order_relaxed);
}

inline Method* selected_method(const Class* receiver, Method* resolved) {
  if (resolved->table_index == Method::not_dispatched) return resolved;
  return resolved->holder->is_interface() ? selected_interface_method(receiver, resolved)
                                          : selected_virtual_method(receiver, resolved->table_index);
}

[[noreturn]] void throw_not_implemented(JavaThread& thread, const Class* receiver, const Class* interface);

// What invokespecial runs when `caller` names `resolved` in `referenced` (JVMS 6.5).
Method* select_special_method(JavaThread& thread, Class* caller, Class* referenced, Method* resolved);

}  // namespace fermata::vm
