// Finding the JDK whose class library the VM runs. The launcher uses this too.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fermata::vm {

// The real path of the folder, if it holds a JDK of any version.
std::optional<std::string> as_java_home(const std::string& folder);

// JAVA_HOME, else the JDK of the `java` on PATH, else Debian's. Throws StartupError.
std::string find_java_home();

// A value from the JDK's `release` file; empty if absent.
std::string release_value(const std::string& java_home, std::string_view key);

// Throws StartupError for any other version.
void require_jdk_17(const std::string& java_home);

}  // namespace fermata::vm
