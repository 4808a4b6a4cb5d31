// A jmod file is a header of four bytes and then a zip archive. java.base records the hashes of the other
// modules, and none records that of java.base, so it may change alone.
#include "base_module.hpp"

#include <zip.h>

#include <fstream>

#include "support/basics.hpp"

namespace fermata::java_home {
namespace {

constexpr std::string_view jmod_header{"JM\1\0", 4};
constexpr const char* vm_entry = "lib/server/libjvm.so";

namespace fs = std::filesystem;

// Writes `header`, and then what `from` has after `skipped` bytes.
void copy_after(const fs::path& from, size_t skipped, std::string_view header, const fs::path& to) {
  std::ifstream source(from, std::ios::binary);
  std::ofstream target(to, std::ios::binary);
  target << header << source.seekg(static_cast<std::streamoff>(skipped)).rdbuf();
  target.close();
  if (!target) throw fs::filesystem_error("cannot copy", from, to, {errno, std::generic_category()});
}

bool replace_vms(zip_t* archive, const fs::path& vm_library) {
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    const char* name = zip_get_name(archive, index, 0);
    if (name == nullptr ||
        (std::string_view(name).ends_with("/libjvm.so") && zip_delete(archive, index) != 0))
      return false;
  }
  zip_source_t* source = zip_source_file(archive, vm_library.c_str(), 0, /* to its end */ 0);
  if (source == nullptr) return false;
  const zip_int64_t index = zip_file_add(archive, vm_entry, source, 0);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0;
}

}  // namespace

void copy_base_module(const fs::path& from, const fs::path& to, const fs::path& vm_library) {
  const fs::path bare = to.native() + ".zip";
  const vm::ScopeExit remove_bare([&] { std::remove(bare.c_str()); });
  copy_after(from, jmod_header.size(), "", bare);
  zip_t* archive = zip_open(bare.c_str(), 0, nullptr);
  if (archive == nullptr) throw std::runtime_error(from.native() + " is not a whole jmod file.");
  if (!replace_vms(archive, vm_library) || zip_close(archive) != 0) {
    const std::string reason = zip_strerror(archive);
    zip_discard(archive);
    throw std::runtime_error("Cannot write " + to.native() + ": " + reason);
  }
  copy_after(bare, 0, jmod_header, to);
}

}  // namespace fermata::java_home
