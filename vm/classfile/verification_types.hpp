// The verifier's types and their subtyping (JVMS 4.10.1.2). Private to this folder.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "classfile/byte_reader.hpp"
#include "classfile/verifier.hpp"
#include "support/hash_index.hpp"

namespace fermata::vm {

template <typename... Arguments>
[[noreturn]] void refuse_code(fmt::format_string<Arguments...> format, Arguments... arguments) {
  refuse<Arguments...>(java_error::verify, format, arguments...);
}

// The type of one slot. A long or a double is followed by a second_half.
struct SlotType {
  enum Kind : uint8_t { top, primitive, second_half, null, uninitialized_this, uninitialized, reference };

  Kind kind = top;
  char letter = 0;             // Of the primitive, or of an array's element; 'L' for a class.
  uint16_t dimensions = 0;     // Of an array.
  uint16_t creator = 0;        // The bci of an uninitialized object's `new`.
  std::string_view name = {};  // Of the class, or of an array's element class.

  static constexpr SlotType of_primitive(char letter) { return {.kind = primitive, .letter = letter}; }
  static constexpr SlotType of_class(std::string_view name) {
    return {.kind = reference, .letter = 'L', .name = name};
  }
  // Booleans, bytes, chars and shorts are ints.
  static SlotType of_descriptor(std::string_view field_descriptor);
  static SlotType of_class_constant(const ConstantPool& constants, uint16_t index);

  bool operator==(const SlotType&) const = default;
  bool is_two_slots() const { return kind == primitive && (letter == 'J' || letter == 'D'); }
  bool is_array() const { return dimensions != 0; }
  bool is_uninitialized() const { return kind == uninitialized || kind == uninitialized_this; }
  bool is_any_reference() const { return kind >= null; }
  SlotType other_half() const { return {.kind = second_half, .letter = letter}; }
  std::string describe() const;
};

constexpr SlotType int_type = SlotType::of_primitive('I'),
                   object_type = SlotType::of_class("java/lang/Object"),
                   throwable_type = SlotType::of_class("java/lang/Throwable");

// Bounds the time that one class may take. Frames, handlers and branches multiply, so a small hostile
// class could otherwise ask for hours.
class WorkLimit {
 public:
  explicit WorkLimit(const ClassFile& file) : steps_left_(base_steps + steps_per_byte * file.bytes.size()) {}

  void spend(size_t steps) {
    if (steps > steps_left_) refuse_code("The class is too complex to verify");
    steps_left_ -= steps;
  }
  void spend_on(std::string_view text) { spend(1 + text.size() / 32); }

 private:
  static constexpr size_t base_steps = 1 << 27, steps_per_byte = 256;

  size_t steps_left_;
};

// Answers questions about types as the class being verified sees them.
class TypeOracle {
 public:
  TypeOracle(const ClassFile& file, ClassHierarchy& hierarchy, WorkLimit& work)
      : file_(file), current_type_(SlotType::of_class(file.name())), hierarchy_(hierarchy), work_(work) {}

  const SlotType& current_type() const { return current_type_; }
  bool is_assignable(const SlotType& from, const SlotType& to);
  // The protected check of JVMS 4.10.1.8, for a member that the code names through class `holder`.
  bool may_access(const SlotType& holder, NameAndType member, const SlotType& receiver);
  bool is_direct_superinterface(const SlotType& type);
  // A field or method that the file declares, or null.
  const MemberInfo* find_member(const ClassFile& file, NameAndType wanted);

 private:
  using Handle = ClassHierarchy::Handle;

  Handle load(std::string_view name);
  bool is_interface(Handle loaded);
  bool is_subclass(Handle loaded, Handle ancestor);
  bool is_superclass_name(std::string_view name);
  template <typename Member>
  const Member* find_among(const std::vector<Member>& members, NameAndType wanted);
  bool is_protected_elsewhere(Handle holder, NameAndType member);

  const ClassFile& file_;
  const SlotType current_type_;
  ClassHierarchy& hierarchy_;
  WorkLimit& work_;
  std::unordered_map<std::string_view, Handle> loaded_;
  // These are filled on first use.
  std::unordered_set<std::string_view> superclass_names_, interface_names_;
  std::unordered_map<const void*, HashIndex> member_indices_;  // By the address of a long list.
};

}  // namespace fermata::vm
