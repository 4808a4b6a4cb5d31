// Cuts a file into chunks at line breaks.
#include "input/chunk_reader.hpp"

#include <algorithm>
#include <cstring>

#include "text/encoding.hpp"

namespace fermata::report {
namespace {

// Small enough to be parsed from the cache that the read filled. It is below max_line, so only a line
// that began in an earlier block can be too long.
constexpr size_t block_size = 256 << 10;

// Undoes what terminals and web pages do to a log that is copied from them: colour codes go, and
// no-break spaces become spaces.
std::span<char> tidy(char* text, size_t size) {
  constexpr std::string_view no_break_space = "\u00a0";
  constexpr std::string_view colour = "\033[";
  std::string_view rest(text, size);
  if (rest.find(no_break_space) == rest.npos && rest.find(colour) == rest.npos) return {text, size};
  char* out = text;
  while (!rest.empty()) {
    size_t length = 1;
    if (rest[0] == colour[0] && rest.starts_with(colour)) {
      length = std::min(rest.find_first_not_of("0123456789;", colour.size()), rest.size());
      if (length < rest.size() && (rest[length] == 'm' || rest[length] == 'K'))
        ++length;
      else
        out = static_cast<char*>(std::memmove(out, rest.data(), length)) + length;
    } else if (rest[0] == no_break_space[0] && rest.starts_with(no_break_space)) {
      length = no_break_space.size();
      *out++ = ' ';
    } else {
      *out++ = rest[0];
    }
    rest.remove_prefix(length);
  }
  return {text, out};
}

// CR LF stays, so that lines keep their numbers. The last byte waits until the one after it is known.
void replace_lone_carriage_returns(char* text, char* end) {
  for (; (text = static_cast<char*>(std::memchr(text, '\r', end - 1 - text))) != nullptr; ++text)
    if (text[1] != '\n') *text = '\n';
}

}  // namespace

ChunkReader::ChunkReader(ByteSource& source) : source_(source) {
  // Windows PowerShell's `>` writes UTF-16, and says so in a byte-order mark.
  if (source.starts_with("\xff\xfe")) wide_encoding_ = "UTF-16LE";
  if (source.starts_with("\xfe\xff")) wide_encoding_ = "UTF-16BE";
}

size_t ChunkReader::read_text(std::string& buffer, size_t at) {
  // It never shrinks, or each block would be zeroed before it is read.
  if (buffer.size() < at + block_size) buffer.resize(at + block_size);
  char* const into = &buffer[at];
  if (wide_encoding_ == nullptr) return source_.read(into, block_size);
  // Half a block of UTF-16 is at most three quarters of one in UTF-8.
  undecoded_.append(into, source_.read(into, block_size / 2));
  std::string_view rest = undecoded_;
  const std::string text = take_as_utf8(wide_encoding_, rest);
  undecoded_.erase(0, undecoded_.size() - rest.size());
  return text.copy(into, block_size);
}

std::optional<std::span<char>> ChunkReader::next(std::string& buffer) {
  size_t size = partial_line_.size();
  buffer.replace(0, size, partial_line_);
  partial_line_.clear();
  bool skipping = false;
  while (const size_t got = read_text(buffer, size)) {
    const size_t unseen = size > 0 ? size - 1 : 0;
    replace_lone_carriage_returns(&buffer[unseen], &buffer[size + got]);
    const std::string_view text(buffer.data(), size + got);
    const size_t first_break = text.find('\n', unseen);
    if (!skipping && std::min(first_break, text.size()) > max_line) {
      skipping = true;
      ++overlong_lines_;
    }
    if (first_break != std::string_view::npos) {
      const size_t begin = skipping ? first_break : 0;
      const size_t end = text.rfind('\n') + 1;
      partial_line_ = text.substr(end);
      return tidy(&buffer[begin], end - begin);
    }
    size = skipping ? 0 : text.size();
  }
  if (size == 0) return std::nullopt;
  return tidy(buffer.data(), size);
}

}  // namespace fermata::report
