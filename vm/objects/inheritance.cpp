#include "objects/inheritance.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace fermata::vm {
namespace {

// In earlier class files, a method overrides only what the nearest method that it inherits does.
constexpr uint16_t first_version_with_transitive_overriding = 51;

Method* virtual_namesake(Class* klass, const Member& like) {
  Method* method = klass->find_method(like);
  return method != nullptr && method->is_virtual() ? method : nullptr;
}

bool awaits_initialization(const Class* interface) {
  return interface->declares_default_method && !interface->is_initialized();
}

}  // namespace

Field* find_inherited_field(Class* klass, std::string_view name, std::string_view descriptor,
                            FieldKind kind) {
  const Member wanted = signature_of(name, descriptor);
  const auto declared_in = [&](Class* type) {
    Field* field = type->find_field(wanted);
    const bool fits =
        field != nullptr && kind != (field->is_static() ? FieldKind::of_instance : FieldKind::of_class);
    return fits ? field : nullptr;
  };
  // The tables are in the order of the search, so only the first interface with such a field can win.
  Field* constant = nullptr;
  for (const InterfaceTable& table : klass->interface_tables) {
    constant = declared_in(table.interface);
    if (constant != nullptr) break;
  }
  for (; klass != nullptr; klass = klass->super) {
    if (Field* field = declared_in(klass)) return field;
    const auto leads_there = [&](const Class* direct) { return direct->is_subtype_of(constant->holder); };
    if (constant != nullptr && std::ranges::any_of(klass->interfaces, leads_there)) return constant;
  }
  return nullptr;
}

Method* find_inherited_method(Class* klass, std::string_view name, std::string_view descriptor) {
  const Member wanted = signature_of(name, descriptor);
  for (Class* ancestor = klass; ancestor != nullptr; ancestor = ancestor->super) {
    Method* method = ancestor->find_method(wanted);
    // An interface sees only the public methods of Object.
    if (method != nullptr && (ancestor == klass || !klass->is_interface() || method->is_public()))
      return method;
  }
  const std::vector<Method*> candidates = maximally_specific_methods(klass, name, descriptor);
  const auto concrete = std::ranges::find(candidates, false, &Method::is_abstract);
  return concrete != candidates.end() ? *concrete : candidates.empty() ? nullptr : candidates[0];
}

bool can_override(const Class* subclass, const Method& inherited) {
  return inherited.is_visible_to_subclasses() || subclass->is_in_package_of(inherited.holder);
}

Method* find_overrider(Class* klass, Method* resolved) {
  std::vector<Method*> namesakes;
  for (; klass != nullptr && klass != resolved->holder; klass = klass->super) {
    Method* method = virtual_namesake(klass, *resolved);
    if (method == nullptr) continue;
    if (resolved->holder->is_interface()) return method;
    namesakes.push_back(method);
  }
  // Until one of the overriders is visible, all are in one package, and the lowest stands for them.
  Method* lowest = resolved;
  bool is_any_visible = false;
  for (Method* method : std::views::reverse(namesakes)) {
    is_any_visible |= lowest->is_visible_to_subclasses();
    if (can_override(method->holder, *lowest) ||
        (is_any_visible && method->holder->major_version >= first_version_with_transitive_overriding)) {
      lowest = method;
    }
  }
  return lowest;
}

std::vector<Method*> maximally_specific(std::vector<Method*> methods) {
  if (methods.size() <= 1) return methods;
  std::unordered_set<const Class*> overridden;
  for (const Method* method : methods) {
    const Class* holder = method->holder;
    if (overridden.contains(holder)) continue;
    // Either list can be long, so go through the shorter.
    if (holder->interface_tables.size() < methods.size()) {
      for (const InterfaceTable& table : holder->interface_tables) overridden.insert(table.interface);
      continue;
    }
    for (const Method* other : methods) {
      if (other != method && holder->is_subtype_of(other->holder)) overridden.insert(other->holder);
    }
  }
  std::erase_if(methods, [&](const Method* method) { return overridden.contains(method->holder); });
  return methods;
}

std::vector<Method*> maximally_specific_methods(const Class* klass, std::string_view name,
                                                std::string_view descriptor) {
  const Member wanted = signature_of(name, descriptor);
  std::vector<Method*> methods;
  for (const InterfaceTable& table : klass->interface_tables) {
    if (Method* method = virtual_namesake(table.interface, wanted)) methods.push_back(method);
  }
  return maximally_specific(std::move(methods));
}

std::vector<Class*> superinterfaces_to_initialize(const Class* klass) {
  std::vector<Class*> ordered;
  if (std::ranges::none_of(klass->interface_tables, awaits_initialization, &InterfaceTable::interface))
    return ordered;
  // Depth first, and through each interface only once: there may be exponentially many paths to it.
  std::unordered_set<const Class*> seen;
  using Remaining = std::span<Class* const>;
  std::vector<std::pair<Class*, Remaining>> path{{nullptr, klass->interfaces}};
  while (!path.empty()) {
    auto& [interface, remaining] = path.back();
    if (remaining.empty()) {
      if (interface != nullptr && awaits_initialization(interface)) ordered.push_back(interface);
      path.pop_back();
      continue;
    }
    Class* next = remaining.front();
    remaining = remaining.subspan(1);
    if (seen.insert(next).second) path.emplace_back(next, next->interfaces);
  }
  return ordered;
}

}  // namespace fermata::vm
