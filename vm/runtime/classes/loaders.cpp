#include "runtime/classes/loaders.hpp"

#include "objects/core_classes.hpp"
#include "options/options.hpp"
#include "platform/release.hpp"
#include "runtime/classes/loader_constraints.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Loader*> loader_record{"java/lang/ClassLoader", "vm_loader"};
constinit KnownField<Ref> parallel_locks{"java/lang/ClassLoader", "parallelLockMap"};

}  // namespace

Loader* loader_of(Ref class_loader) {
  if (class_loader == nullptr) return core.boot_loader;
  // Pairs with the release store below.
  if (Loader* known = loader_record.atomic(class_loader).load(std::memory_order_acquire)) return known;
  const std::lock_guard lock(metadata_lock);
  if (Loader* known = loader_record.get(class_loader)) return known;
  ClassGroup& group = class_groups.add();
  // The JDK holds the platform and application loaders in static fields.
  const Class* kind = class_loader->klass();
  group.is_root = kind->loader->is_boot() && kind->name.starts_with("jdk/internal/loader/ClassLoaders$");
  group.loader = std::make_unique<Loader>();
  Loader* loader = group.loader.get();
  loader->object = class_loader;
  loader->group = &group;
  loader->unnamed_module.loader = loader;
  loader_record.atomic(class_loader).store(loader, std::memory_order_release);
  return loader;
}

bool is_privileged(const Loader* loader) {
  return loader->is_boot() ||
         loader->object->klass()->name == "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
}

Ref loading_lock_of(const Loader* loader) {
  return loader->is_boot() || parallel_locks.get(loader->object) != nullptr ? nullptr : loader->object;
}

Module* module_of_class(Loader* loader, std::string_view name) {
  const std::lock_guard lock(metadata_lock);
  // Until the module system starts, all there is is java.base.
  if (loader->is_boot() && core.java_base->object == nullptr) return core.java_base;
  const auto package = loader->packages.find(std::string(package_of(name)));
  return package != loader->packages.end() ? package->second.module : &loader->unnamed_module;
}

Class* find_loaded_class(Loader* loader, std::string_view name) {
  const std::lock_guard lock(metadata_lock);
  const auto entry = loader->classes.find(name);
  return entry != loader->classes.end() ? entry->second : nullptr;
}

Class* record_initiating_loader(Loader* loader, Class* klass) {
  if (const auto first = loader->classes.find(klass->name); first != loader->classes.end())
    return first->second;
  if (!satisfy_loader_constraints(loader, klass)) return nullptr;
  loader->classes.emplace(klass->name, klass);
  if (klass->group != loader->group) loader->group->dependencies.insert(klass->group);
  return klass;
}

bool is_accessor_loader(const Loader* loader) {
  const Class* klass = loader->is_boot() ? nullptr : loader->object->klass();
  return klass != nullptr && klass->loader->is_boot() &&
         klass->name == "jdk/internal/reflect/DelegatingClassLoader";
}

ParseOptions parse_options_for(const Loader* loader, std::string_view name) {
  return {name, false, is_privileged(loader), options.enable_preview, jdk_release().class_file_version()};
}

bool is_verified(const Loader* loader) {
  return options.verification == Verification::all ||
         (options.verification == Verification::remote && !loader->is_boot());
}

}  // namespace fermata::vm
