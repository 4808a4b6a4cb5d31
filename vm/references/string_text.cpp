#include "references/string_text.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace fermata::vm {

Ref string_value(Ref string) { return string_fields::value.get(string); }

int32_t string_length(Ref string) {
  return string_fields::value.get(string)->length >> string_fields::coder.get(string);
}

void copy_string_region(Ref string, int32_t start, int32_t count, char16_t* to) {
  const Ref value = string_fields::value.get(string);
  if (string_fields::coder.get(string) == 0) {
    std::copy_n(value->elements<uint8_t>() + start, count, to);
  } else {
    std::copy_n(value->elements<char16_t>() + start, count, to);
  }
}

std::u16string to_utf16(Ref string) {
  std::u16string text(string_length(string), u'\0');
  copy_string_region(string, 0, string_length(string), text.data());
  return text;
}

std::string to_modified_utf8(Ref string) { return encode_modified_utf8(to_utf16(string)); }

}  // namespace fermata::vm
