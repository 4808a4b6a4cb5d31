// Reads a text file as chunks of whole lines, leaving out the lines that are too long.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "input/byte_source.hpp"

namespace fermata::report {

class ChunkReader {
 public:
  static constexpr size_t max_line = 1 << 20;

  explicit ChunkReader(ByteSource& source);

  // The chunk lies in `buffer`. Its lines end in LF or CR LF, though the last line of a file may have no end.
  // Throws std::runtime_error if the file cannot be read.
  std::optional<std::span<char>> next(std::string& buffer);

  int64_t overlong_lines() const { return overlong_lines_; }

 private:
  size_t read_text(std::string& buffer, size_t at);

  ByteSource& source_;
  const char* wide_encoding_ = nullptr;
  std::string undecoded_;
  std::string partial_line_;
  int64_t overlong_lines_ = 0;
};

}  // namespace fermata::report
