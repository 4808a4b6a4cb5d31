// A file that a heap dump streams into. After a failure it takes writes and drops them.
//
// A dump holds the program's secrets, so it always goes into a new file that only its owner can read. One
// that is to overwrite another takes that one's name once it is complete.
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

  void write(std::string_view bytes);
  void close();

  const std::string& failure() const { return failure_; }  // Empty if all is well.
  size_t size() const { return size_; }

 private:
  void open_file(bool overwrites);
  std::string_view compress_buffer();
  void flush();

  int file_ = -1;
  std::string path_, temporary_path_;  // The second is empty unless it is to replace a file.
  std::string buffer_, failure_;
  size_t size_ = 0;

  // Null unless the file is compressed.
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
  std::string compressed_;
};

}  // namespace fermata::vm::service
