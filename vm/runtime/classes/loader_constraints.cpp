#include "runtime/classes/loader_constraints.hpp"

#include <fmt/core.h>

#include "classfile/descriptor.hpp"
#include "objects/inheritance.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/origins.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {
namespace {

// The loaders that must agree on one name, and the class once any of them has loaded it.
struct Agreement {
  std::vector<Loader*> loaders;
  Class* klass = nullptr;
};

// Guarded by metadata_lock. Each name maps the loaders under a constraint to their agreement.
using Agreements = std::unordered_map<Loader*, std::shared_ptr<Agreement>>;
auto& agreements_by_name = immortal<std::unordered_map<std::string, Agreements>>();

Class* known_to(const Loader* loader, std::string_view name) {
  const auto entry = loader->classes.find(name);
  return entry != loader->classes.end() ? entry->second : nullptr;
}

std::shared_ptr<Agreement> agreement_of(Agreements& agreements, Loader* loader, std::string_view name) {
  std::shared_ptr<Agreement>& agreement = agreements[loader];
  if (agreement == nullptr)
    agreement = std::make_shared<Agreement>(Agreement{{loader}, known_to(loader, name)});
  return agreement;
}

bool try_constrain(Loader* first, Loader* second, std::string_view name) {
  const std::lock_guard lock(metadata_lock);
  if (Class* one = known_to(first, name), *other = known_to(second, name);
      one != nullptr && other != nullptr) {
    return one == other;
  }
  Agreements& agreements = agreements_by_name[std::string(name)];
  std::shared_ptr<Agreement> kept = agreement_of(agreements, first, name);
  std::shared_ptr<Agreement> merged = agreement_of(agreements, second, name);
  if (kept == merged) return true;
  if (kept->klass != nullptr && merged->klass != nullptr && kept->klass != merged->klass) return false;
  if (kept->loaders.size() < merged->loaders.size()) std::swap(kept, merged);
  if (kept->klass == nullptr) kept->klass = merged->klass;
  for (Loader* loader : merged->loaders) {
    kept->loaders.push_back(loader);
    agreements[loader] = kept;
  }
  return true;
}

// The first class name in the descriptor that loaders could disagree on and that passes `test`, or nothing.
std::string_view find_constrained_name(std::string_view descriptor,
                                       FunctionRef<bool(std::string_view)> test) {
  // Every other letter of a descriptor stands alone, so each 'L' met here starts a name.
  for (size_t at = descriptor.find('L'); at != std::string_view::npos; at = descriptor.find('L', at)) {
    const std::string_view name = descriptor.substr(at + 1, descriptor.find(';', at) - at - 1);
    at += name.size() + 1;
    // Only the JDK's loaders can define these, and they never define one twice.
    if (!name.starts_with("java/") && test(name)) return name;
  }
  return {};
}

// The methods of a hierarchy that have one name and descriptor.
struct Namesakes {
  Method *lowest_in_class = nullptr, *highest_in_class = nullptr;
  std::vector<Method*> in_interfaces;
};

using NamesakesBySignature = std::unordered_map<
    const Method*, Namesakes, decltype([](const Method* key) { return key->signature_hash; }),
    decltype([](const Method* one, const Method* other) { return one->has_signature_of(*other); })>;

// The classes of the two methods must agree on the types in their descriptor.
struct Overriding {
  const Method *selected, *overridden;
};

// Of any two methods under different loaders, one is not under that of `klass`. Most classes inherit none
// such that names a class outside the JDK.
NamesakesBySignature signatures_from_other_loaders(const Class* klass) {
  NamesakesBySignature signatures;
  const auto add_those_of = [&](const Class* supertype) {
    if (supertype->loader == klass->loader) return;
    for (const Method& method : supertype->methods) {
      if (method.is_virtual() && !find_constrained_name(method.descriptor, [](auto) { return true; }).empty())
        signatures.try_emplace(&method);
    }
  };
  for (const Class* ancestor = klass->super; ancestor != nullptr; ancestor = ancestor->super)
    add_those_of(ancestor);
  for (const InterfaceTable& table : klass->interface_tables) add_those_of(table.interface);
  return signatures;
}

void add_implementations(const Namesakes& namesakes, std::vector<Overriding>& found) {
  const Method* selected = namesakes.lowest_in_class;
  if (selected == nullptr) {
    std::vector<Method*> defaults = maximally_specific(namesakes.in_interfaces);
    std::erase_if(defaults, [](const Method* method) { return method->is_abstract(); });
    if (defaults.size() != 1) return;
    selected = defaults[0];
  }
  const Class* above =
      namesakes.highest_in_class != nullptr ? namesakes.highest_in_class->holder->super : nullptr;
  for (const Method* declared : namesakes.in_interfaces) {
    // HotSpot leaves out a method that an interface call refuses, unless a class inherits the declared one.
    if ((selected->is_public() && !selected->is_abstract()) ||
        (above != nullptr && above->is_subtype_of(declared->holder))) {
      found.push_back({selected, declared});
    }
  }
}

// A package-private method is overridden directly only under its own loader, and constraints are transitive.
std::vector<Overriding> find_overridings(JavaThread& thread, Class* klass) {
  const BlockedScope blocked(thread);
  std::vector<Overriding> found;
  NamesakesBySignature signatures = signatures_from_other_loaders(klass);
  if (signatures.empty()) return found;
  const auto for_each_namesake = [&](Class* type, auto visit) {
    for (Method& method : type->methods) {
      const auto entry = signatures.find(&method);
      if (entry != signatures.end() && method.is_virtual()) visit(method, entry->second);
    }
  };
  for (Class* ancestor = klass; ancestor != nullptr; ancestor = ancestor->super) {
    for_each_namesake(ancestor, [&](Method& method, Namesakes& namesakes) {
      namesakes.highest_in_class = &method;
      if (namesakes.lowest_in_class == nullptr) {
        namesakes.lowest_in_class = &method;
      } else if (namesakes.lowest_in_class->holder == klass && method.is_visible_to_subclasses()) {
        found.push_back({namesakes.lowest_in_class, &method});
      }
    });
  }
  for (const InterfaceTable& table : klass->interface_tables) {
    for_each_namesake(table.interface, [](Method& method, Namesakes& namesakes) {
      namesakes.in_interfaces.push_back(&method);
    });
  }
  for (const auto& [signature, namesakes] : signatures) add_implementations(namesakes, found);
  return found;
}

}  // namespace

void constrain_loaders(JavaThread& thread, Class* user, const Member& member) {
  Class* holder = member.holder;
  if (user->loader == holder->loader) return;
  const std::string_view name = find_constrained_name(member.descriptor, [&](std::string_view each) {
    return !try_constrain(user->loader, holder->loader, each);
  });
  if (name.empty()) return;
  throw_new(
      thread, errors::linkage,
      fmt::format("loader constraint violation: {} of loader {} and {} of loader {} have different Class "
                  "objects for the type {} used in the signature of {}",
                  user->external_name(), describe_loader(user->loader), holder->external_name(),
                  describe_loader(holder->loader), external_class_name(name), member.name));
}

void constrain_inherited_methods(JavaThread& thread, Class* klass) {
  // As in HotSpot, what an interface overrides is constrained for the classes that implement it.
  if (klass->loader->is_boot() || klass->is_interface()) return;
  for (const auto& [selected, overridden] : find_overridings(thread, klass)) {
    constrain_loaders(thread, selected->holder, *overridden);
    thread.poll();
  }
}

bool satisfy_loader_constraints(Loader* loader, Class* klass) {
  const auto agreements = agreements_by_name.find(klass->name);
  if (agreements == agreements_by_name.end()) return true;
  const auto agreement = agreements->second.find(loader);
  if (agreement == agreements->second.end()) return true;
  Class*& agreed = agreement->second->klass;
  if (agreed == nullptr) agreed = klass;
  return agreed == klass;
}

void throw_constraint_violation(JavaThread& thread, const Loader* loader, std::string_view class_name) {
  throw_new(
      thread, errors::linkage,
      fmt::format("loader constraint violation: loader {} wants to load class {}. A different class with the "
                  "same name was previously loaded by a loader that it must agree with.",
                  describe_loader(loader), class_name));
}

void forget_constraints_of_dead_loaders() {
  assert_world_is_stopped();
  const auto is_dead = [](const Loader* loader) { return !loader->group->is_marked; };
  for (auto named = agreements_by_name.begin(); named != agreements_by_name.end();) {
    std::unordered_set<Agreement*> cleaned;
    for (const auto& [loader, agreement] : named->second) {
      if (!cleaned.insert(agreement.get()).second) continue;
      std::erase_if(agreement->loaders, is_dead);
      if (agreement->klass != nullptr && is_dead(agreement->klass->loader)) agreement->klass = nullptr;
    }
    std::erase_if(named->second, [&](const auto& entry) { return is_dead(entry.first); });
    named = named->second.empty() ? agreements_by_name.erase(named) : std::next(named);
  }
}

}  // namespace fermata::vm
