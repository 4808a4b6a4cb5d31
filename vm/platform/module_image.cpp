#include "platform/module_image.hpp"

#include <sys/stat.h>

#include "platform/address_space.hpp"
#include "platform/java_home.hpp"
#include "platform/jdk_library.hpp"

namespace fermata::vm {
namespace {

// The JDK's own reader.
struct {
  void* (*open)(const char* path, int32_t* error);
  int64_t (*find)(void* image, const char* module, const char* version, const char* name, int64_t* size);
  int64_t (*read)(void* image, int64_t location, void* buffer, int64_t size);
  void* modules;
} jimage;

// Not every JDK has a `release` file, but each compiles its classes for its own release (JVMS 4.1).
std::optional<int> release_of_classes() {
  constexpr size_t major_version_at = 6;
  const auto bytes = read_image_resource("java.base", "java/lang/Object.class");
  if (!bytes || bytes->size() < major_version_at + 2) return std::nullopt;
  return ((*bytes)[major_version_at] << 8 | (*bytes)[major_version_at + 1]) -
         Release::major_version_of_release_0;
}

}  // namespace

void open_module_image(const std::string& java_home) {
  bind_jdk_function(jimage.open, java_home, "libjimage.so", "JIMAGE_Open");
  bind_jdk_function(jimage.find, java_home, "libjimage.so", "JIMAGE_FindResource");
  bind_jdk_function(jimage.read, java_home, "libjimage.so", "JIMAGE_GetResource");
  const std::string path = java_home + "/lib/modules";
  // The reader maps the whole file, and does not notice if that fails.
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !has_addresses_for(status.st_size + mib))
    throw StartupError{fmt::format("Could not reserve address space for {}", path)};
  int32_t error = 0;
  jimage.modules = jimage.open(path.c_str(), &error);
  const std::optional<int> release = jimage.modules != nullptr ? release_of_classes() : std::nullopt;
  if (!release) throw StartupError{fmt::format("Cannot open the JDK's classes in {}", path)};
  choose_release(require_supported_release(java_home, std::to_string(*release)));
}

std::optional<std::vector<uint8_t>> read_image_resource(const std::string& module, const std::string& name) {
  constexpr const char* unread_version = "";
  int64_t size = 0;
  const int64_t location = jimage.find(jimage.modules, module.c_str(), unread_version, name.c_str(), &size);
  if (location == 0) return std::nullopt;
  std::vector<uint8_t> bytes(size);
  jimage.read(jimage.modules, location, bytes.data(), size);
  return bytes;
}

std::string options_in_image() {
  const auto bytes = read_image_resource("java.base", "jdk/internal/vm/options");
  return bytes ? std::string(bytes->begin(), bytes->end()) : std::string();
}

}  // namespace fermata::vm
