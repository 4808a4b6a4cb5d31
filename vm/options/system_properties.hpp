// The system properties that the VM gives the JDK: its own, and those of -D options.
#pragma once

#include <string_view>

#include "options/option_parser.hpp"

namespace fermata::vm {

// Whether the property is one of those that carry --add-modules and its like to the JDK, with or without a
// number at the end. The user cannot set those, and agents do not see them.
bool is_module_property(std::string_view key);

void set_default_properties(OptionDraft& draft);

// Applies -Dkey=value. False if the property is not the user's to set. Throws StartupError.
bool set_user_property(OptionDraft& draft, std::string_view key, std::string_view value);

}  // namespace fermata::vm
