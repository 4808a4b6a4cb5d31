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
  work_.spend_on(name);
  if (superclass_names_.empty()) {
    for (Handle above = hierarchy_.superclass(hierarchy_.current()); above != nullptr;
         above = hierarchy_.superclass(above)) {
      superclass_names_.insert(hierarchy_.file_of(above).name());
    }
  }
  return superclass_names_.contains(name);
}

bool TypeOracle::is_direct_superinterface(const SlotType& type) {
  work_.spend_on(type.name);
  if (interface_names_.empty()) {
    for (const uint16_t index : file_.interfaces) interface_names_.insert(file_.constants.text_of(index));
  }
  return !type.is_array() && interface_names_.contains(type.name);
}

template <typename Member>
const Member* TypeOracle::find_among(const std::vector<Member>& members, NameAndType wanted) {
  constexpr size_t most_scanned = 64;
  const auto matches = [&](const Member& member) {
    return member.name == wanted.name && member.descriptor == wanted.descriptor;
  };
  work_.spend(std::min(members.size(), most_scanned));
  if (members.size() <= most_scanned) return HashIndex().find(members, 0, matches);
  const auto [entry, is_new] = member_indices_.try_emplace(&members);
  if (is_new)
    entry->second.build(members,
                        [](const Member& member) { return hash_signature(member.name, member.descriptor); });
  return entry->second.find(members, hash_signature(wanted.name, wanted.descriptor), matches);
}

const MemberInfo* TypeOracle::find_member(const ClassFile& file, NameAndType wanted) {
  if (wanted.descriptor.starts_with('(')) return find_among(file.methods, wanted);
  return find_among(file.fields, wanted);
}

bool TypeOracle::is_protected_elsewhere(Handle holder, NameAndType member) {
  if (!is_subclass(hierarchy_.current(), holder)) return false;
  for (; holder != nullptr; holder = hierarchy_.superclass(holder)) {
    const MemberInfo* found = find_member(hierarchy_.file_of(holder), member);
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
