// The bytes of one file, inflated if it is gzip.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace fermata::report {

class ByteSource {
 public:
  // "-" is standard input. Throws std::runtime_error, here and in read(), if the file cannot be read.
  explicit ByteSource(const std::string& path);

  // Looks at the first few bytes without consuming them. Call it before any read().
  bool starts_with(std::string_view magic);
  // Fewer than `count` only at the end.
  size_t read(char* into, size_t count);

  const std::string& name() const { return name_; }
  // Bytes of the file consumed.
  int64_t position() const { return position_; }
  // Whether a gzip stream ended early.
  bool truncated() const { return truncated_; }

 private:
  size_t read_on(char* into, size_t count);
  size_t read_file(char* into, size_t count);
  size_t inflate_into(char* into, size_t count);

  std::string name_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> inflater_;  // Null for a plain file.
  std::string compressed_;
  std::string peeked_;
  int64_t position_ = 0;
  bool is_within_member_ = false, truncated_ = false;
};

}  // namespace fermata::report
