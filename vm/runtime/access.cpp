#include "runtime/access.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "classfile/descriptor.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation.hpp"
#include "runtime/calls.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/exceptions.hpp"
#include "runtime/resolution.hpp"
#include "runtime/strings.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> loader_name_and_id{"java/lang/ClassLoader", "nameAndId"};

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

Class* find_nest_host(JavaThread& thread, Class* klass) {
  if (klass->file == nullptr || klass->file->nest_host == 0) return klass;
  try {
    Class* host = resolve_class(thread, klass, klass->file->nest_host);
    const bool is_listed = host->file != nullptr && host->is_in_package_of(klass) &&
                           lists_class(thread, host, host->file->nest_members, *klass);
    return is_listed ? host : klass;
  } catch (const JavaException&) {
    if (is_instance_of(thread.pending_exception, "java/lang/VirtualMachineError")) throw;
    take_pending_exception(thread);
    return klass;
  }
}

bool can_access_member(JavaThread& thread, Class* accessor, Class* referenced, const Member& member) {
  Class* holder = member.holder;
  if (member.is_public() || accessor == holder || is_reflection_accessor(accessor)) return true;
  if (member.is_private()) return nest_host_of(thread, accessor) == nest_host_of(thread, holder);
  if (accessor->is_in_package_of(holder)) return true;
  if (referenced->is_array() && member.name == "clone") return true;
  return member.is_protected() && !accessor->is_interface() && accessor->is_subtype_of(holder) &&
         (member.is_static() || referenced->is_subtype_of(accessor) || accessor->is_subtype_of(referenced));
}

[[noreturn]] void throw_inaccessible(JavaThread& thread, Class* accessor, const Member& member,
                                     std::string_view what) {
  throw_new(thread, errors::illegal_access,
            fmt::format("class {} tried to access {}{}{} ({})", accessor->external_name(),
                        (member.flags & access::is_abstract) != 0 ? "abstract " : "",
                        member.is_private()     ? "private "
                        : member.is_protected() ? "protected "
                                                : "",
                        what, describe_origins(accessor, member.holder)));
}

std::string describe_module(const Module* module) {
  return module->is_named() ? "module " + module->name : "unnamed module";
}

std::string describe_place(const Class* klass) {
  return fmt::format("{} of loader {}", describe_module(klass->module), describe_loader(klass->loader));
}

}  // namespace

bool lists_class(JavaThread& thread, const Pool& pool, std::span<const uint16_t> indices,
                 const Class& klass) {
  return std::ranges::any_of(indices, [&](uint16_t index) {
    thread.poll();
    return pool.constants().text_of(index) == klass.name;
  });
}

Class* nest_host_of(JavaThread& thread, Class* klass) {
  // The release store pairs with the acquire load. Racing threads find the same host.
  Class* host = klass->nest_host.load(std::memory_order_acquire);
  if (host == nullptr)
    klass->nest_host.store(host = find_nest_host(thread, klass), std::memory_order_release);
  return host;
}

bool is_reflection_accessor(const Class* klass) {
  // MagicAccessorImpl extends Object.
  const Class* ancestor = klass->display[1];
  return ancestor != nullptr && ancestor->loader->is_boot() &&
         ancestor->name == "jdk/internal/reflect/MagicAccessorImpl";
}

bool is_accessor_loader(const Loader* loader) {
  const Class* klass = loader->is_boot() ? nullptr : loader->object->klass();
  return klass != nullptr && klass->loader->is_boot() &&
         klass->name == "jdk/internal/reflect/DelegatingClassLoader";
}

bool can_access_class(Class* accessor, Class* target) {
  return class_access(accessor, target) == ClassAccess::granted;
}

std::string describe_module_refusal(JavaThread& thread, Class* accessor, Class* target) {
  const auto identify = [&](const Class* klass) {
    if (klass->module->is_named()) return describe_module(klass->module);
    return fmt::format("unnamed module @{:#010x}", identity_hash(thread, module_object_of(klass)));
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

void check_member_access(JavaThread& thread, Class* accessor, Class* referenced, const Method& method) {
  if (can_access_member(thread, accessor, referenced, method)) return;
  throw_inaccessible(thread, accessor, method, fmt::format("method '{}'", method.external_name()));
}

void check_member_access(JavaThread& thread, Class* accessor, Class* referenced, const Field& field) {
  if (can_access_member(thread, accessor, referenced, field)) return;
  throw_inaccessible(thread, accessor, field,
                     fmt::format("field {}.{}", field.holder->external_name(), field.name));
}

void check_package_access(JavaThread& thread, const Loader* loader, Class* accessor, Class* target) {
  static constinit KnownMethod check{"java/lang/ClassLoader", "checkPackageAccess",
                                     "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V"};
  target = target->element();
  if (loader->is_boot() || target->is_primitive()) return;
  const Root domain(thread, mirror_fields::protection_domain.get(accessor->mirror()));
  const Root loader_object(thread, loader->object), mirror(thread, target->mirror());
  if (!domain.is_null()) check.call(thread, loader_object, mirror, domain);
}

std::string describe_loader(const Loader* loader) {
  if (loader->is_boot()) return "'bootstrap'";
  const Ref name = loader_name_and_id.get(loader->object);
  return name != nullptr ? to_modified_utf8(name) : loader->object->klass()->external_name();
}

std::string describe_origin(Class* klass) {
  return fmt::format("{} is in {}", klass->external_name(), describe_place(klass));
}

std::string describe_origins(Class* first, Class* second) {
  if (first->module != second->module) return describe_origin(first) + "; " + describe_origin(second);
  return fmt::format("{} and {} are in {}", first->external_name(), second->external_name(),
                     describe_place(first));
}

}  // namespace fermata::vm
