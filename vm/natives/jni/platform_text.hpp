// Strings from the encoding of the locale, in which the command line and the names of files are.
//
// The JDK converts, so that a name means the same file to the VM as to java.io. It knows the encoding once
// it has read the platform's properties, early in System.initPhase1.
#pragma once

#include <span>
#include <string>

#include "threads/handles.hpp"

namespace fermata::vm {

Ref new_platform_string(JavaThread& thread, const std::string& text);
Ref new_platform_string_array(JavaThread& thread, std::span<const std::string> texts);

}  // namespace fermata::vm
