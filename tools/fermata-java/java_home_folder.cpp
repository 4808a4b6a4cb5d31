// Builds the JDK-shaped folder: copies of the JDK's small launchers, links to the rest, and this VM alone.
#include "java_home_folder.hpp"

#include <cstdio>
#include <filesystem>

#include "support/basics.hpp"

namespace fermata::launcher {
namespace {

namespace fs = std::filesystem;

// Links every entry of `from` that `to` does not have yet.
void link_remaining(const fs::path& from, const fs::path& to) {
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path link = to / entry.path().filename();
    const bool is_another_vm = fs::exists(entry.path() / "libjvm.so");
    if (!is_another_vm && !fs::exists(fs::symlink_status(link))) fs::create_symlink(entry.path(), link);
  }
}

void write_vm_list(const fs::path& path) {
  FILE* file = std::fopen(path.c_str(), "w");
  if (file != nullptr) std::fputs("-server KNOWN\n-client IGNORE\n-zero IGNORE\n-dcevm IGNORE\n", file);
  if (file == nullptr || std::fclose(file) != 0) {
    throw fs::filesystem_error("cannot write", path, {errno, std::generic_category()});
  }
}

}  // namespace

void create_java_home(const std::string& folder, const std::string& jdk, const std::string& vm_library) {
  const fs::path home = folder, original = jdk;
  try {
    if (fs::exists(home) && !fs::is_empty(home)) throw vm::StartupError{folder + " exists and is not empty."};
    fs::create_directories(home / "lib/server");
    fs::create_symlink(vm_library, home / "lib/server/libjvm.so");
    write_vm_list(home / "lib/jvm.cfg");
    // A launcher finds its JDK from its real path, so a link would lead it back to HotSpot.
    fs::copy(original / "bin", home / "bin");
    link_remaining(original / "lib", home / "lib");
    link_remaining(original, home);
  } catch (const fs::filesystem_error& error) {
    throw vm::StartupError{"Cannot create " + folder + ": " + error.what()};
  }
}

}  // namespace fermata::launcher
