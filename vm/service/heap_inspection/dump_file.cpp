#include "service/heap_inspection/dump_file.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "options/options.hpp"

namespace fermata::vm::service {
namespace {

constexpr size_t block_size = mib;
// In the first gzip member. It lets readers seek in the dump.
constexpr const char* block_size_comment = "HPROF BLOCKSIZE=1048576";

}  // namespace

DumpFile::DumpFile(const std::string& path, bool overwrites, int gzip_level)
    : gzip_level_(gzip_level), path_(path) {
  if (gzip_level != 0) prepare_compression();
  if (failure_.empty()) open_file(overwrites);
  buffer_.reserve(block_size);
}

void DumpFile::open_file(bool overwrites) {
  struct stat status {};
  if (!overwrites) {
    file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  } else if (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    // A device or a pipe. The dump is written during a stop, so it must not wait for a reader.
    file_ = open(path_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  } else {
    temporary_path_ = path_.substr(0, path_.rfind('/') + 1) + "incomplete-dump.XXXXXX";
    file_ = mkostemp(temporary_path_.data(), O_CLOEXEC);
  }
  if (file_ < 0) failure_ = std::strerror(errno);
}

DumpFile::~DumpFile() { close(); }

// Each block becomes a gzip member of its own, through the JDK's libzip.
void DumpFile::prepare_compression() {
  using Measure = const char* (*)(size_t input_size, size_t * output_size, size_t * scratch_size, int level);
  void* library = dlopen((options.java_home + "/lib/libzip.so").c_str(), RTLD_LAZY);
  const auto find = [&](const char* name) { return library != nullptr ? dlsym(library, name) : nullptr; };
  const auto measure = reinterpret_cast<Measure>(find("ZIP_GZip_InitParams"));
  compress_ = reinterpret_cast<decltype(compress_)>(find("ZIP_GZip_Fully"));
  size_t output_size = 0, scratch_size = 0;
  const char* failure = measure == nullptr || compress_ == nullptr
                            ? "the JDK's libzip cannot compress"
                            : measure(block_size, &output_size, &scratch_size, gzip_level_);
  if (failure != nullptr) failure_ = failure;
  compressed_.resize(output_size + std::strlen(block_size_comment) + 1);
  scratch_.resize(scratch_size);
}

void DumpFile::write(std::string_view bytes) {
  while (!bytes.empty() && failure_.empty()) {
    const std::string_view part = bytes.substr(0, block_size - buffer_.size());
    buffer_ += part;
    bytes.remove_prefix(part.size());
    if (buffer_.size() == block_size) flush();
  }
}

void DumpFile::flush() {
  std::string_view rest = buffer_;
  if (gzip_level_ != 0 && !rest.empty()) {
    const char* failure = nullptr;
    rest = {compressed_.data(),
            compress_(rest.data(), rest.size(), compressed_.data(), compressed_.size(), scratch_.data(),
                      scratch_.size(), gzip_level_, size_ == 0 ? block_size_comment : nullptr, &failure)};
    if (failure != nullptr) failure_ = failure;
  }
  while (!rest.empty() && failure_.empty()) {
    if (const ssize_t count = ::write(file_, rest.data(), rest.size()); count >= 0) {
      rest.remove_prefix(count);
      size_ += count;
    } else if (errno != EINTR) {
      failure_ = std::strerror(errno);
    }
  }
  buffer_.clear();
}

void DumpFile::close() {
  if (file_ < 0) return;
  flush();
  // A network file system may tell of a full disk only now.
  if (::close(std::exchange(file_, -1)) != 0 && failure_.empty()) failure_ = std::strerror(errno);
  if (temporary_path_.empty()) return;
  if (failure_.empty() && std::rename(temporary_path_.c_str(), path_.c_str()) != 0)
    failure_ = std::strerror(errno);
  if (!failure_.empty()) unlink(temporary_path_.c_str());
}

}  // namespace fermata::vm::service
