// Reads one file, plain or gzip, as chunks of whole lines, leaving out the lines that are too long.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "log/byte_source.hpp"

namespace fermata::report {

class ChunkReader {
 public:
  static constexpr size_t max_line = 1 << 20;

  // "-" is standard input. Throws std::runtime_error, here and in next(), if the file cannot be read.
  explicit ChunkReader(const std::string& path);

  // The chunk lies in `buffer`. Its lines end in LF, though the last line of a file may have no end.
  std::optional<std::string_view> next(std::string& buffer);

  const ByteSource& source() const { return source_; }
  int64_t overlong_lines() const { return overlong_lines_; }

 private:
  size_t read_text(std::string& buffer, size_t at);

  ByteSource source_;
  const char* wide_encoding_ = nullptr;
  std::string undecoded_;
  std::string partial_line_;
  int64_t overlong_lines_ = 0;
};

}  // namespace fermata::report
