// Finding the JDK whose class library the VM runs. The launcher uses this too.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/release.hpp"

namespace fermata::vm {

// The real path of the folder, if it holds a JDK of any version.
std::optional<std::string> as_java_home(const std::string& folder);

// JAVA_HOME, else the JDK of the `java` on PATH, else Debian's. Throws StartupError.
std::string find_java_home();

// A value from the JDK's `release` file; empty if absent.
std::string release_value(const std::string& java_home, std::string_view key);

// The release of a version such as "17.0.8". Throws StartupError if the VM does not run it.
const Release& require_supported_release(const std::string& java_home, const std::string& version);

// The same by the `release` file, before any library of a wrong JDK is loaded. A JDK need not have that file,
// so open_module_image has the last word.
void refuse_other_releases(const std::string& java_home);

}  // namespace fermata::vm
