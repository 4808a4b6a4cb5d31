#include "runtime/classes/class_access.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "classfile/descriptor.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/classes/origins.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/monitors/identity_hash.hpp"

namespace fermata::vm {
namespace {

enum class ClassAccess : uint8_t { granted, not_public, not_read, not_exported };

bool reads(const Module& from, const Module& to) {
  return !from.is_named() || &to == core.java_base || from.reads.contains(to.id) ||
         (!to.is_named() && from.reads_all_unnamed);
}

bool exports(const Class& klass, const Module& to) {
  if (!klass.module->is_named() || klass.module->is_open) return true;
  const auto entry = klass.loader->packages.find(std::string(klass.package_name()));
  if (entry == klass.loader->packages.end()) return false;
  const Package& package = entry->second;
  return package.exported_to_all || package.exported_to.contains(to.id) ||
         (package.exported_to_all_unnamed && !to.is_named());
}

ClassAccess class_access(Class* accessor, Class* target) {
  target = target->element();
  if (target->is_primitive() || accessor->is_in_package_of(target) || is_reflection_accessor(accessor)) {
    return ClassAccess::granted;
  }
  if (!target->is_public()) return ClassAccess::not_public;
  if (accessor->module == target->module) return ClassAccess::granted;
  const std::lock_guard lock(metadata_lock);
  if (!reads(*accessor->module, *target->module)) return ClassAccess::not_read;
  return exports(*target, *accessor->module) ? ClassAccess::granted : ClassAccess::not_exported;
}

}  // namespace

bool lists_class(JavaThread& thread, const Pool& pool, std::span<const uint16_t> indices,
                 const Class& klass) {
  return std::ranges::any_of(indices, [&](uint16_t index) {
    thread.poll();
    return pool.constants().text_of(index) == klass.name;
  });
}

bool is_reflection_accessor(const Class* klass) {
  // MagicAccessorImpl extends Object, so it is second in the list of any subclass's ancestors.
  const Class* ancestor = klass->display[1];
  return ancestor != nullptr && ancestor->loader->is_boot() &&
         ancestor->name == "jdk/internal/reflect/MagicAccessorImpl";
}

bool can_access_class(Class* accessor, Class* target) {
  return class_access(accessor, target) == ClassAccess::granted;
}

std::string describe_module_refusal(JavaThread& thread, Class* accessor, Class* target) {
  const auto identify = [&](const Class* klass) {
    if (klass->module->is_named()) return describe_module(klass->module);
    return fmt::format("unnamed module @{:#010x}",
                       identity_hash(thread, Root(thread, module_object_of(klass))));
  };
  const std::string from = identify(accessor), to = identify(target);
  return fmt::format("class {} (in {}) cannot access class {} (in {}) because {}", accessor->external_name(),
                     from, target->external_name(), to,
                     class_access(accessor, target) == ClassAccess::not_read
                         ? fmt::format("{} does not read {}", from, to)
                         : fmt::format("{} does not export {} to {}", to,
                                       external_class_name(target->package_name()), from));
}

void check_class_access(JavaThread& thread, Class* accessor, Class* target) {
  if (can_access_class(accessor, target)) return;
  target = target->element();
  throw_new(thread, errors::illegal_access,
            target->is_public()
                ? describe_module_refusal(thread, accessor, target)
                : fmt::format("failed to access class {} from class {} ({})", target->external_name(),
                              accessor->external_name(), describe_origins(target, accessor)));
}

}  // namespace fermata::vm
