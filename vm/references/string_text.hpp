// Reading a java.lang.String. Nothing here reaches a safepoint.
#pragma once

#include <string>

#include "references/known_field.hpp"

namespace fermata::vm {

namespace string_fields {
inline constinit KnownField<Ref> value{"java/lang/String", "value"};
// 0 for Latin-1 and 1 for UTF-16. A string that fits Latin-1 always is, so equal strings have equal bytes.
inline constinit KnownField<uint8_t> coder{"java/lang/String", "coder"};
}  // namespace string_fields

Ref string_value(Ref string);  // Its byte[].
int32_t string_length(Ref string);
// Copies characters [start, start + count), which are in range.
void copy_string_region(Ref string, int32_t start, int32_t count, char16_t* to);
std::u16string to_utf16(Ref string);
std::string to_modified_utf8(Ref string);

}  // namespace fermata::vm
