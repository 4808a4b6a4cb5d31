#include "runtime/loading/boot_class_path.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <memory>

#include "options/options.hpp"
#include "platform/jdk_library.hpp"
#include "platform/module_image.hpp"
#include "support/locks.hpp"
#include "support/text.hpp"

namespace fermata::vm {
namespace {

// The JDK's own reader.
struct {
  void* (*open)(const char* path, char** message);
  void* (*find)(void* archive, const char* name, int32_t* size, int32_t* name_length);
  uint8_t (*read)(void* archive, void* entry, uint8_t* buffer, char* name);
} zip;

// A directory or a jar.
struct PathEntry {
  std::string module, path;
  void* archive;
};

// Agents append to it while classes are being loaded, so a reader takes each entry under the lock.
Mutex<LockRank::boot_class_path> path_lock;
std::deque<PathEntry>& path_entries = immortal<std::deque<PathEntry>>();

const PathEntry* path_entry(size_t index) {
  const std::lock_guard lock(path_lock);
  return index < path_entries.size() ? &path_entries[index] : nullptr;
}

// Null if it is no jar. The JDK's library opens each file only once.
void* open_archive(const std::string& path) {
  static std::once_flag is_bound;
  std::call_once(is_bound, [] {
    bind_jdk_function(zip.open, options.java_home, "libzip.so", "ZIP_Open");
    bind_jdk_function(zip.find, options.java_home, "libzip.so", "ZIP_FindEntry");
    bind_jdk_function(zip.read, options.java_home, "libzip.so", "ZIP_ReadEntry");
  });
  char* message = nullptr;
  return zip.open(path.c_str(), &message);
}

// Like HotSpot, passes over an entry that does not exist or is no jar.
bool add_path_entry(const std::string& module, const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  void* archive = S_ISDIR(status.st_mode) ? nullptr : open_archive(path);
  if (archive == nullptr && !S_ISDIR(status.st_mode)) return false;
  const std::lock_guard lock(path_lock);
  path_entries.push_back({module, path, archive});
  return true;
}

std::optional<std::vector<uint8_t>> read_from_archive(void* archive, const std::string& name) {
  int32_t size = 0, name_length = 0;
  void* entry = zip.find(archive, name.c_str(), &size, &name_length);
  if (entry == nullptr || size < 0) return {};
  std::vector<uint8_t> bytes(size);
  std::string entry_name(name_length, '\0');
  if (zip.read(archive, entry, bytes.data(), entry_name.data()) == 0) return {};
  return bytes;
}

std::optional<std::vector<uint8_t>> read_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status {};
  if (file == nullptr || fstat(fileno(file.get()), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  std::vector<uint8_t> bytes(status.st_size);
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

std::string file_name_of(std::string_view class_name) {
  // The two encodings agree on ASCII, and converting every name would cost 3% of the time to start.
  if (std::ranges::all_of(class_name, isascii)) return std::string(class_name) + ".class";
  return encode_utf8(decode_modified_utf8(class_name)) + ".class";
}

}  // namespace

void open_boot_class_path() {
  for (const auto& [module, patch] : options.module_patches) add_path_entry(module, patch);
  for (const std::string& appended : options.boot_class_path) add_path_entry({}, appended);
}

bool append_to_boot_class_path(const std::string& path) { return add_path_entry({}, path); }
bool is_jar(const std::string& path) { return open_archive(path) != nullptr; }

std::optional<FoundClassFile> find_boot_class_file(const std::string& module, std::string_view class_name) {
  const std::string name = file_name_of(class_name);
  for (size_t index = 0; const PathEntry* next = path_entry(index); ++index) {
    const PathEntry& entry = *next;
    if (entry.module != module) continue;
    auto bytes = entry.archive != nullptr ? read_from_archive(entry.archive, name)
                                          : read_file(entry.path + "/" + name);
    if (bytes) return FoundClassFile{std::move(*bytes), entry.path};
  }
  return find_in_jdk_image(module, class_name);
}

std::optional<FoundClassFile> find_in_jdk_image(const std::string& module, std::string_view class_name) {
  auto bytes = module.empty() ? std::nullopt : read_image_resource(module, file_name_of(class_name));
  if (!bytes) return {};
  return FoundClassFile{std::move(*bytes), "jrt:/" + module};
}

}  // namespace fermata::vm
