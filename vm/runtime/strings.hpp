// java.lang.String as the VM makes, reads and interns it. Narrow text is modified UTF-8.
#pragma once

#include <string>
#include <string_view>

#include "runtime/handles.hpp"

namespace fermata::vm {

Ref new_string(JavaThread& thread, std::string_view text);
Ref new_string(JavaThread& thread, std::u16string_view text);
Ref intern(JavaThread& thread, std::string_view text);

Ref string_value(Ref string);  // Its byte[].
int32_t string_length(Ref string);
// Copies characters [start, start + count), which are in range.
void copy_string_region(Ref string, int32_t start, int32_t count, char16_t* to);
std::u16string to_utf16(Ref string);
std::string to_modified_utf8(Ref string);

}  // namespace fermata::vm
