#include "platform/counters.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <bit>
#include <climits>
#include <csignal>
#include <cstring>
#include <map>

#include "support/locks.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::counters {
namespace {

constexpr size_t file_size = 32 * kib;
constexpr std::string_view folder_prefix = "/tmp/hsperfdata_";

// The file starts with this, in the layout that the JDK's tools read. The entries follow.
struct Header {
  uint8_t magic[4] = {0xca, 0xfe, 0xc0, 0xc0};
  uint8_t is_little_endian = std::endian::native == std::endian::little, major_version = 2, minor_version = 0;
  uint8_t is_ready = 0;
  int32_t used = sizeof(Header), overflow = 0;
  int64_t changed_at = 0;
  int32_t first_entry = sizeof(Header), entry_count = 0;
};

// Its name and then its value follow.
struct Entry {
  int32_t size, name_offset, text_capacity;
  char type;
  uint8_t is_supported;
  Unit unit;
  Variability variability;
  int32_t value_offset;
};

struct Counter {
  const char* value;
  size_t text_capacity;  // 0 for a number.
};

struct Store {
  Mutex<LockRank::counters> lock;
  char* memory = nullptr;
  size_t used = sizeof(Header);  // Others can write to the file, so nothing is read back from it but values.
  std::multimap<std::string, Counter> by_name;
  std::string folder;  // Empty if there is no file.
  pid_t owner = 0;
};

Store& store = immortal<Store>();

std::string name_of_user(uid_t user) {
  passwd entry{}, *found = nullptr;
  char buffer[4096];
  return getpwuid_r(user, &entry, buffer, sizeof buffer, &found) == 0 && found != nullptr ? entry.pw_name
                                                                                          : "";
}

// Anyone can make a folder or a link of that name in /tmp.
int open_own_folder(const std::string& path) {
  mkdir(path.c_str(), 0755);
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  struct stat status {};
  if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0)
    return folder;
  if (folder >= 0) close(folder);
  return -1;
}

// A VM keeps its file locked. That tells it from a dead one even where two containers share /tmp.
void remove_if_unlocked(int folder, const char* name) {
  const int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return;
  if (flock(file, LOCK_EX | LOCK_NB) == 0) unlinkat(folder, name, 0);
  close(file);
}

char* map_new_file(int folder) {
  const std::string name = std::to_string(getpid());
  remove_if_unlocked(folder, name.c_str());
  const int file = openat(folder, name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return nullptr;
  // Without its blocks, a store would fault when the disk is full. The mapping keeps the lock.
  void* memory = flock(file, LOCK_EX | LOCK_NB) == 0 && posix_fallocate(file, 0, file_size) == 0
                     ? mmap(nullptr, file_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (memory != MAP_FAILED) return static_cast<char*>(memory);
  unlinkat(folder, name.c_str(), 0);
  return nullptr;
}

Header& header() { return *reinterpret_cast<Header*>(store.memory); }

char* add(std::string_view name, Unit unit, Variability variability, std::string_view value,
          size_t capacity) {
  const bool is_text = unit == Unit::text;
  const size_t value_offset = align_up(sizeof(Entry) + name.size() + 1, 8);
  const size_t size = align_up(value_offset + capacity, 8);
  const std::lock_guard lock(store.lock);
  const bool fits = store.used + size <= file_size;
  char* start = fits ? store.memory + store.used : new char[size]{};
  new (start) Entry{static_cast<int32_t>(size),
                    sizeof(Entry),
                    static_cast<int32_t>(is_text ? capacity : 0),
                    is_text ? 'B' : 'J',
                    name.starts_with("java.") || name.starts_with("com.sun."),
                    unit,
                    variability,
                    static_cast<int32_t>(value_offset)};
  name.copy(start + sizeof(Entry), name.size());
  value.copy(start + value_offset, value.size());
  store.by_name.emplace(name, Counter{start + value_offset, is_text ? capacity : 0});
  if (fits) {
    header().used = static_cast<int32_t>(store.used += size);
    header().changed_at = monotonic_nanoseconds();
    // Pairs with the reader in another process, which looks at as many entries as this says.
    __atomic_fetch_add(&header().entry_count, 1, __ATOMIC_RELEASE);
  } else {
    header().overflow += static_cast<int32_t>(size);
  }
  return start + value_offset;
}

}  // namespace

void create(bool is_shared) {
  const std::string user = is_shared ? name_of_user(geteuid()) : "";
  const std::string path = fmt::format("{}{}", folder_prefix, user);
  if (const int folder = user.empty() ? -1 : open_own_folder(path); folder >= 0) {
    store.memory = map_new_file(folder);
    close(folder);
  }
  if (store.memory != nullptr) {
    store.folder = path;
    store.owner = getpid();
  } else {
    store.memory = new char[file_size]{};
  }
  new (store.memory) Header;
}

// Pairs with the reader in another process.
void mark_ready() { __atomic_store_n(&header().is_ready, 1, __ATOMIC_RELEASE); }

void remove_file() {
  // A child that C code has forked exits through here too.
  if (store.owner != getpid()) return;
  char path[PATH_MAX] = {};  // After a crash, malloc may not work.
  fmt::format_to_n(path, sizeof path - 1, "{}/{}", store.folder, store.owner);
  unlink(path);
}

void remove_stale_files() {
  DIR* folder = store.folder.empty() ? nullptr : fdopendir(open_own_folder(store.folder));
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    const std::optional<pid_t> process = parse_number<pid_t>(entry->d_name);
    if (process > 0 && kill(*process, 0) != 0 && errno == ESRCH)
      remove_if_unlocked(dirfd(folder), entry->d_name);
  }
  closedir(folder);
}

int64_t* add_number(std::string_view name, Unit unit, Variability variability, int64_t value) {
  return reinterpret_cast<int64_t*>(
      add(name, unit, variability, {reinterpret_cast<const char*>(&value), sizeof value}, sizeof value));
}

char* add_text(std::string_view name, Variability variability, std::string_view value, size_t capacity) {
  return add(name, Unit::text, variability, value.substr(0, capacity), capacity + 1);
}

std::string print_all() {
  std::string text;
  const std::lock_guard lock(store.lock);
  for (const auto& [name, counter] : store.by_name) {
    if (counter.text_capacity == 0) {
      text += fmt::format("{}={}\n", name, *reinterpret_cast<const int64_t*>(counter.value));
    } else {
      text += fmt::format("{}=\"{}\"\n", name,
                          std::string_view(counter.value, strnlen(counter.value, counter.text_capacity)));
    }
  }
  return text;
}

std::span<char> map_other(std::string_view user, int process) {
  if (process == 0 || process == getpid()) return {store.memory, file_size};
  struct stat status {};
  if (user.empty() && stat(fmt::format("/proc/{}", process).c_str(), &status) != 0) return {};
  const std::string path =
      fmt::format("{}{}/{}", folder_prefix, user.empty() ? name_of_user(status.st_uid) : user, process);
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return {};
  void* memory = fstat(file, &status) == 0 && status.st_size <= INT32_MAX
                     ? mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return {};
  return {static_cast<char*>(memory), static_cast<size_t>(status.st_size)};
}

void unmap_other(std::span<char> memory) {
  if (memory.data() != store.memory) munmap(memory.data(), memory.size());
}

}  // namespace fermata::vm::counters
