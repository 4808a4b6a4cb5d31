// Who is calling: Reflection, AccessController, SecurityManager, and the loader that deserialization uses.
#include "frames/stack_walk.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/forwarding.hpp"
#include "runtime/linking/member_access.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

constexpr std::string_view constructor_accessor = "jdk/internal/reflect/ConstructorAccessorImpl";
constexpr std::string_view access_controller = "java/security/AccessController";

Class* get_caller_class(JavaThread& thread) {
  StackWalk frame(thread.stack);
  frame.next();
  if (!frame) return nullptr;
  if (!frame.method()->has_annotation(vm_annotation::caller_sensitive)) {
    throw_new(thread, errors::internal, "CallerSensitive annotation expected at frame 1");
  }
  for (frame.next(); frame; frame.next()) {
    if (!only_forwards(*frame.method())) return frame.method()->holder;
  }
  return nullptr;
}

int32_t get_class_access_flags(JavaThread&, Class& klass) {
  return klass.is_primitive() ? access::is_public | access::is_abstract | access::is_final : klass.flags;
}

bool are_nestmates(JavaThread& thread, Class& first, Class& second) {
  return nest_host_of(thread, &first) == nest_host_of(thread, &second);
}

constexpr Builtin reflection_methods[] = {
    builtin<get_caller_class>("getCallerClass"),
    builtin<get_class_access_flags>("getClassAccessFlags"),
    builtin<are_nestmates>("areNestMates"),
};

Ref get_class_context(JavaThread& thread, Unused) {
  std::vector<Class*> classes;
  for (StackWalk frame(thread.stack); frame; frame.next()) {
    const Method& method = *frame.method();
    if (!method.is_native() && !only_forwards(method)) classes.push_back(method.holder);
    thread.poll();
  }
  return new_class_array(thread, classes);
}

constexpr Builtin security_manager_methods[] = {builtin<get_class_context>("getClassContext")};

Ref latest_user_defined_loader(JavaThread& thread) {
  for (StackWalk frame(thread.stack); frame; frame.next()) {
    const Class* klass = frame.method()->holder;
    if (!is_privileged(klass->loader) && !is_subclass_of(klass, method_accessor) &&
        !is_subclass_of(klass, constructor_accessor)) {
      return klass->loader->object;
    }
    thread.poll();
  }
  return nullptr;
}

constexpr Builtin vm_methods[] = {builtin<latest_user_defined_loader>("latestUserDefinedLoader0")};

Ref protection_domain_of(const Class* klass) { return mirror_fields::protection_domain.get(klass->mirror()); }

// The domains on the stack, down to the caller of the latest doPrivileged. Null stands for all permissions.
Ref get_stack_context(JavaThread& thread) {
  static constexpr const char* holder = "java/security/AccessControlContext";
  static constinit KnownClass context_class{holder}, domain_class{"java/security/ProtectionDomain"};
  static constinit KnownField<Ref> domains_field{holder, "context"}, limit_field{holder, "privilegedContext"};
  static constinit KnownField<bool> privileged{holder, "isPrivileged"}, authorized{holder, "isAuthorized"};

  std::vector<const Class*> classes;  // One for each run of frames in the same domain.
  Root limit(thread);
  bool is_privileged_call = false;
  for (StackWalk frame(thread.stack); frame && !is_privileged_call; frame.next()) {
    thread.poll();
    const Class* klass = frame.method()->holder;
    is_privileged_call = frame.method()->name == "executePrivileged" && klass->name == access_controller;
    if (is_privileged_call) {
      // Its parameters are (action, context, caller), and it keeps the last two alive for this walk.
      limit.set(frame.local(1).as<Ref>());
      auto* caller = frame.local(2).as<Object*>();
      if (caller != nullptr) klass = class_of_mirror(caller);
    }
    const Ref domain = protection_domain_of(klass);
    if (domain != nullptr && (classes.empty() || protection_domain_of(classes.back()) != domain)) {
      classes.push_back(klass);
    }
  }
  if (classes.empty() && is_privileged_call && limit.is_null()) return nullptr;

  const Root context(thread, new_instance(thread, context_class.get(thread)));
  if (!classes.empty()) {
    domains_field.set(context, new_array_of(thread, domain_class.get(thread), classes.size(),
                                            [&](size_t i) { return protection_domain_of(classes[i]); }));
  }
  limit_field.set(context, limit);
  privileged.set(context, is_privileged_call);
  authorized.set(context, true);
  return context;
}

Ref get_inherited_context(JavaThread& thread) {
  static constinit KnownField<Ref> inherited{"java/lang/Thread", "inheritedAccessControlContext"};
  return thread.object != nullptr ? inherited.get(thread.current_object) : Ref();
}

Ref get_protection_domain(JavaThread&, Class& klass) { return protection_domain_of(&klass); }

constexpr Builtin access_controller_methods[] = {
    builtin<get_stack_context>("getStackAccessControlContext"),
    builtin<get_inherited_context>("getInheritedAccessControlContext"),
    builtin<get_protection_domain>("getProtectionDomain"),
    builtin<keep_argument_alive>("ensureMaterializedForStackWalk"),
};

}  // namespace

extern const BuiltinClass reflection_builtins{"jdk/internal/reflect/Reflection", reflection_methods};
extern const BuiltinClass security_manager_builtins{"java/lang/SecurityManager", security_manager_methods};
extern const BuiltinClass latest_loader_builtins{"jdk/internal/misc/VM", vm_methods};
extern const BuiltinClass access_controller_builtins{access_controller, access_controller_methods};

}  // namespace fermata::vm
