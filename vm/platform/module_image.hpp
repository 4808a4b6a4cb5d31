// The JDK's lib/modules, which holds its classes and resources.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fermata::vm {

// Chooses the release that its classes are of. Throws StartupError, also if the VM does not run that one.
void open_module_image(const std::string& java_home);

// It reads a file, so call it at start-up or in the blocked state.
std::optional<std::vector<uint8_t>> read_image_resource(const std::string& module, const std::string& name);

// The VM options that `jlink --add-options` put into the image.
std::string options_in_image();

}  // namespace fermata::vm
