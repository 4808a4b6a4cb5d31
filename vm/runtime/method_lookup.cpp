#include "runtime/method_lookup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/exceptions.hpp"
#include "runtime/loader_constraints.hpp"

namespace fermata::vm {
namespace {

bool is_inheritable(const Method* method) {
  return method != nullptr && !method->is_private() && !method->is_static();
}

// JVMS 5.4.3.3.
std::vector<Method*> maximally_specific_methods(const Class* klass, std::string_view name,
                                                std::string_view descriptor) {
  std::vector<Method*> all, specific;
  for (const InterfaceTable& table : klass->interface_tables) {
    Method* method = table.interface->find_method(name, descriptor);
    if (is_inheritable(method)) all.push_back(method);
  }
  std::ranges::copy_if(all, std::back_inserter(specific), [&](const Method* method) {
    return std::ranges::none_of(all, [&](const Method* other) {
      return other != method && other->holder->is_subtype_of(method->holder);
    });
  });
  return specific;
}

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

Method* select_default_method(JavaThread& thread, const Class* receiver, const Method& resolved) {
  std::vector<Method*> candidates = maximally_specific_methods(receiver, resolved.name, resolved.descriptor);
  std::erase_if(candidates, [](const Method* method) { return method->is_abstract(); });
  if (candidates.empty()) throw_abstract(thread, receiver, resolved);
  if (candidates.size() == 1) return candidates[0];
  std::string message = "Conflicting default methods:";
  for (const Method* method : candidates)
    message += fmt::format(" {}.{}", method->holder->name, method->name);
  throw_new(thread, errors::incompatible_class_change, message);
}

// The methods from `resolved` down to `klass` that override it (JVMS 5.4.5), the most specific last.
std::vector<Method*> overriders_down_to(Class* klass, Method* resolved) {
  if (klass == nullptr || klass == resolved->holder) return {resolved};
  std::vector<Method*> overriders = overriders_down_to(klass->super, resolved);
  Method* method = klass->find_method(resolved->name, resolved->descriptor);
  if (is_inheritable(method) && std::ranges::any_of(overriders, [&](const Method* inherited) {
        return inherited->is_public() || inherited->is_protected() ||
               klass->is_in_package_of(inherited->holder);
      })) {
    overriders.push_back(method);
  }
  return overriders;
}

DispatchEntry& dispatch_entry(JavaThread& thread, Class* receiver, const Method& resolved) {
  if (!resolved.holder->is_interface()) return receiver->virtual_table[resolved.table_index];
  const auto table =
      std::ranges::find(receiver->interface_tables, resolved.holder, &InterfaceTable::interface);
  if (table == receiver->interface_tables.end()) throw_not_implemented(thread, receiver, resolved.holder);
  return table->methods[resolved.table_index];
}

}  // namespace

void throw_not_implemented(JavaThread& thread, const Class* receiver, const Class* interface) {
  throw_new(thread, errors::incompatible_class_change,
            fmt::format("Class {} does not implement the requested interface {}", receiver->external_name(),
                        interface->external_name()));
}

Field* lookup_field(Class* klass, std::string_view name, std::string_view descriptor) {
  for (; klass != nullptr; klass = klass->super) {
    if (Field* field = klass->find_field(name, descriptor)) return field;
    // The tables list the interfaces depth first, in the order of declaration.
    for (const InterfaceTable& table : klass->interface_tables) {
      Field* field = table.interface->find_field(name, descriptor);
      const auto leads_there = [&](const Class* direct) { return direct->is_subtype_of(table.interface); };
      if (field != nullptr && std::ranges::any_of(klass->interfaces, leads_there)) return field;
    }
  }
  return nullptr;
}

Method* lookup_method(Class* klass, std::string_view name, std::string_view descriptor) {
  for (Class* ancestor = klass; ancestor != nullptr; ancestor = ancestor->super) {
    Method* method = ancestor->find_method(name, descriptor);
    // An interface sees only the public methods of Object.
    if (method != nullptr && (ancestor == klass || !klass->is_interface() || method->is_public()))
      return method;
  }
  const std::vector<Method*> candidates = maximally_specific_methods(klass, name, descriptor);
  const auto concrete = std::ranges::find(candidates, false, &Method::is_abstract);
  return concrete != candidates.end() ? *concrete : candidates.empty() ? nullptr : candidates[0];
}

Method* select_method(JavaThread& thread, Class* receiver, Method* resolved) {
  if (Method* known = selected_method(receiver, resolved)) return known;
  DispatchEntry& entry = dispatch_entry(thread, receiver, *resolved);
  Method* selected = overriders_down_to(receiver, resolved).back();
  if (selected->holder->is_interface()) selected = select_default_method(thread, receiver, *resolved);
  if (resolved->holder->is_interface() && !selected->is_public()) {
    throw_new(thread, errors::illegal_access, fmt::format("'{}'", selected->external_name()));
  }
  if (selected->is_abstract()) throw_abstract(thread, receiver, *resolved);
  constrain_loaders(thread, selected->holder, *resolved);
  entry.store(selected, std::memory_order_relaxed);  // Pairs with the loads in the header.
  return selected;
}

Method* select_special_method(JavaThread& thread, Class* caller, Class* referenced, Method* resolved) {
  if (resolved->is_constructor() || resolved->is_private()) return resolved;
  const bool names_superclass =
      !referenced->is_interface() && referenced != caller && caller->is_subtype_of(referenced);
  Class* const start = names_superclass ? caller->super : referenced;
  for (Class* ancestor = start; ancestor != nullptr; ancestor = ancestor->super) {
    Method* method = ancestor->find_method(resolved->name, resolved->descriptor);
    if (method == nullptr || method->is_static()) continue;
    if (ancestor != start && start->is_interface() && !method->is_public()) continue;
    if (method->is_abstract())
      throw_new(thread, errors::abstract_method, fmt::format("'{}'", method->external_name()));
    return method;
  }
  return select_default_method(thread, start, *resolved);
}

}  // namespace fermata::vm
