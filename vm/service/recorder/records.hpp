// Writes the VM's events and constants by the names of their fields, in the layout that this JDK describes.
//
// A field that is given no value is zero or null, and a value that has no field is left out. So one call
// serves all releases. All of this is for any state, once the JDK has described its types.
#pragma once

#include <span>
#include <variant>

#include "service/recorder/metadata.hpp"

namespace fermata::vm::recorder {

// The first metadata that the JDK has given. The types that it leaves to the VM never change.
void set_vm_metadata(const Metadata& metadata);
bool has_vm_metadata();
// It must exist.
const RecordType& vm_type(std::string_view name);
const RecordType* find_vm_type(uint64_t id);

// The whole of a field, as it is to be written.
struct Encoded {
  std::string_view bytes;
};

// For a field that holds a constant, the value is its id. Or it is text, if that is all that the constant
// has.
struct FieldValue {
  FieldValue(std::string_view field, std::integral auto number)
      : name(field), value(static_cast<int64_t>(number)) {}
  FieldValue(std::string_view field, double number) : name(field), value(number) {}
  FieldValue(std::string_view field, std::string_view text) : name(field), value(text) {}
  FieldValue(std::string_view field, Encoded encoded) : name(field), value(encoded) {}

  std::string_view name;
  std::variant<int64_t, double, std::string_view, Encoded> value;
};
using FieldValues = std::initializer_list<FieldValue>;

// The fields of a nested structure take their values from the same two lists.
void put_record(std::string& out, const RecordType& type, FieldValues values, FieldValues more_values = {});

// Each returns the id. The second makes one from the content.
uint64_t define_constant(const RecordType& type, uint64_t id, FieldValues values);
uint64_t define_constant(const RecordType& type, FieldValues values);

}  // namespace fermata::vm::recorder
