// java.lang.Module and BootLoader: Java tells the VM which modules exist, and what they read and export.
#include <fmt/core.h>

#include "classfile/descriptor.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/jni/platform_text.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/cells.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> module_name{"java/lang/Module", "name"};
constinit KnownField<Ref> module_loader{"java/lang/Module", "loader"};

Module* checked_module(JavaThread& thread, Handle module) {
  require_non_null(thread, module);
  Module* named = module_record.get(module);
  return named != nullptr ? named : &loader_of(module_loader.get(module))->unnamed_module;
}

std::vector<std::string> package_names(JavaThread& thread, Loader* loader, Handle array) {
  std::vector<std::string> names;
  for (int32_t i = 0; !array.is_null() && i < array->length; ++i) {
    const std::string& name = names.emplace_back(to_internal_name(load_element(array, i)));
    if ((name == "java" || name.starts_with("java/")) && !is_privileged(loader)) {
      throw_new(thread, errors::illegal_argument,
                fmt::format("Class loader (instance of): {} tried to define prohibited package name: {}",
                            loader->object->klass()->external_name(), external_class_name(name)));
    }
    thread.poll();
  }
  return names;
}

// Under metadata_lock. Why the loader cannot take the module, or nothing.
std::string find_conflict(const Loader& loader, const std::string& name,
                          const std::vector<std::string>& packages) {
  for (const auto& other : loader.modules) {
    if (other->name == name) return fmt::format("Module {} is already defined", name);
  }
  std::unordered_set<std::string_view> unnamed_packages;
  for (const auto& klass : loader.group->classes) {
    if (klass->module == &loader.unnamed_module) unnamed_packages.insert(klass->package_name());
  }
  for (const std::string& package : packages) {
    const auto taken = loader.packages.find(package);
    if (taken == loader.packages.end() && !unnamed_packages.contains(package)) continue;
    return fmt::format("Package {} for module {} is already in {} defined to the class loader", package, name,
                       taken == loader.packages.end()
                           ? "the unnamed module"
                           : fmt::format("another module, {},", taken->second.module->name));
  }
  return {};
}

void define_module(JavaThread& thread, Handle object, bool is_open, Handle version, Handle location,
                   Handle package_array) {
  Loader* loader = loader_of(module_loader.get(object));
  const std::string name = text_or_empty(module_name.get(object));
  // The record of java.base is as old as the first class.
  const bool is_base = name == core.java_base->name;
  if (is_base && !loader->is_boot()) {
    throw_new(thread, errors::illegal_argument, "Class loader must be the boot class loader");
  }
  const std::vector<std::string> packages = package_names(thread, loader, package_array);
  HeapSlot* cell = new_cell(thread, loader->group, object);

  std::unique_lock lock(metadata_lock);
  if (const std::string conflict = is_base ? "" : find_conflict(*loader, name, packages); !conflict.empty()) {
    lock.unlock();
    throw_new(thread, errors::illegal_state, conflict);
  }
  Module* module = is_base ? core.java_base : loader->modules.emplace_back(std::make_unique<Module>()).get();
  if (!is_base) module->name = name;
  module->version = text_or_empty(version);
  module->location = text_or_empty(location);
  module->loader = loader;
  module->object = cell;
  module->is_open = is_open;
  for (const std::string& package : packages) loader->packages[package].module = module;
  module_record.set(object, module);
  lock.unlock();

  if (is_base) fill_in_early_modules();
}

// A null target stands for every unnamed module.
void add_reads(JavaThread& thread, Handle from, Handle to) {
  Module* reader = checked_module(thread, from);
  const Module* target = to.is_null() ? nullptr : checked_module(thread, to);
  const std::scoped_lock lock(metadata_lock);
  if (target == nullptr) {
    reader->reads_all_unnamed = true;
  } else {
    reader->reads.insert(target->id);
  }
}

void change_exports(JavaThread& thread, Handle from, Handle java_name, FunctionRef<void(Package&)> change) {
  const Module* module = checked_module(thread, from);
  if (!module->is_named() || module->is_open) return;
  const std::string name = to_internal_name(java_name);
  {
    const std::scoped_lock lock(metadata_lock);
    const auto found = module->loader->packages.find(name);
    if (found != module->loader->packages.end() && found->second.module == module)
      return change(found->second);
  }
  throw_new(thread, errors::illegal_argument,
            fmt::format("Package {} not found in from_module {}", name, module->name));
}

void add_exports(JavaThread& thread, Handle from, Handle name, Handle to) {
  const uint64_t target = checked_module(thread, to)->id;
  change_exports(thread, from, name, [&](Package& package) { package.exported_to.insert(target); });
}

template <bool Package::*audience>
void add_exports_to(JavaThread& thread, Handle from, Handle name) {
  change_exports(thread, from, name, [](Package& package) { package.*audience = true; });
}

constexpr Builtin module_methods[] = {
    builtin<define_module>("defineModule0"),
    builtin<add_reads>("addReads0"),
    builtin<add_exports>("addExports0"),
    builtin<add_exports_to<&Package::exported_to_all>>("addExportsToAll0"),
    builtin<add_exports_to<&Package::exported_to_all_unnamed>>("addExportsToAllUnnamed0"),
};

void set_boot_unnamed_module(JavaThread& thread, Handle module) {
  HeapSlot* cell = new_cell(thread, core.boot_loader->group, module);
  const std::scoped_lock lock(metadata_lock);
  core.boot_loader->unnamed_module.object = cell;
}

Ref get_boot_package_names(JavaThread& thread) { return new_string_array(thread, boot_package_names()); }

Ref get_boot_package_location(JavaThread& thread, Handle name) {
  const std::optional<std::string> location = boot_package_location(text_or_empty(name));
  return location ? new_platform_string(thread, *location) : Ref();
}

constexpr Builtin boot_loader_methods[] = {
    builtin<set_boot_unnamed_module>("setBootLoaderUnnamedModule0"),
    builtin<get_boot_package_names>("getSystemPackageNames"),
    builtin<get_boot_package_location>("getSystemPackageLocation"),
};

}  // namespace

extern const BuiltinClass module_builtins{"java/lang/Module", module_methods};
extern const BuiltinClass boot_loader_builtins{"jdk/internal/loader/BootLoader", boot_loader_methods};

}  // namespace fermata::vm
