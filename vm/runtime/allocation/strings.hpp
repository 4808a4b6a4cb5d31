// java.lang.String as the VM makes and interns it. Narrow text is modified UTF-8.
#pragma once

#include <string>
#include <string_view>

#include "references/string_text.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

Ref new_string(JavaThread& thread, std::string_view text);
Ref new_string(JavaThread& thread, std::u16string_view text);
Ref intern(JavaThread& thread, std::string_view text);

}  // namespace fermata::vm
