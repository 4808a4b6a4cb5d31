#include "runtime/classes/method_lookup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "classfile/bytecode.hpp"
#include "frames/stack_walk.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {
namespace {

// Null if there is no default method to choose.
struct Selection {
  Method* method = nullptr;
  std::string conflict;  // The message, if there are several.
};

[[noreturn]] void throw_abstract(JavaThread& thread, const Class* receiver, const Method& resolved) {
  const Class* holder = resolved.holder;
  throw_new(thread, errors::abstract_method,
            fmt::format("Receiver class {} does not define or inherit an implementation of the resolved "
                        "method '{}{}' of {} {}.",
                        receiver->external_name(), resolved.is_abstract() ? "abstract " : "",
                        external_method_name({}, resolved.name, resolved.descriptor),
                        holder->is_interface()  ? "interface"
                        : holder->is_abstract() ? "abstract class"
                                                : "class",
                        holder->external_name()));
}

[[noreturn]] void throw_unselected(JavaThread& thread, const Class* receiver, const Method& resolved,
                                   const Selection& selection) {
  if (selection.conflict.empty()) throw_abstract(thread, receiver, resolved);
  throw_new(thread, errors::incompatible_class_change, selection.conflict);
}

Selection select_default_method(const Class* receiver, const Method& resolved) {
  std::vector<Method*> candidates = maximally_specific_methods(receiver, resolved.name, resolved.descriptor);
  std::erase_if(candidates, [](const Method* method) { return method->is_abstract(); });
  if (candidates.size() <= 1) return {candidates.empty() ? nullptr : candidates[0]};
  std::string message = "Conflicting default methods:";
  for (const Method* method : candidates)
    message += fmt::format(" {}.{}", method->holder->name, method->name);
  return {nullptr, message};
}

Selection search_for_virtual(JavaThread& thread, Class* receiver, Method* resolved, Slot* loose_arguments) {
  std::optional<NativeFrame> holds_arguments;
  if (loose_arguments != nullptr) holds_arguments.emplace(thread, resolved, loose_arguments);
  const BlockedScope blocked(thread);
  Method* method = find_overrider(receiver, resolved);
  return method->holder->is_interface() ? select_default_method(receiver, *resolved) : Selection{method};
}

Selection search_for_special(JavaThread& thread, Class* start, const Method& resolved) {
  const BlockedScope blocked(thread);
  for (Class* ancestor = start; ancestor != nullptr; ancestor = ancestor->super) {
    Method* method = ancestor->find_method(resolved);
    if (method == nullptr || method->is_static()) continue;
    if (ancestor == start || !start->is_interface() || method->is_public()) return {method};
  }
  return select_default_method(start, resolved);
}

// An interface's method may be resolved through a class, too. Then what is selected need not be public.
bool is_calling_through_class(const JavaThread& thread) {
  const StackWalk caller(thread.stack);
  if (!caller || caller.method()->is_native()) return false;
  const Code& code = *caller.method()->code;
  const Opcode opcode = opcode_at(code.bytecode, caller.bci());
  if (opcode != Opcode::invokestatic) return opcode == Opcode::invokevirtual;
  return code.constants->name_and_type_of(constant_index_at(code.bytecode, caller.bci())).name ==
         "linkToVirtual";
}

DispatchEntry& dispatch_entry(JavaThread& thread, Class* receiver, const Method& resolved) {
  if (!resolved.holder->is_interface()) return receiver->virtual_table[resolved.table_index];
  const InterfaceTable* table = receiver->find_interface_table(resolved.holder);
  if (table == nullptr) throw_not_implemented(thread, receiver, resolved.holder);
  return table->methods[resolved.table_index];
}

}  // namespace

void throw_not_implemented(JavaThread& thread, const Class* receiver, const Class* interface) {
  throw_new(thread, errors::incompatible_class_change,
            fmt::format("Class {} does not implement the requested interface {}", receiver->external_name(),
                        interface->external_name()));
}

Field* lookup_field(JavaThread& thread, Class* klass, std::string_view name, std::string_view descriptor,
                    FieldKind kind) {
  if (Field* own = kind == FieldKind::any ? klass->find_field(name, descriptor) : nullptr) return own;
  const BlockedScope blocked(thread);
  return find_inherited_field(klass, name, descriptor, kind);
}

Method* lookup_method(JavaThread& thread, Class* klass, std::string_view name, std::string_view descriptor) {
  if (Method* own = klass->find_method(name, descriptor)) return own;
  const BlockedScope blocked(thread);
  return find_inherited_method(klass, name, descriptor);
}

Method* select_method(JavaThread& thread, Class* receiver, Method* resolved, Slot* loose_arguments) {
  if (resolved->table_index == Method::not_dispatched) return resolved;
  DispatchEntry& entry = dispatch_entry(thread, receiver, *resolved);
  // These two accesses pair with each other, and with the loads in the header.
  if (Method* known = entry.load(std::memory_order_relaxed)) return known;
  const Selection selection = search_for_virtual(thread, receiver, resolved, loose_arguments);
  Method* selected = selection.method;
  if (selected == nullptr) throw_unselected(thread, receiver, *resolved, selection);
  const bool suits_every_call = selected->is_public() || !resolved->holder->is_interface();
  if (!suits_every_call && !is_calling_through_class(thread))
    throw_new(thread, errors::illegal_access, fmt::format("'{}'", selected->external_name()));
  if (selected->is_abstract()) throw_abstract(thread, receiver, *resolved);
  if (suits_every_call) entry.store(selected, std::memory_order_relaxed);
  return selected;
}

Method* select_special_method(JavaThread& thread, Class* caller, Class* referenced, Method* resolved) {
  if (resolved->is_constructor()) return resolved;
  const bool names_superclass =
      !referenced->is_interface() && referenced != caller && caller->is_subtype_of(referenced);
  Class* const start = names_superclass ? caller->super : referenced;
  const Selection selection =
      start == resolved->holder ? Selection{resolved} : search_for_special(thread, start, *resolved);
  Method* selected = selection.method;
  if (selected == nullptr) throw_unselected(thread, start, *resolved, selection);
  if (selected != resolved) constrain_loaders(thread, caller, *selected);
  if (selected->is_abstract())
    throw_new(thread, errors::abstract_method, fmt::format("'{}'", selected->external_name()));
  return selected;
}

}  // namespace fermata::vm
