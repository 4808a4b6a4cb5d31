#include "runtime/loader_constraints.hpp"

#include <fmt/core.h>

#include "classfile/descriptor.hpp"
#include "objects/loader.hpp"
#include "runtime/access.hpp"
#include "runtime/exceptions.hpp"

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

}  // namespace

void constrain_loaders(JavaThread& thread, Class* user, const Member& member) {
  Class* holder = member.holder;
  if (user->loader == holder->loader) return;
  // Every other letter of a descriptor stands alone, so each 'L' met here starts a name.
  const std::string_view descriptor = member.descriptor;
  for (size_t at = descriptor.find('L'); at != std::string_view::npos; at = descriptor.find('L', at)) {
    const std::string_view name = descriptor.substr(at + 1, descriptor.find(';', at) - at - 1);
    at += name.size() + 1;
    // Only the JDK's loaders can define these, and they never define one twice.
    if (name.starts_with("java/") || try_constrain(user->loader, holder->loader, name)) continue;
    throw_new(
        thread, errors::linkage,
        fmt::format("loader constraint violation: {} of loader {} and {} of loader {} have different Class "
                    "objects for the type {} used in the signature of {}",
                    user->external_name(), describe_loader(user->loader), holder->external_name(),
                    describe_loader(holder->loader), external_class_name(name), member.name));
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
