// Reads one file, plain or gzip, as chunks of whole lines, leaving out the lines that are too long.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace fermata::report {

class ChunkReader {
 public:
  static constexpr size_t max_line = 1 << 20;

  // "-" is standard input. Throws std::runtime_error, here and in next(), if the file cannot be read.
  explicit ChunkReader(const std::string& path);

  // The chunk lies in `buffer`. Its lines end in LF, though the last line of a file may have no end.
  std::optional<std::string_view> next(std::string& buffer);

  const std::string& name() const { return name_; }
  // Bytes of the file consumed, where it has a position, and otherwise bytes delivered.
  int64_t position() const;
  int64_t overlong_lines() const { return overlong_lines_; }
  // Whether a gzip stream ended early.
  bool truncated() const { return truncated_; }

 private:
  size_t read_bytes(char* into, size_t count);
  size_t read_text(std::string& buffer, size_t at);

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  const char* wide_encoding_ = nullptr;
  std::string undecoded_;
  std::string partial_line_;
  int64_t overlong_lines_ = 0;
  bool truncated_ = false;
};

}  // namespace fermata::report
