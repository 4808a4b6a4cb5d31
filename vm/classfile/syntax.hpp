// Which text, names and descriptors a class file of a given version may hold (JVMS 4.2, 4.3, 4.4.7).
#pragma once

#include <cstdint>
#include <string_view>

namespace fermata::vm {

// The major version of each release that changed the format.
namespace java_version {
constexpr uint16_t oldest = 45, v1_4 = 48, v5 = 49, v6 = 50, v7 = 51, v8 = 52, v9 = 53, v11 = 55, v12 = 56,
                   v16 = 60, v17 = 61;
}

constexpr size_t max_array_dimensions = 255;

class Syntax {
 public:
  explicit Syntax(uint16_t major_version) : major_version_(major_version) {}

  bool is_modified_utf8(std::string_view text) const;
  bool is_class_name(std::string_view name) const;  // Array names included.
  bool is_field_name(std::string_view name) const;
  bool is_method_name(std::string_view name) const;
  bool is_field_descriptor(std::string_view descriptor) const;
  // The name matters because initializers have restricted descriptors.
  bool is_method_descriptor(std::string_view name, std::string_view descriptor) const;

 private:
  bool is_plain_class_name(std::string_view name) const;
  // Removes one field descriptor from the front, if there is one.
  bool consume_type(std::string_view& text) const;

  uint16_t major_version_;
};

}  // namespace fermata::vm
