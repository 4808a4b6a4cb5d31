// Puts this VM into a copy of java.base.jmod.
#pragma once

#include <filesystem>

namespace fermata::java_home {

// The copy has `vm_library` as its only VM. Throws std::runtime_error.
void copy_base_module(const std::filesystem::path& from, const std::filesystem::path& to,
                      const std::filesystem::path& vm_library);

}  // namespace fermata::java_home
