// A folder that serves as JAVA_HOME: copies of the JDK's small launchers, links to the rest, and this VM
// alone.
#pragma once

#include <filesystem>

namespace fermata::java_home {

// `home` must be absent, empty, or made by this function. A refresh keeps whatever the user has put there,
// and programs may run from the folder meanwhile. Throws std::runtime_error.
void create_or_refresh(const std::filesystem::path& home, const std::filesystem::path& jdk,
                       const std::filesystem::path& vm_library);

}  // namespace fermata::java_home
