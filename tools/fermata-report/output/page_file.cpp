#include "output/page_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace fermata::report {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<FILE, int (*)(FILE*)>;

bool begins_as_a_page(const std::string& path) {
  constexpr std::string_view doctype = "<!doctype html>";
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string start(doctype.size(), '\0');
  return file && std::fread(start.data(), 1, start.size(), file.get()) == start.size() && start == doctype;
}

bool write_all(const File& file, const std::string& text) {
  return file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
         std::fflush(file.get()) == 0;
}

// Where the links end, even if nothing is there yet. A loop is left for opening the file to report.
fs::path behind_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int count = 0; count < most_links && fs::is_symlink(path, error); ++count)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// Writes beside the file, and then takes its place and its permissions. `old` is null if there is none.
bool replace(const fs::path& path, const struct stat* old, const std::string& text) {
  const fs::path fresh = path.parent_path() / fmt::format(".fermata-report.{}.new", getpid());
  const File file(std::fopen(fresh.c_str(), "wbx"), std::fclose);
  if (!file) return false;
  const int descriptor = fileno(file.get());
  if ((old == nullptr || fchmod(descriptor, old->st_mode & ALLPERMS) == 0) && write_all(file, text) &&
      fsync(descriptor) == 0 && std::rename(fresh.c_str(), path.c_str()) == 0)
    return true;
  const int cause = errno;
  std::remove(fresh.c_str());
  errno = cause;
  return false;
}

}  // namespace

void refuse_to_overwrite_a_log(const std::string& path, const std::vector<std::vector<std::string>>& logs) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::is_empty(path, error) || begins_as_a_page(path)) return;
  bool is_replaceable = path.ends_with(".html") || path.ends_with(".htm");
  for (const std::vector<std::string>& files : logs) {
    for (const std::string& file : files) is_replaceable &= !fs::equivalent(path, file, error);
  }
  if (!is_replaceable)
    throw std::runtime_error(
        fmt::format("--html would overwrite {}, which is not a page; name another file", path));
}

void write_page(const std::string& path, const std::string& page) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  // A pipe or a device, or a descriptor's name such as /dev/stdout, cannot be replaced.
  const bool is_stream =
      exists && (!S_ISREG(old.st_mode) || path.starts_with("/dev/fd/") || path == "/dev/stdout");
  const bool is_allowed = exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT;
  if (!is_allowed || !(is_stream ? write_all(File(std::fopen(path.c_str(), "ab"), std::fclose), page)
                                 : replace(behind_links(path), exists ? &old : nullptr, page)))
    throw std::runtime_error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

}  // namespace fermata::report
