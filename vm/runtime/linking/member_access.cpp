#include "runtime/linking/member_access.hpp"

#include <fmt/core.h>

#include "platform/release.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/classes/origins.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/resolution.hpp"

namespace fermata::vm {
namespace {

Class* find_nest_host(JavaThread& thread, Class* klass) {
  if (klass->file == nullptr || klass->file->nest_host == 0) return klass;
  try {
    Class* host = resolve_class(thread, klass, klass->file->nest_host);
    const bool is_listed = host->file != nullptr && host->is_in_package_of(klass) &&
                           lists_class(thread, host, host->file->nest_members, *klass);
    return is_listed ? host : klass;
  } catch (const JavaException&) {
    if (is_instance_of(thread.exceptions.pending, "java/lang/VirtualMachineError")) throw;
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

}  // namespace

Class* nest_host_of(JavaThread& thread, Class* klass) {
  // The release store pairs with the acquire load. Racing threads find the same host.
  Class* host = klass->nest_host.load(std::memory_order_acquire);
  if (host == nullptr)
    klass->nest_host.store(host = find_nest_host(thread, klass), std::memory_order_release);
  return host;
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
  if (loader->is_boot() || target->is_primitive() || !jdk_release().has_security_manager) return;
  const Root domain(thread, mirror_fields::protection_domain.get(accessor->mirror()));
  const Root loader_object(thread, loader->object), mirror(thread, target->mirror());
  if (!domain.is_null()) check.call(thread, loader_object, mirror, domain);
}

}  // namespace fermata::vm
