// zlib's gzread would be shorter, but it drops whatever follows the last gzip member without a word.
#include "input/byte_source.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace fermata::report {
namespace {

// A control character, so no text begins with it.
constexpr int first_byte_of_gzip = 0x1f;
constexpr int gzip_window_bits = 16 + MAX_WBITS;
constexpr size_t compressed_block_size = 64 << 10;

void end_inflater(z_stream* stream) {
  inflateEnd(stream);
  delete stream;
}

}  // namespace

ByteSource::ByteSource(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"), std::fclose),
      inflater_(nullptr, end_inflater) {
  if (!file_) throw std::runtime_error(fmt::format("cannot open {}: {}", name_, std::strerror(errno)));
  const int first = std::ungetc(std::fgetc(file_.get()), file_.get());
  // Even nothing, compressed, has a header.
  truncated_ = first == EOF && path.ends_with(".gz");
  if (first != first_byte_of_gzip) return;
  inflater_.reset(new z_stream{});
  if (inflateInit2(inflater_.get(), gzip_window_bits) != Z_OK) throw std::bad_alloc();
  compressed_.resize(compressed_block_size);
}

bool ByteSource::starts_with(std::string_view magic) {
  for (char byte = 0; peeked_.size() < magic.size() && read_on(&byte, 1) == 1;) peeked_ += byte;
  return peeked_.starts_with(magic);
}

size_t ByteSource::read(char* into, size_t count) {
  const size_t known = peeked_.copy(into, count);
  peeked_.erase(0, known);
  return known + read_on(into + known, count - known);
}

size_t ByteSource::read_on(char* into, size_t count) {
  return inflater_ ? inflate_into(into, count) : read_file(into, count);
}

size_t ByteSource::read_file(char* into, size_t count) {
  const size_t got = std::fread(into, 1, count, file_.get());
  if (std::ferror(file_.get()) != 0)
    throw std::runtime_error(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  position_ += static_cast<int64_t>(got);
  return got;
}

size_t ByteSource::inflate_into(char* into, size_t count) {
  z_stream& stream = *inflater_;
  stream.next_out = reinterpret_cast<Bytef*>(into);
  stream.avail_out = count;
  while (stream.avail_out > 0) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(compressed_.data());
      stream.avail_in = read_file(compressed_.data(), compressed_.size());
    }
    if (!is_within_member_ && stream.avail_in == 0) break;
    // Tapes and some copiers pad a file with zeros.
    if (!is_within_member_ && *stream.next_in == 0) {
      ++stream.next_in;
      --stream.avail_in;
      continue;
    }
    const int status = inflate(&stream, Z_NO_FLUSH);
    is_within_member_ = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
      inflateReset(&stream);
    } else if (status == Z_BUF_ERROR) {
      truncated_ = true;
      break;
    } else if (status != Z_OK) {
      throw std::runtime_error(fmt::format("cannot read {}: its gzip data is damaged", name_));
    }
  }
  return count - stream.avail_out;
}

}  // namespace fermata::report
