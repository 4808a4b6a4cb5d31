// Builds Method, Constructor and Field objects field by field, which is much faster than interpreting their
// constructors.
#include "natives/reflection.hpp"

#include "classfile/bytecode.hpp"
#include "classfile/descriptor.hpp"
#include "natives/java_values.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

// The three classes each declare their own copy of the fields that they have in common.
struct MemberLayout {
  const char* name;
  KnownClass klass{name};
  KnownField<Ref> holder{name, "clazz"}, signature{name, "signature"}, annotations{name, "annotations"};
  KnownField<int32_t> slot{name, "slot"}, modifiers{name, "modifiers"};
  // Not in Constructor.
  KnownField<Ref> member_name{name, "name"};
  // Not in Field.
  KnownField<Ref> parameter_types{name, "parameterTypes"}, exception_types{name, "exceptionTypes"};
  KnownField<Ref> parameter_annotations{name, "parameterAnnotations"};
};

constinit MemberLayout method_layout{"java/lang/reflect/Method"};
constinit MemberLayout constructor_layout{"java/lang/reflect/Constructor"};
constinit MemberLayout field_layout{"java/lang/reflect/Field"};
constinit KnownField<Ref> return_type{"java/lang/reflect/Method", "returnType"};
constinit KnownField<Ref> annotation_default{"java/lang/reflect/Method", "annotationDefault"};
constinit KnownField<Ref> field_type{"java/lang/reflect/Field", "type"};
constinit KnownField<bool> trusted_final{"java/lang/reflect/Field", "trustedFinal"};

const MemberLayout& layout_of(Ref executable) {
  constexpr std::string_view method_class = "java/lang/reflect/Method";
  return executable->klass()->name == method_class ? method_layout : constructor_layout;
}

Ref new_member(JavaThread& thread, const MemberLayout& layout, Class* holder, const MemberInfo& info,
               ptrdiff_t slot, int32_t modifiers) {
  const Root member(thread, new_instance(thread, layout.klass.get(thread)));
  layout.holder.set(member, holder->mirror());
  layout.slot.set(member, static_cast<int32_t>(slot));
  layout.modifiers.set(member, modifiers);
  layout.signature.set(member, new_string_or_null(thread, info.generic_signature));
  layout.annotations.set(member, new_byte_array_or_null(thread, info.annotations));
  // Class.getMethod and its kin compare names by identity.
  if (&layout != &constructor_layout) layout.member_name.set(member, intern(thread, info.name));
  return member;
}

Ref declared_exceptions(JavaThread& thread, const Method& method) {
  const Bytes indices = method.info->exceptions;
  const Pool pool(method);
  return new_array_of(thread, core.klass, indices.size() / 2, [&](size_t i) {
    return resolve_class(thread, pool, read_u2(&indices[2 * i]))->mirror();
  });
}

}  // namespace

Ref new_reflected_method(JavaThread& thread, Method* method) {
  Class* holder = method->holder;
  const Root keeps_holder(thread, holder->mirror());
  const MemberLayout& layout = method->name.starts_with('<') ? constructor_layout : method_layout;
  const auto keeps_info = holder->file;
  const MethodInfo& info = *method->info;
  const MethodDescriptor types = split_method_descriptor(method->descriptor);
  const Root result(thread, new_member(thread, layout, holder, info, method->index(), method->flags));
  layout.parameter_types.set(result, new_array_of(thread, core.klass, types.parameters.size(), [&](size_t i) {
                               return load_type(thread, holder, types.parameters[i])->mirror();
                             }));
  if (&layout == &method_layout) {
    return_type.set(result, load_type(thread, holder, types.result)->mirror());
    annotation_default.set(result, new_byte_array_or_null(thread, info.annotation_default));
  }
  layout.exception_types.set(result, declared_exceptions(thread, *method));
  layout.parameter_annotations.set(result, new_byte_array_or_null(thread, info.parameter_annotations));
  return result;
}

Ref new_reflected_field(JavaThread& thread, Field* field) {
  Class* holder = field->holder;
  const Root keeps_holder(thread, holder->mirror());
  const auto keeps_info = holder->file;
  const Root result(thread, new_member(thread, field_layout, holder, *field->info,
                                       field - holder->fields.data(), field->flags));
  field_type.set(result, load_type(thread, holder, field->descriptor)->mirror());
  trusted_final.set(result, field->is_trusted_final());
  return result;
}

Method* method_of_reflected(Ref executable) {
  const MemberLayout& layout = layout_of(executable);
  return &class_of_mirror(layout.holder.get(executable))->methods[layout.slot.get(executable)];
}

Field* field_of_reflected(Ref field) {
  return &class_of_mirror(field_layout.holder.get(field))->fields[field_layout.slot.get(field)];
}

Ref reflected_parameter_types(Ref executable) {
  return layout_of(executable).parameter_types.get(executable);
}

Ref allocate_instance(JavaThread& thread, Class* klass) {
  if (klass->is_primitive()) throw_new(thread, errors::instantiation);
  if (klass->is_array() || klass->is_abstract() || klass->is_interface()) {
    throw_new(thread, errors::instantiation, klass->external_name());
  }
  if (klass == core.klass) throw_new(thread, "java/lang/IllegalAccessException", klass->external_name());
  if (!klass->is_initialized()) initialize_class(thread, klass);
  return new_instance(thread, klass);
}

}  // namespace fermata::vm
