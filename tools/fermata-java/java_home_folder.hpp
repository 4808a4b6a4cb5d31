// A folder shaped like a JDK, in which every tool runs on Fermata.
#pragma once

#include <string>

namespace fermata::launcher {

// `folder` must be new or empty. It links to `jdk` and to the VM, so both must stay. Throws StartupError.
void create_java_home(const std::string& folder, const std::string& jdk, const std::string& vm_library);

}  // namespace fermata::launcher
