// Where the boot loader finds class files: module patches, the JDK's image, then -Xbootclasspath/a.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fermata::vm {

struct FoundClassFile {
  std::vector<uint8_t> bytes;
  std::string source;  // "jrt:/module" or a path.
};

// Throws StartupError.
void open_boot_class_path();

// For agents, in the blocked or native state. The first is false if the path is neither a directory nor a
// jar.
bool append_to_boot_class_path(const std::string& path);
bool is_jar(const std::string& path);

// Looks in the named module, or on the appended path if `module` is empty. It reads files, so call it in
// the blocked state.
std::optional<FoundClassFile> find_boot_class_file(const std::string& module, std::string_view class_name);
// The same, without regard to patches.
std::optional<FoundClassFile> find_in_jdk_image(const std::string& module, std::string_view class_name);

}  // namespace fermata::vm
