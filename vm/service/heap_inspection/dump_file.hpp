// A file that a heap dump streams into. After a failure it takes writes and drops them.
//
// A dump holds the program's secrets, so it always goes into a new file that only its owner can read. One
// that is to overwrite another takes that one's name once it is complete. One that fails is removed, since
// it may have filled the disk.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct libdeflate_compressor;

namespace fermata::vm::service {

class DumpFile {
 public:
  // A `gzip_level` of 0 leaves it uncompressed. It opens files, so make it in the blocked state.
  DumpFile(const std::string& path, bool overwrites, int gzip_level);
  ~DumpFile();
  DumpFile(const DumpFile&) = delete;
  DumpFile& operator=(const DumpFile&) = delete;

  // These three keep to the rules of a ProcessCopy. The first is for a pipe, and must not come in a stop.
  void wait_for_slow_reader() { waits_for_reader_ = true; }
  void write(std::string_view bytes);
  void flush();

  void close();
  void discard();  // Closes it as one that has failed.

  int error() const { return error_; }  // The first errno, or 0.
  size_t size() const { return size_; }

 private:
  void open_file(bool overwrites);
  std::string_view compress_buffer();
  bool await_reader() const;

  int file_ = -1, error_ = 0;
  bool waits_for_reader_ = false;
  // The second is the file that has been made: the same, one that is to replace it, or empty for a device.
  std::string path_, created_path_;
  std::string buffer_;
  size_t size_ = 0;

  // Null unless the file is compressed.
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
  std::string compressed_;
};

}  // namespace fermata::vm::service
