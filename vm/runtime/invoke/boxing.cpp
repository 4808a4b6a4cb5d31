#include "runtime/invoke/boxing.hpp"

#include <algorithm>

#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm {
namespace {

struct BoxClass {
  constexpr BoxClass(Type type, const char* name)
      : type(type), name(name), klass(name), value(name, "value") {}
  Type type;
  std::string_view name;
  KnownClass klass;
  FieldOffset value;
};

constinit BoxClass box_classes[] = {
    {Type::integer, "java/lang/Integer"},     {Type::long_integer, "java/lang/Long"},
    {Type::boolean, "java/lang/Boolean"},     {Type::double_float, "java/lang/Double"},
    {Type::character, "java/lang/Character"}, {Type::single_float, "java/lang/Float"},
    {Type::byte, "java/lang/Byte"},           {Type::short_integer, "java/lang/Short"},
};

std::string_view wider_types(Type type) {
  constexpr std::string_view ascending = "BSIJFD";
  if (type == Type::boolean) return {};
  return ascending.substr(ascending.find(type == Type::character ? 'S' : static_cast<char>(type)) + 1);
}

}  // namespace

Ref box(JavaThread& thread, Primitive primitive) {
  const BoxClass& box = *std::ranges::find(box_classes, primitive.type, &BoxClass::type);
  const Ref object = new_instance(thread, box.klass.get(thread));
  store_primitive(primitive.type, object->address<char>(box.value.in(object)), primitive.value);
  return object;
}

std::optional<Primitive> unbox(Ref object) {
  if (object == nullptr || !object->klass()->loader->is_boot()) return {};
  const BoxClass* box = std::ranges::find(box_classes, object->klass()->name, &BoxClass::name);
  if (box == std::end(box_classes)) return {};
  return Primitive{box->type, load_primitive(box->type, object->address<char>(box->value.in(object)))};
}

std::optional<Slot> widen(Primitive primitive, Type to) {
  if (primitive.type == to) return primitive.value;
  if (wider_types(primitive.type).find(static_cast<char>(to)) == std::string_view::npos) return {};
  return with_primitive_type(primitive.type, [&]<typename From>(From) {
    return with_primitive_type(to, [&]<typename To>(To) {
      return Slot::of(static_cast<To>(primitive.value.as<From>()));  // NOLINT(bugprone-signed-char-misuse)
    });
  });
}

Slot load_primitive(Type type, const void* address) {
  return with_primitive_type(type, [&]<typename T>(T) { return Slot::of(*static_cast<const T*>(address)); });
}

void store_primitive(Type type, void* address, Slot value) {
  with_primitive_type(type, [&]<typename T>(T) { *static_cast<T*>(address) = value.as<T>(); });
}

}  // namespace fermata::vm
