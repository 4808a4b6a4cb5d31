// java.lang.invoke.MethodHandleNatives: resolving MemberNames and changing call sites.
#include <fmt/core.h>

#include "frames/compiler.hpp"
#include "natives/builtin.hpp"
#include "natives/foreign/downcalls.hpp"
#include "natives/reflection.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> name_field{"java/lang/invoke/MemberName", "name"};
constinit KnownField<Ref> type_field{"java/lang/invoke/MemberName", "type"};
constinit KnownField<Ref> call_site_target{"java/lang/invoke/CallSite", "target"};

bool is_field(Ref member_name) {
  return (member_name_fields::flags.get(member_name) & member_name_flags::is_field) != 0;
}

ReferenceKind kind_of(Ref member_name) {
  constexpr int32_t kind_mask = 0xf;
  return static_cast<ReferenceKind>(
      member_name_fields::flags.get(member_name) >> member_name_flags::kind_shift & kind_mask);
}

bool is_polymorphic(Method* method) {
  return method == find_signature_polymorphic(method->holder, method->name);
}

// A signature-polymorphic method is left unfilled, and the JDK makes an invoker for it.
void init(JavaThread& thread, Handle self, Handle reflected) {
  require_non_null(thread, reflected);
  if (is_instance_of(reflected, "java/lang/reflect/Field")) {
    bind_member_name(self, field_of_reflected(reflected), false);
  } else if (Method* method = method_of_reflected(reflected); !is_polymorphic(method)) {
    bind_member_name(self, method->holder, method, ReferenceKind::invoke_virtual);
  }
}

void expand(JavaThread& thread, Handle self) {
  const Member* member = member_name_target.get(self);
  if (member == nullptr) throw_new(thread, errors::internal, "nothing to expand");
  if (name_field.get(self) == nullptr) name_field.set(self, intern(thread, member->name));
  if (type_field.get(self) == nullptr) type_field.set(self, new_string(thread, member->descriptor));
}

// MemberName.type is a Class, a MethodType or a descriptor.
std::string descriptor_of(Ref type) {
  if (type->klass() == core.klass) return class_of_mirror(type)->descriptor();
  if (type->klass() == core.string) return to_modified_utf8(type);
  std::string descriptor = "(";
  const Ref parameters = method_type_fields::parameters.get(type);
  for (int32_t index = 0; index < parameters->length; ++index)
    descriptor += descriptor_of(load_element(parameters, index));
  return descriptor + ")" + descriptor_of(method_type_fields::result.get(type));
}

// The JDK checks access to the class itself.
void resolve_or_throw(JavaThread& thread, Handle self, Class* caller) {
  if (member_name_fields::holder.get(self) == nullptr || name_field.get(self) == nullptr ||
      type_field.get(self) == nullptr) {
    throw_new(thread, errors::illegal_argument, "nothing to resolve");
  }
  Class* referenced = class_of_mirror(member_name_fields::holder.get(self));
  const std::string name = to_modified_utf8(name_field.get(self)),
                    descriptor = descriptor_of(type_field.get(self));
  const ReferenceKind kind = kind_of(self);
  Member* member = resolve_handle_member(thread, caller, referenced, {name, descriptor}, kind);
  if (is_field(self))
    return bind_member_name(self, static_cast<Field*>(member), kind >= ReferenceKind::put_field);
  bind_member_name(self, referenced, static_cast<Method*>(member), kind);
}

Ref resolve(JavaThread& thread, Handle self, Class* caller, int32_t lookup_modes, bool is_speculative) {
  if (member_name_target.get(self) != nullptr) return self;
  // The public lookup gives Object as its caller, but no class's access rights or loader stand behind it.
  constexpr int32_t public_lookup_modes = 0x20;
  try {
    resolve_or_throw(thread, self, lookup_modes == public_lookup_modes ? nullptr : caller);
    return self;
  } catch (const JavaException&) {
    if (!is_speculative || !is_instance_of(thread.exceptions.pending, errors::linkage)) throw;
    take_pending_exception(thread);
    return nullptr;
  }
}

Field& field_of(JavaThread& thread, Handle member_name) {
  Member* member = member_name_target.get(member_name);
  if (member == nullptr || !is_field(member_name))
    throw_new(thread, errors::internal, "not a resolved field");
  return static_cast<Field&>(*member);
}

int64_t field_offset(JavaThread& thread, Handle self) { return field_of(thread, self).offset; }
Class* static_field_base(JavaThread& thread, Handle self) { return field_of(thread, self).holder; }

// For the JDK's assertions: an index that is negative unless the call dispatches, and a target.
Ref describe_for_assertions(JavaThread& thread, Handle self) {
  const ReferenceKind kind = kind_of(self);
  const bool dispatches = kind == ReferenceKind::invoke_virtual || kind == ReferenceKind::invoke_interface;
  const int64_t index = is_field(self) ? field_offset(thread, self)
                        : dispatches   ? static_cast<Method*>(member_name_target.get(self))->table_index
                                       : -1;
  const Root pair(thread, new_array(thread, core.object_array, 2));
  set_element(pair, 0, box(thread, {Type::long_integer, Slot::of(index)}));
  set_element(pair, 1, is_field(self) ? member_name_fields::holder.get(self) : self.get());
  return pair;
}

void set_target(JavaThread& thread, Handle site, Handle target) {
  store_reference_volatile(site->slot_at(call_site_target.in(site.get())), target.get());
  if (compiler != nullptr) compiler->note_new_target(thread, site);
}

// The VM keeps nothing in a call site's context.
void clear_context(JavaThread&, Unused) {}

// The JDK compares the constants that the VM lists here with its own. An empty answer ends the list.
int32_t named_constant(JavaThread&, int32_t, Unused) { return 0; }

constexpr Builtin methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<init>("init"),
    builtin<expand>("expand"),
    builtin<resolve>("resolve"),
    builtin<field_offset>("objectFieldOffset"),
    builtin<field_offset>("staticFieldOffset"),
    builtin<static_field_base>("staticFieldBase"),
    builtin<describe_for_assertions>("getMemberVMInfo"),
    builtin<set_target>("setCallSiteTargetNormal"),
    builtin<set_target>("setCallSiteTargetVolatile"),
    builtin<clear_context>("clearCallSiteContext"),
    builtin<named_constant>("getNamedCon"),
};

void refuse_reflective_call(JavaThread& thread, Unused, Unused) {
  throw_new(
      thread, errors::unsupported_operation,
      fmt::format("MethodHandle.{} cannot be invoked reflectively", thread.stack.top_frame->method->name));
}

constexpr Builtin handle_methods[] = {
    builtin<refuse_reflective_call>("invoke"),
    builtin<refuse_reflective_call>("invokeExact"),
    {"linkToNative", call_foreign_function, 1},  // Each descriptor that it is linked with takes this over.
};

}  // namespace

extern const BuiltinClass method_handle_natives_builtins{"java/lang/invoke/MethodHandleNatives", methods};
extern const BuiltinClass method_handle_builtins{"java/lang/invoke/MethodHandle", handle_methods};

}  // namespace fermata::vm
