#include "runtime/linking/method_handles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "classfile/descriptor.hpp"
#include "objects/core_classes.hpp"
#include "objects/layout.hpp"
#include "objects/loader.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/cells.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/link_records.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

constexpr const char* natives = "java/lang/invoke/MethodHandleNatives";
constinit KnownMethod find_type{natives, "findMethodHandleType",
                                "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;"};
constinit KnownMethod link_handle{natives, "linkMethodHandleConstant",
                                  "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)"
                                  "Ljava/lang/invoke/MethodHandle;"};
constinit KnownMethod link_method{natives, "linkMethod",
                                  "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;"
                                  "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
constinit KnownMethod link_site{natives, "linkCallSite",
                                "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
                                "Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
constinit KnownMethod link_indexed_site{
    natives, "linkCallSite",
    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
    "Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
constinit KnownMethod link_constant{
    natives, "linkDynamicConstant",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
    "Ljava/lang/Object;)Ljava/lang/Object;"};
constinit KnownMethod link_indexed_constant{
    natives, "linkDynamicConstant",
    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
    "Ljava/lang/Object;)Ljava/lang/Object;"};

// linkToNative passes its call on to no other Java method, so it is an ordinary native one.
constexpr std::pair<std::string_view, Linker> linker_names[] = {
    {"invokeBasic", Linker::invoke_basic},     {"linkToStatic", Linker::to_static},
    {"linkToSpecial", Linker::to_special},     {"linkToVirtual", Linker::to_virtual},
    {"linkToInterface", Linker::to_interface}, {"linkToNative", Linker::none},
};

struct LinkerMethod {
  MethodInfo info;
  Method method;
};

// Guarded by metadata_lock. Lambda forms erase their types, so there are few descriptors.
auto& linker_methods = immortal<std::map<std::pair<Linker, std::string>, LinkerMethod>>();

void bind_member(Ref member_name, Class* holder, Member* member, int32_t flags, ReferenceKind kind) {
  member_name_fields::holder.set(member_name, holder->mirror());
  member_name_fields::flags.set(
      member_name, member->flags | flags | static_cast<int32_t>(kind) << member_name_flags::kind_shift);
  member_name_target.set(member_name, member);
}

Class* load_accessible_type(JavaThread& thread, Class* context, std::string_view descriptor) {
  Class* type = load_type(thread, context, descriptor);
  check_class_access(thread, context, type);
  return type;
}

// The bootstrap method of a dynamic constant or call site, and what it is to be told.
class Bootstrap {
 public:
  Bootstrap(JavaThread& thread, const Pool& pool, uint16_t index)
      : caller(thread, pool.klass->mirror()), method(thread), name(thread), type(thread), arguments(thread) {
    static constinit KnownMethod wrapper{"java/lang/BootstrapMethodError", "<init>",
                                         "(Ljava/lang/Throwable;)V"};
    try {
      resolve(thread, pool, index);
    } catch (const JavaException&) {
      // A class loader may throw anything.
      if (is_instance_of(thread.exceptions.pending, "java/lang/Error")) throw;
      const Root cause(thread, take_pending_exception(thread));
      throw_object(thread, wrapper.construct(thread, cause));
    }
  }

  Root caller, method, name, type, arguments;

 private:
  void resolve(JavaThread& thread, const Pool& pool, uint16_t index) {
    const BootstrapMethod& bootstrap = pool.file->bootstrap_methods[pool.constants()[index].first];
    const NameAndType site = pool.constants().name_and_type_of(index);
    method.set(resolve_constant(thread, pool, bootstrap.method_handle));
    name.set(intern(thread, site.name));
    type.set(site.descriptor[0] == '(' ? make_method_type(thread, pool.klass, site.descriptor)
                                       : load_accessible_type(thread, pool.klass, site.descriptor)->mirror());
    if (bootstrap.arguments.empty()) return;
    arguments.set(new_array(thread, core.object_array, static_cast<int32_t>(bootstrap.arguments.size())));
    for (int32_t at = 0; const uint16_t argument : bootstrap.arguments) {
      set_element(arguments, at++, resolve_constant(thread, pool, argument));
      thread.poll();
    }
  }
};

// `upcall` returns the adapter's MemberName, and puts the appendix into the array that it is given.
const LinkedCall* link_call(JavaThread& thread, Class* caller, uint64_t key,
                            FunctionRef<Ref(Handle)> upcall) {
  const LinkedCall* published = nullptr;
  const auto is_published = [&] {
    const auto& calls = link_records_of(caller).calls;
    if (const auto known = calls.find(key); known != calls.end()) published = &known->second;
    return published != nullptr;
  };
  if (const std::lock_guard lock(metadata_lock); is_published()) return published;
  LinkedCall call{};
  const ScopeExit free_if_lost([&] {
    if (published != nullptr && published->adapter_name == call.adapter_name) return;
    const std::lock_guard lock(metadata_lock);
    for (HeapSlot* cell : {call.adapter_name, call.appendix}) {
      if (cell != nullptr) free_cell(caller->group, cell);
    }
  });
  const auto attempt = [&] {
    const Root appendix_box(thread, new_array(thread, core.object_array, 1));
    const Root adapter(thread, upcall(appendix_box));
    const Root appendix(thread, load_element(appendix_box, 0));
    call.adapter_name = new_cell(thread, caller->group, adapter);
    call.adapter = static_cast<Method*>(member_name_target.get(adapter));
    if (!appendix.is_null()) call.appendix = new_cell(thread, caller->group, appendix);
  };
  const auto publish = [&] {
    published = &link_records_of(caller).calls.try_emplace(key, call).first->second;
  };
  resolve_remembering_failure(thread, caller, key, {attempt, publish, is_published});
  return published;
}

Method* resolve_handle_method(JavaThread& thread, Class* caller, Class* referenced, NameAndType member,
                              ReferenceKind kind) {
  if (member.name == "<clinit>") throw_new(thread, errors::no_such_method, member.name);
  const bool as_interface = kind == ReferenceKind::invoke_interface ||
                            (kind != ReferenceKind::invoke_virtual && referenced->is_interface());
  Method* method = resolve_method(thread, caller, referenced, member, as_interface);
  // The JDK links these through linkMethod; an unresolved name is what makes it do so.
  if (method == find_signature_polymorphic(method->holder, method->name) ||
      (method->is_constructor() && method->holder != referenced)) {
    throw_new(thread, errors::no_such_method,
              fmt::format("'{}'",
                          external_method_name(referenced->external_name(), member.name, member.descriptor)));
  }
  check_kind_of_method(thread, *method, kind == ReferenceKind::invoke_static,
                       kind == ReferenceKind::invoke_virtual);
  if (kind != ReferenceKind::invoke_special || caller == nullptr) return method;
  // For the instruction, the verifier sees to this.
  if (as_interface && referenced != caller &&
      std::ranges::find(caller->interfaces, referenced) == caller->interfaces.end()) {
    throw_new(
        thread, errors::incompatible_class_change,
        fmt::format("Interface method reference: '{}', is {} superinterface of {}", method->external_name(),
                    jdk_release().has_reworded_supertype_errors ? "not in a direct" : "in an indirect",
                    caller->external_name()));
  }
  return select_special_method(thread, caller, referenced, method);
}

}  // namespace

Member* resolve_handle_member(JavaThread& thread, Class* caller, Class* referenced, NameAndType member,
                              ReferenceKind kind) {
  if (referenced->is_array()) referenced = core.object;
  link_class(thread, referenced);
  if (kind >= ReferenceKind::invoke_virtual)
    return resolve_handle_method(thread, caller, referenced, member, kind);
  // The JDK checks access to fields itself.
  Field* field = resolve_field(thread, nullptr, referenced, member);
  if (caller != nullptr) constrain_loaders(thread, caller, *field);
  return field;
}

void bind_member_name(Ref member_name, Class* referenced, Method* method, ReferenceKind kind) {
  Class* holder = method->holder;
  if (method->is_static()) {
    kind = ReferenceKind::invoke_static;
  } else if (kind == ReferenceKind::invoke_special || method->table_index == Method::not_dispatched) {
    kind = ReferenceKind::invoke_special;
  } else if (holder->is_interface() && referenced->is_interface()) {
    kind = ReferenceKind::invoke_interface;
  } else {
    kind = ReferenceKind::invoke_virtual;
    // To the JDK a virtual method is always a class's, even if that class only inherits it from an interface.
    if (holder->is_interface()) holder = referenced;
  }
  const int32_t flags =
      (method->is_constructor() ? member_name_flags::is_constructor : member_name_flags::is_method) |
      (method->has_annotation(vm_annotation::caller_sensitive) ? member_name_flags::caller_sensitive : 0);
  bind_member(member_name, holder, method, flags, kind);
}

void bind_member_name(Ref member_name, Field* field, bool is_setter) {
  // By the order of the four kinds of field access.
  const int kind =
      static_cast<int>(ReferenceKind::get_field) + (field->is_static() ? 1 : 0) + (is_setter ? 2 : 0);
  bind_member(
      member_name, field->holder, field,
      member_name_flags::is_field | (field->is_trusted_final() ? member_name_flags::trusted_final : 0),
      static_cast<ReferenceKind>(kind));
}

Method* entry_of_method_handle(Ref handle) {
  static constinit KnownField<Ref> form{"java/lang/invoke/MethodHandle", "form"};
  static constinit KnownField<Ref> entry{"java/lang/invoke/LambdaForm", "vmentry"};
  return static_cast<Method*>(member_name_target.get(entry.get(form.get(handle))));
}

Method* find_signature_polymorphic(Class* klass, std::string_view name) {
  if (!klass->loader->is_boot() ||
      (klass->name != "java/lang/invoke/MethodHandle" && klass->name != "java/lang/invoke/VarHandle")) {
    return nullptr;
  }
  const auto method = std::ranges::find_if(klass->methods, [&](const Method& candidate) {
    return candidate.name == name && candidate.is_native() && (candidate.flags & access::is_varargs) != 0;
  });
  return method != klass->methods.end() ? &*method : nullptr;
}

Method* linker_method(Method* declaration, std::string_view descriptor) {
  const auto* known =
      std::ranges::find(linker_names, declaration->name, &std::pair<std::string_view, Linker>::first);
  if (known == std::end(linker_names)) return nullptr;
  const std::lock_guard lock(metadata_lock);
  const auto [entry, is_new] = linker_methods.try_emplace({known->second, std::string(descriptor)});
  auto& [info, method] = entry->second;
  if (is_new) {
    info.name = declaration->name;
    info.descriptor = entry->first.second;
    info.flags = declaration->flags & ~access::is_varargs;
    info.argument_slots = parameter_slots(descriptor) + (declaration->is_static() ? 0 : 1);
    describe_method(method, declaration->holder, info);
    method.linker = known->second;
    info.vm_annotations = vm_annotation::hidden;
    method.entry = declaration->entry.load();  // Pairs with nothing: it was set as the class was defined.
  }
  return &method;
}

const LinkedCall* link_polymorphic_call(JavaThread& thread, const Pool& pool, uint16_t index) {
  return link_call(thread, pool.klass, pool.key(index), [&](Handle appendix_box) {
    const NameAndType member = pool.constants().name_and_type_of(index);
    const Root holder(thread, resolve_class(thread, pool, pool.constants()[index].first)->mirror());
    const Root mirror(thread, pool.klass->mirror()), name(thread, intern(thread, member.name));
    const Root type(thread, make_method_type(thread, pool.klass, member.descriptor));
    return link_method.call<Ref>(thread, mirror, static_cast<int32_t>(ReferenceKind::invoke_virtual), holder,
                                 name, type, appendix_box);
  });
}

const LinkedCall* link_call_site(JavaThread& thread, Method* caller, uint32_t bci, uint16_t index) {
  const Pool pool(*caller);
  // Each invokedynamic is a call site of its own, even if it shares its constant. The 1 keeps the key apart
  // from those of constants.
  const uint64_t key = pool.key((caller->index() + 1) << 16 | bci);
  return link_call(thread, pool.klass, key, [&](Handle appendix_box) {
    const Bootstrap site(thread, pool, index);
    if (!jdk_release().passes_constant_index)
      return link_site.call<Ref>(thread, site.caller, site.method, site.name, site.type, site.arguments,
                                 appendix_box);
    return link_indexed_site.call<Ref>(thread, site.caller, int32_t{index}, site.method, site.name, site.type,
                                       site.arguments, appendix_box);
  });
}

Ref make_method_type(JavaThread& thread, Class* context, std::string_view descriptor) {
  const MethodDescriptor parts = split_method_descriptor(descriptor);
  const Root parameters(thread,
                        new_array(thread, core.class_array, static_cast<int32_t>(parts.parameters.size())));
  for (int32_t index = 0; const std::string_view parameter : parts.parameters) {
    set_element(parameters, index++, load_accessible_type(thread, context, parameter)->mirror());
  }
  const Root result(thread, load_accessible_type(thread, context, parts.result)->mirror());
  return find_type.call<Ref>(thread, result, parameters);
}

Ref make_method_handle(JavaThread& thread, const Pool& pool, uint16_t index) {
  const ConstantPool& constants = pool.constants();
  const Constant& handle = constants[index];
  const NameAndType member = constants.name_and_type_of(handle.second);
  Class* referenced = resolve_class(thread, pool, constants[handle.second].first);
  const bool is_field = constants[handle.second].tag == Tag::field;
  if (!is_field)
    check_kind_of_class(thread, referenced, constants[handle.second].tag == Tag::interface_method);
  const Root caller(thread, pool.klass->mirror()), holder(thread, referenced->mirror());
  const Root name(thread, intern(thread, member.name));
  const Root type(thread, is_field ? load_accessible_type(thread, pool.klass, member.descriptor)->mirror()
                                   : make_method_type(thread, pool.klass, member.descriptor));
  // The JDK resolves the member too, but would turn every error into one of two kinds.
  if (find_signature_polymorphic(referenced, member.name) == nullptr)
    resolve_handle_member(thread, pool.klass, referenced, member, static_cast<ReferenceKind>(handle.first));
  return link_handle.call<Ref>(thread, caller, int32_t{handle.first}, holder, name, type);
}

Ref make_dynamic_constant(JavaThread& thread, const Pool& pool, uint16_t index) {
  const Bootstrap site(thread, pool, index);
  if (!jdk_release().passes_constant_index)
    return link_constant.call<Ref>(thread, site.caller, site.method, site.name, site.type, site.arguments);
  return link_indexed_constant.call<Ref>(thread, site.caller, int32_t{index}, site.method, site.name,
                                         site.type, site.arguments);
}

}  // namespace fermata::vm
