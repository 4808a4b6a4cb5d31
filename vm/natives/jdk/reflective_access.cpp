// Using members and arrays through java.lang.reflect: Method, Constructor, Field and Array.
#include <fmt/core.h>

#include "classfile/bytecode.hpp"
#include "classfile/syntax.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/reflection.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/sampling.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/initialization.hpp"

namespace fermata::vm {
namespace {

[[noreturn]] void throw_mismatch(JavaThread& thread) {
  throw_new(thread, errors::illegal_argument, "argument type mismatch");
}

// These two reach a safepoint only by throwing.
Slot widen_or_throw(JavaThread& thread, Primitive primitive, Type to) {
  const std::optional<Slot> widened = widen(primitive, to);
  if (!widened) throw_mismatch(thread);
  return *widened;
}

Slot convert_argument(JavaThread& thread, Ref value, const Class* type) {
  if (!type->is_primitive()) {
    if (value != nullptr && !value->klass()->is_subtype_of(type)) throw_mismatch(thread);
    return Slot::of(value);
  }
  if (value == nullptr) throw_new(thread, errors::illegal_argument);
  const std::optional<Primitive> primitive = unbox(value);
  if (!primitive) throw_mismatch(thread);
  return widen_or_throw(thread, *primitive, type->type);
}

Slot wrap_exceptions(JavaThread& thread, FunctionRef<Slot()> action) {
  static constinit KnownMethod wrapper{"java/lang/reflect/InvocationTargetException", "<init>",
                                       "(Ljava/lang/Throwable;)V"};
  try {
    return action();
  } catch (const JavaException&) {
    const Root cause(thread, take_pending_exception(thread));
    throw_object(thread, wrapper.construct(thread, cause));
  }
}

Slot call_reflectively(JavaThread& thread, Handle executable, Method* target, Handle receiver,
                       Handle arguments) {
  const Ref types = reflected_parameter_types(executable);
  if (types->length != (arguments.is_null() ? 0 : arguments->length)) {
    throw_new(thread, errors::illegal_argument, "wrong number of arguments");
  }
  std::vector<Slot> slots;
  slots.reserve(target->argument_slots);
  if (!target->is_static()) slots.push_back(Slot::of(receiver.get()));
  for (int32_t i = 0; i < types->length; ++i) {
    const Class* type = class_of_mirror(load_element(types, i));
    slots.push_back(convert_argument(thread, load_element(arguments, i), type));
    if (slot_count(type->type) == 2) slots.emplace_back();
  }
  return wrap_exceptions(thread, [&] { return call_with_slots(thread, target, slots); });
}

Ref invoke(JavaThread& thread, Handle executable, Handle receiver, Handle arguments) {
  Method* method = method_of_reflected(executable);
  initialize_class(thread, method->holder);
  if (!method->is_static()) {
    require_non_null(thread, receiver);
    Class* klass = receiver->klass();
    if (!klass->is_subtype_of(method->holder)) {
      throw_new(thread, errors::illegal_argument, "object is not an instance of declaring class");
    }
    wrap_exceptions(thread, [&] {
      method = select_method(thread, klass, method);
      return Slot{};
    });
  }
  const Slot result = call_reflectively(thread, executable, method, receiver, arguments);
  if (method->result_type == Type::nothing) return nullptr;
  return method->result_type == Type::reference ? result.as<Ref>()
                                                : box(thread, {method->result_type, result});
}

constexpr Builtin method_accessor_methods[] = {builtin<invoke>("invoke0")};

Ref construct(JavaThread& thread, Handle executable, Handle arguments) {
  Method* constructor = method_of_reflected(executable);
  const Root object(thread, allocate_instance(thread, constructor->holder));
  call_reflectively(thread, executable, constructor, object, arguments);
  return object;
}

constexpr Builtin constructor_accessor_methods[] = {builtin<construct>("newInstance0")};

Ref get_parameters(JavaThread& thread, Handle self) {
  static constinit KnownClass parameter_class{"java/lang/reflect/Parameter"};
  static constinit KnownMethod new_parameter{"java/lang/reflect/Parameter", "<init>",
                                             "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V"};
  const Method* method = method_of_reflected(self);
  if (!method->info->parameters) return nullptr;
  const Bytes pairs = *method->info->parameters;
  const auto file = method->holder->file;
  const ConstantPool& constants = file->constants;
  const auto number_at = [&](size_t offset) -> int32_t { return read_u2(&pairs[offset]); };
  return new_array_of(thread, parameter_class.get(thread), pairs.size() / 4, [&](size_t i) {
    const size_t index = number_at(4 * i);
    if (index >= constants.size())
      throw_new(thread, errors::illegal_argument, "Constant pool index out of bounds");
    if (index != 0 && constants[index].tag != Tag::utf8) {
      throw_new(thread, errors::illegal_argument, "Wrong type at constant pool index");
    }
    const Root name(thread, index != 0 ? new_string(thread, constants.utf8(index)) : Ref());
    return new_parameter.construct(thread, name, number_at(4 * i + 2), self, static_cast<int32_t>(i));
  });
}

template <auto member_of>
Ref get_type_annotations(JavaThread& thread, Handle self) {
  const auto* member = member_of(self);
  const auto keeps_info = member->holder->file;
  return new_byte_array_or_null(thread, member->info->type_annotations);
}

constexpr Builtin executable_methods[] = {
    builtin<get_parameters>("getParameters0"),
    builtin<get_type_annotations<method_of_reflected>>("getTypeAnnotationBytes0"),
};

constexpr Builtin field_methods[] = {
    builtin<get_type_annotations<field_of_reflected>>("getTypeAnnotationBytes0")};

const Class* component_of(JavaThread& thread, Handle array) {
  require_non_null(thread, array);
  const Class* component = array->klass()->component;
  if (component == nullptr) throw_new(thread, errors::illegal_argument, "Argument is not an array");
  return component;
}

Type primitive_component_of(JavaThread& thread, Handle array) {
  const Class* component = component_of(thread, array);
  if (!component->is_primitive()) {
    throw_new(thread, errors::illegal_argument, "Argument is not an array of primitive type");
  }
  return component->type;
}

void check_index(JavaThread& thread, Handle array, int32_t index) {
  if (index < 0 || index >= array->length) throw_new(thread, errors::array_index);
}

// In an array of primitives.
void* element_address(JavaThread& thread, Handle array, int32_t index) {
  check_index(thread, array, index);
  return array->elements<char>() + (static_cast<size_t>(index) << array->klass()->element_shift);
}

int32_t get_length(JavaThread& thread, Handle array) {
  component_of(thread, array);
  return array->length;
}

Ref get_element(JavaThread& thread, Handle array, int32_t index) {
  const Type type = component_of(thread, array)->type;
  check_index(thread, array, index);
  if (type == Type::reference) return load_element(array, index);
  return box(thread, {type, load_primitive(type, element_address(thread, array, index))});
}

template <typename T, Type wanted>
T get_primitive(JavaThread& thread, Handle array, int32_t index) {
  const Type type = primitive_component_of(thread, array);
  return widen_or_throw(thread, {type, load_primitive(type, element_address(thread, array, index))}, wanted)
      .as<T>();
}

void set_boxed_element(JavaThread& thread, Handle array, int32_t index, Handle value) {
  const Class* component = component_of(thread, array);
  if (component->is_primitive()) {
    if (value.is_null()) throw_new(thread, errors::illegal_argument);
    void* address = element_address(thread, array, index);
    return store_primitive(component->type, address, convert_argument(thread, value, component));
  }
  check_index(thread, array, index);
  if (!value.is_null() && !value->klass()->is_subtype_of(component)) {
    throw_new(thread, errors::illegal_argument, "array element type mismatch");
  }
  set_element(array, index, value);
}

template <typename T, Type given>
void set_primitive(JavaThread& thread, Handle array, int32_t index, T value) {
  const Type type = primitive_component_of(thread, array);
  void* address = element_address(thread, array, index);
  store_primitive(type, address, widen_or_throw(thread, {given, Slot::of(value)}, type));
}

void require_length(JavaThread& thread, int32_t length) {
  if (length < 0) throw_new(thread, errors::negative_array_size, fmt::format("{}", length));
}

Ref new_one_dimension(JavaThread& thread, Class& component, int32_t length) {
  require_length(thread, length);
  return offer_as_sample(thread, new_array(thread, array_class_of(thread, &component), length));
}

Ref new_dimensions(JavaThread& thread, Class& component, Handle dimensions) {
  const int32_t count = get_length(thread, dimensions);
  if (count == 0 || std::cmp_greater(count, max_array_dimensions))
    throw_new(thread, errors::illegal_argument, "Wrong number of dimensions");
  const std::vector<int32_t> lengths(dimensions->elements<int32_t>(),
                                     dimensions->elements<int32_t>() + count);
  for (const int32_t length : lengths) require_length(thread, length);
  Class* array_class = &component;
  for (int32_t i = 0; i < count; ++i) array_class = array_class_of(thread, array_class);
  return new_multi_array(thread, array_class, lengths);
}

#define FERMATA_ELEMENT_ACCESS(name, T, type) \
  builtin<get_primitive<T, Type::type>>("get" name), builtin<set_primitive<T, Type::type>>("set" name)

constexpr Builtin array_methods[] = {
    builtin<get_length>("getLength"),
    builtin<get_element>("get"),
    builtin<set_boxed_element>("set"),
    builtin<new_one_dimension>("newArray"),
    builtin<new_dimensions>("multiNewArray"),
    FERMATA_ELEMENT_ACCESS("Boolean", bool, boolean),
    FERMATA_ELEMENT_ACCESS("Byte", int8_t, byte),
    FERMATA_ELEMENT_ACCESS("Char", uint16_t, character),
    FERMATA_ELEMENT_ACCESS("Short", int16_t, short_integer),
    FERMATA_ELEMENT_ACCESS("Int", int32_t, integer),
    FERMATA_ELEMENT_ACCESS("Long", int64_t, long_integer),
    FERMATA_ELEMENT_ACCESS("Float", float, single_float),
    FERMATA_ELEMENT_ACCESS("Double", double, double_float),
};

}  // namespace

extern const BuiltinClass method_accessor_builtins{"jdk/internal/reflect/NativeMethodAccessorImpl",
                                                   method_accessor_methods};
extern const BuiltinClass constructor_accessor_builtins{"jdk/internal/reflect/NativeConstructorAccessorImpl",
                                                        constructor_accessor_methods};
extern const BuiltinClass direct_method_accessor_builtins{
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", method_accessor_methods};
extern const BuiltinClass direct_constructor_accessor_builtins{
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor", constructor_accessor_methods};
extern const BuiltinClass executable_builtins{"java/lang/reflect/Executable", executable_methods};
extern const BuiltinClass field_builtins{"java/lang/reflect/Field", field_methods};
extern const BuiltinClass array_builtins{"java/lang/reflect/Array", array_methods};

}  // namespace fermata::vm
