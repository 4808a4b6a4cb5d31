// Decides assignability and protected access, loading classes as late as possible.
#include "classfile/verification_types.hpp"

#include "classfile/descriptor.hpp"

namespace fermata::vm {

SlotType SlotType::of_descriptor(std::string_view field_descriptor) {
  const auto dimensions = static_cast<uint16_t>(field_descriptor.find_first_not_of('['));
  const char letter = field_descriptor[dimensions];
  if (letter != 'L' && dimensions == 0)
    return letter == 'J' || letter == 'F' || letter == 'D' ? of_primitive(letter) : int_type;
  SlotType type{reference, letter, dimensions};
  if (letter == 'L')
    type.name = field_descriptor.substr(dimensions + 1, field_descriptor.size() - dimensions - 2);
  return type;
}

SlotType SlotType::of_class_constant(const ConstantPool& constants, uint16_t index) {
  if (!constants.has(index, Tag::class_name)) refuse_code("Constant {} is not a class", index);
  const std::string_view name = constants.text_of(index);
  return name.starts_with('[') ? of_descriptor(name) : of_class(name);
}

std::string SlotType::describe() const {
  switch (kind) {
    case top: return "an unusable value";
    case second_half: return "half of a " + of_primitive(letter).describe();
    case null: return "null";
    case uninitialized_this: return "the uninitialized this";
    case uninitialized: return fmt::format("the uninitialized object from offset {}", creator);
    default: return external_type_name(fmt::format("{}{}{};", std::string(dimensions, '['), letter, name));
  }
}

TypeOracle::Handle TypeOracle::load(std::string_view name) {
  if (name == current_type_.name) return hierarchy_.current();
  Handle& loaded = loaded_[name];
  if (loaded == nullptr) loaded = hierarchy_.load(name);
  return loaded;
}

bool TypeOracle::is_interface(Handle loaded) {
  return (hierarchy_.file_of(loaded).flags & access::is_interface) != 0;
}

bool TypeOracle::is_subclass(Handle loaded, Handle ancestor) {
  for (; loaded != nullptr && loaded != ancestor; loaded = hierarchy_.superclass(loaded)) work_.spend(1);
  return loaded != nullptr;
}

bool TypeOracle::is_assignable(const SlotType& from, const SlotType& to) {
  work_.spend_on(to.name);
  if (to.kind == SlotType::top || from == to) return true;
  if (to.kind != SlotType::reference) return false;
  if (from.kind != SlotType::reference) return from.kind == SlotType::null;

  // Strip the target's dimensions from both; what remains must be two reference types.
  if (to.letter != 'L' || from.dimensions < to.dimensions) return false;
  const bool is_from_array = from.dimensions > to.dimensions;
  if (!is_from_array && from.letter != 'L') return false;
  if (to.name == object_type.name) return true;

  work_.spend(8);
  const Handle target = load(to.name);
  if (is_from_array) return to.name == "java/lang/Cloneable" || to.name == "java/io/Serializable";
  // Interfaces are checked at run time, by invokeinterface and aastore.
  return is_interface(target) || is_subclass(load(from.name), target);
}

bool TypeOracle::is_superclass_name(std::string_view name) {
  for (Handle above = hierarchy_.superclass(hierarchy_.current()); above != nullptr;
       above = hierarchy_.superclass(above)) {
    work_.spend_on(name);
    if (hierarchy_.file_of(above).name() == name) return true;
  }
  return false;
}

bool TypeOracle::is_protected_elsewhere(Handle holder, NameAndType member) {
  if (!is_subclass(hierarchy_.current(), holder)) return false;
  const bool is_method = member.descriptor.starts_with('(');
  for (; holder != nullptr; holder = hierarchy_.superclass(holder)) {
    const ClassFile& file = hierarchy_.file_of(holder);
    work_.spend(is_method ? file.methods.size() : file.fields.size());
    const MemberInfo* found = is_method ? static_cast<const MemberInfo*>(find_member(file.methods, member))
                                        : find_member(file.fields, member);
    if (found != nullptr)
      return (found->flags & access::is_protected) != 0 && !hierarchy_.is_in_current_package(holder);
  }
  return false;
}

bool TypeOracle::may_access(const SlotType& holder, NameAndType member, const SlotType& receiver) {
  if (receiver == current_type_ || holder.is_array() || !is_superclass_name(holder.name)) return true;
  if (!is_protected_elsewhere(load(holder.name), member)) return true;
  // An array's clone is public.
  if (receiver.is_array() && holder == object_type && member.name == "clone") return true;
  // That every object passes for an interface must not open Object's protected methods to it.
  return receiver != object_type && is_assignable(receiver, current_type_);
}

}  // namespace fermata::vm
