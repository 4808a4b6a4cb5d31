// The grammar of names and descriptors. Before Java 5, names had to be Java identifiers.
#include "classfile/syntax.hpp"

namespace fermata::vm {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Every character beyond ASCII passes as a letter, which spares us Unicode's tables.
bool is_identifier_part(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || is_digit(letter) ||
         letter == '_' || letter == '$' || (letter & 0x80) != 0;
}

enum class NameKind { of_class, of_field, of_method };

template <NameKind kind>
bool is_name(std::string_view name, uint16_t major_version) {
  if (name.empty()) return false;
  const bool identifiers_only = major_version < java_version::v5;
  if (identifiers_only ? is_digit(name.front()) : name.front() == '/' || name.back() == '/') return false;
  char previous = 0;
  for (const char letter : name) {
    if (letter == '/') {
      if (kind != NameKind::of_class || previous == '/') return false;
    } else if (identifiers_only ? !is_identifier_part(letter)
                                : letter == '.' || letter == ';' || letter == '[' ||
                                      (kind == NameKind::of_method && (letter == '<' || letter == '>'))) {
      return false;
    }
    previous = letter;
  }
  return true;
}

}  // namespace

bool Syntax::is_modified_utf8(std::string_view text) const {
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    if (lead >= 1 && lead < 0x80) continue;
    if (lead < 0xC0 || lead >= 0xF0) return false;
    const bool has_three_bytes = lead >= 0xE0;
    uint32_t character = lead & 0x1F;
    for (int left = has_three_bytes ? 2 : 1; left > 0; --left, ++at) {
      if (at == text.size() || (text[at] & 0xC0) != 0x80) return false;
      character = character << 6 | (text[at] & 0x3F);
    }
    const bool is_overlong = has_three_bytes ? character < 0x800 : character != 0 && character < 0x80;
    if (is_overlong && major_version_ >= java_version::v1_4) return false;
  }
  return true;
}

bool Syntax::is_plain_class_name(std::string_view name) const {
  return is_name<NameKind::of_class>(name, major_version_);
}

bool Syntax::is_class_name(std::string_view name) const {
  return name.starts_with('[') ? is_field_descriptor(name) : is_plain_class_name(name);
}

bool Syntax::is_field_name(std::string_view name) const {
  return is_name<NameKind::of_field>(name, major_version_);
}

bool Syntax::is_method_name(std::string_view name) const {
  return name == "<init>" || name == "<clinit>" || is_name<NameKind::of_method>(name, major_version_);
}

bool Syntax::consume_type(std::string_view& text) const {
  const size_t dimensions = text.find_first_not_of('[');
  if (dimensions > max_array_dimensions) return false;
  const char type = text[dimensions];
  text.remove_prefix(dimensions + 1);
  if (type != 'L') return std::string_view("BCDFIJSZ").find(type) != std::string_view::npos;
  const size_t end = text.find(';');
  if (end == std::string_view::npos || !is_plain_class_name(text.substr(0, end))) return false;
  text.remove_prefix(end + 1);
  return true;
}

bool Syntax::is_field_descriptor(std::string_view descriptor) const {
  return consume_type(descriptor) && descriptor.empty();
}

bool Syntax::is_method_descriptor(std::string_view name, std::string_view descriptor) const {
  if (name == "<clinit>" && major_version_ >= java_version::v7) return descriptor == "()V";
  if (!descriptor.starts_with('(')) return false;
  descriptor.remove_prefix(1);
  while (!descriptor.starts_with(')'))
    if (!consume_type(descriptor)) return false;
  descriptor.remove_prefix(1);
  return descriptor == "V" || (!name.starts_with('<') && is_field_descriptor(descriptor));
}

}  // namespace fermata::vm
