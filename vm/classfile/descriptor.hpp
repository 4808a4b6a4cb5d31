// Takes valid descriptors and class names apart (JVMS 4.2, 4.3), and spells them as Java source does.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fermata::vm {

// Both take a descriptor's first letter.
constexpr uint32_t slots_for(char type) { return type == 'V' ? 0 : type == 'J' || type == 'D' ? 2 : 1; }
constexpr bool is_reference_type(char type) { return type == 'L' || type == '['; }

// Visits each parameter's field descriptor and returns the result's. Stays inside a malformed descriptor,
// because those of trusted classes go unchecked.
template <typename Visit>
std::string_view for_each_parameter(std::string_view method_descriptor, const Visit& visit) {
  const size_t size = method_descriptor.size();
  size_t start = 1;
  while (start < size && method_descriptor[start] != ')') {
    size_t last = start;
    while (last + 1 < size && method_descriptor[last] == '[') ++last;
    if (method_descriptor[last] == 'L') last = method_descriptor.find(';', last);
    if (last == std::string_view::npos) return {};
    visit(method_descriptor.substr(start, last + 1 - start));
    start = last + 1;
  }
  return start < size ? method_descriptor.substr(start + 1) : std::string_view();
}

// A class name may hold ')', so this steps over the parameters one by one.
inline std::string_view result_descriptor(std::string_view method_descriptor) {
  return for_each_parameter(method_descriptor, [](std::string_view) {});
}

struct MethodDescriptor {
  std::vector<std::string_view> parameters;
  std::string_view result;
};

MethodDescriptor split_method_descriptor(std::string_view method_descriptor);

// Without the receiver; long and double count twice.
uint32_t parameter_slots(std::string_view method_descriptor);

// Such as "int[]", "java.lang.String" or "void".
std::string external_type_name(std::string_view field_descriptor);

// Turns slashes into dots.
std::string external_class_name(std::string_view internal_name);

// Takes any text. Array names are valid.
bool is_valid_class_name(std::string_view internal_name);

uint32_t hash_signature(std::string_view name, std::string_view descriptor);

}  // namespace fermata::vm
