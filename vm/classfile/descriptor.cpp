// Splits descriptors and spells their types.
#include "classfile/descriptor.hpp"

#include <algorithm>

#include "classfile/syntax.hpp"

namespace fermata::vm {
namespace {

std::string_view primitive_name(char type) {
  switch (type) {
    case 'B': return "byte";
    case 'C': return "char";
    case 'D': return "double";
    case 'F': return "float";
    case 'I': return "int";
    case 'J': return "long";
    case 'S': return "short";
    case 'Z': return "boolean";
    default: return "void";
  }
}

}  // namespace

MethodDescriptor split_method_descriptor(std::string_view method_descriptor) {
  MethodDescriptor parts;
  parts.result =
      for_each_parameter(method_descriptor, [&](std::string_view type) { parts.parameters.push_back(type); });
  return parts;
}

uint32_t parameter_slots(std::string_view method_descriptor) {
  uint32_t slots = 0;
  for_each_parameter(method_descriptor, [&](std::string_view type) { slots += slots_for(type[0]); });
  return slots;
}

std::string external_type_name(std::string_view field_descriptor) {
  const size_t dimensions = field_descriptor.find_first_not_of('[');
  const std::string_view element = field_descriptor.substr(dimensions);
  std::string name = element[0] == 'L' ? external_class_name(element.substr(1, element.size() - 2))
                                       : std::string(primitive_name(element[0]));
  for (size_t dimension = 0; dimension < dimensions; ++dimension) name += "[]";
  return name;
}

std::string external_class_name(std::string_view internal_name) {
  std::string name(internal_name);
  std::ranges::replace(name, '/', '.');
  return name;
}

bool is_valid_class_name(std::string_view internal_name) {
  return Syntax(java_version::v17).is_class_name(internal_name);
}

uint32_t hash_signature(std::string_view name, std::string_view descriptor) {
  const std::hash<std::string_view> hash;
  return static_cast<uint32_t>(hash(name) * 31 + hash(descriptor));
}

}  // namespace fermata::vm
