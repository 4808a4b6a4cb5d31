#include "service/heap_inspection/dump_file.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "support/basics.hpp"

namespace fermata::vm::service {
namespace {

// A compressed dump is a row of gzip members, each of one block. The comment of the first gives the blocks'
// size, as in HotSpot's dumps, so that a reader can seek without inflating all that comes before.
constexpr size_t block_size = mib;
constexpr char block_size_comment[] = "HPROF BLOCKSIZE=1048576";

// libdeflate writes only the fixed part of a header (RFC 1952, section 2.3). A comment ends with a zero.
void add_block_size_comment(std::string& member) {
  constexpr size_t flags_offset = 3, fixed_header_size = 10;
  constexpr char has_comment = 0x10;
  member[flags_offset] |= has_comment;
  member.insert(fixed_header_size, block_size_comment, sizeof block_size_comment);
}

}  // namespace

DumpFile::DumpFile(const std::string& path, bool overwrites, int gzip_level)
    : path_(path),
      compressor_(gzip_level != 0 ? libdeflate_alloc_compressor(gzip_level) : nullptr,
                  libdeflate_free_compressor) {
  if (gzip_level != 0 && compressor_ == nullptr) {
    error_ = ENOMEM;
    return;
  }
  // All the memory that writing will need.
  buffer_.reserve(block_size);
  if (compressor_ != nullptr)
    compressed_.reserve(libdeflate_gzip_compress_bound(compressor_.get(), block_size) +
                        sizeof block_size_comment);
  open_file(overwrites);
}

void DumpFile::open_file(bool overwrites) {
  struct stat status {};
  if (!overwrites) {
    created_path_ = path_;
    file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  } else if (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    // A device or a pipe, which may have no reader or one that never reads.
    file_ = open(path_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  } else {
    created_path_ = path_.substr(0, path_.rfind('/') + 1) + "incomplete-dump.XXXXXX";
    file_ = mkostemp(created_path_.data(), O_CLOEXEC);
  }
  if (file_ < 0) error_ = errno;
}

DumpFile::~DumpFile() { close(); }

void DumpFile::write(std::string_view bytes) {
  while (!bytes.empty() && error_ == 0) {
    const std::string_view part = bytes.substr(0, block_size - buffer_.size());
    buffer_ += part;
    bytes.remove_prefix(part.size());
    if (buffer_.size() == block_size) flush();
  }
}

std::string_view DumpFile::compress_buffer() {
  compressed_.resize(libdeflate_gzip_compress_bound(compressor_.get(), buffer_.size()));
  compressed_.resize(libdeflate_gzip_compress(compressor_.get(), buffer_.data(), buffer_.size(),
                                              compressed_.data(), compressed_.size()));
  if (size_ == 0) add_block_size_comment(compressed_);
  return compressed_;
}

// Other dumps, and the VM's exit, wait for this one. So it does not wait for ever.
bool DumpFile::await_reader() const {
  constexpr int most_milliseconds = 60'000;
  pollfd interest{file_, POLLOUT};
  return waits_for_reader_ && poll(&interest, 1, most_milliseconds) != 0;
}

void DumpFile::flush() {
  if (buffer_.empty()) return;
  std::string_view bytes = compressor_ != nullptr ? compress_buffer() : buffer_;
  while (!bytes.empty() && error_ == 0) {
    if (const ssize_t count = ::write(file_, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(count);
      size_ += count;
    } else if (const int error = errno; error != EINTR && !(error == EAGAIN && await_reader())) {
      error_ = error;
    }
  }
  buffer_.clear();
}

void DumpFile::close() {
  if (file_ < 0) return;
  flush();
  // A network file system may tell of a full disk only now.
  if (::close(std::exchange(file_, -1)) != 0 && error_ == 0) error_ = errno;
  if (created_path_.empty()) return;
  if (error_ == 0 && created_path_ != path_ && std::rename(created_path_.c_str(), path_.c_str()) != 0)
    error_ = errno;
  if (error_ != 0) unlink(created_path_.c_str());
}

void DumpFile::discard() {
  error_ = ECANCELED;
  close();
}

}  // namespace fermata::vm::service
