#include "java_home_folder.hpp"

#include <fstream>
#include <optional>
#include <vector>

#include "base_module.hpp"
#include "support/plain_text.hpp"

namespace fermata::java_home {
namespace {

namespace fs = std::filesystem;

constexpr const char* vm_link = "lib/server/libjvm.so";
constexpr const char* jdk_link = "lib/libjava.so";  // Tells which JDK the other links lead to.
constexpr const char* base_module = "jmods/java.base.jmod";

bool is_created_home(const fs::path& folder) {
  return fs::is_symlink(folder / vm_link) &&
         fs::read_symlink(folder / vm_link).native().ends_with("/fermata/libjvm.so");
}

// The JDK that a created home links to, even if that is gone by now.
std::optional<fs::path> borrowed_jdk(const fs::path& home) {
  const fs::path link = home / jdk_link;
  if (!is_created_home(home) || !fs::is_symlink(link)) return std::nullopt;
  return fs::read_symlink(link).parent_path().parent_path();
}

std::vector<fs::path> names_in(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return names;
}

// Whoever opens `path` meanwhile gets the old file or the whole new one.
template <typename Make>
void replace(const fs::path& path, Make make) {
  const fs::path fresh = path.native() + ".new";
  fs::remove(fresh);
  make(fresh);
  fs::rename(fresh, path);
}

void replace_link(const fs::path& link, const fs::path& target) {
  replace(link, [&](const fs::path& fresh) { fs::create_symlink(target, fresh); });
}

void write_file(const fs::path& path, std::string_view content) {
  replace(path, [&](const fs::path& fresh) {
    std::ofstream file(fresh, std::ios::binary);
    file << content;
    file.close();
    if (!file) throw fs::filesystem_error("cannot write", fresh, {errno, std::generic_category()});
  });
}

class Builder {
 public:
  Builder(const fs::path& home, const fs::path& jdk)
      : home_(home), jdk_(borrowed_jdk(jdk).value_or(jdk)), earlier_jdk_(borrowed_jdk(home).value_or(jdk_)) {}

  void build(const fs::path& vm_library) const {
    // First, so that a folder that is left half made can be refreshed.
    fs::create_directories((home_ / vm_link).parent_path());
    replace_link(home_ / vm_link, vm_library);
    write_file(home_ / "lib/jvm.cfg", "-server KNOWN\n-client IGNORE\n-zero IGNORE\n-dcevm IGNORE\n");
    copy_launchers();
    provide_modules(vm_library);
    link_entries("");
    link_entries("lib");
    replace_link(home_ / jdk_link, jdk_ / jdk_link);  // Last, for the same reason.
  }

 private:
  bool is_our_link(const fs::path& name) const {
    return fs::is_symlink(home_ / name) && fs::read_symlink(home_ / name) == earlier_jdk_ / name;
  }

  // Links each entry of one of the JDK's folders, unless the home has its own or it holds another VM.
  void link_entries(const fs::path& folder) const {
    for (const fs::path& entry : names_in(home_ / folder)) {
      const fs::path name = folder / entry;
      if (is_our_link(name) && !fs::exists(fs::symlink_status(jdk_ / name))) fs::remove(home_ / name);
    }
    for (const fs::path& entry : names_in(jdk_ / folder)) {
      const fs::path name = folder / entry;
      const bool is_own = fs::exists(fs::symlink_status(home_ / name)) && !is_our_link(name);
      if (!is_own && name != jdk_link && !fs::exists(jdk_ / name / "libjvm.so"))
        replace_link(home_ / name, jdk_ / name);
    }
  }

  // A launcher finds its JDK from its real path, so a link would lead it back to HotSpot.
  void copy_launchers() const {
    const fs::path ours = home_ / "bin", theirs = jdk_ / "bin";
    fs::create_directory(ours);
    for (const fs::path& name : names_in(ours)) {
      const bool is_launcher =
          vm::read_small_file(ours / name).value_or("").find("JLI_Launch") != std::string::npos;
      if (is_launcher && !fs::is_symlink(ours / name) && !fs::exists(theirs / name)) fs::remove(ours / name);
    }
    for (const fs::path& name : names_in(theirs)) {
      if (fs::is_regular_file(theirs / name))
        replace(ours / name, [&](const fs::path& fresh) { fs::copy_file(theirs / name, fresh); });
    }
  }

  // jlink and jpackage take an image's VM from java.base, so the home has its own copy of that module.
  void provide_modules(const fs::path& vm_library) const {
    if (is_our_link("jmods")) fs::remove(home_ / "jmods");
    if (fs::is_symlink(home_ / "jmods")) return;  // The user's own.
    if (fs::exists(jdk_ / base_module)) {
      fs::create_directory(home_ / "jmods");
      replace(home_ / base_module,
              [&](const fs::path& fresh) { copy_base_module(jdk_ / base_module, fresh, vm_library); });
      link_entries("jmods");
    } else if (fs::exists(home_ / "jmods")) {
      for (const fs::path& entry : names_in(home_ / "jmods")) {
        if (is_our_link("jmods" / entry)) fs::remove(home_ / "jmods" / entry);
      }
      fs::remove(home_ / base_module);
    }
  }

  fs::path home_, jdk_, earlier_jdk_;
};

}  // namespace

void create_or_refresh(const fs::path& home, const fs::path& jdk, const fs::path& vm_library) {
  if (fs::exists(home) && !fs::is_empty(home) && !is_created_home(home))
    throw std::runtime_error(home.native() + " exists and is not empty.");
  Builder(home, jdk).build(vm_library);
}

}  // namespace fermata::java_home
