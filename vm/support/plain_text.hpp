// Reading small text files and taking text apart, for options and commands. The launcher uses this too.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fermata::vm {

// Empty if the file cannot be read, or is far larger than any file of settings.
inline std::optional<std::string> read_small_file(const std::string& path) {
  constexpr size_t max_size = 16 << 20;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  std::string text;
  char block[4096];
  ssize_t count = 0;
  while (text.size() <= max_size && (count = read(file, block, sizeof block)) > 0) text.append(block, count);
  close(file);
  return count == 0 ? std::optional(std::move(text)) : std::nullopt;
}

// Leaves out empty parts.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    parts.push_back(text.substr(start, text.find_first_of(separators, start) - start));
    start += parts.back().size();
  }
  return parts;
}

inline std::string join(const std::vector<std::string>& parts, char separator) {
  std::string text;
  for (const std::string& part : parts) (text.empty() ? text : text += separator) += part;
  return text;
}

// Removes the prefix if it is there.
inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes and returns what precedes the first separator, and drops that. Without one, takes all.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

// Splits at white space, which either kind of quotes keeps. Empty if a quote is not closed. A word that
// starts with `comment_mark` hides the rest of its line.
inline std::optional<std::vector<std::string>> split_words(std::string_view text,
                                                           std::optional<char> comment_mark = {}) {
  constexpr std::string_view spaces = " \t\r\n\f\v";
  std::vector<std::string> words;
  while (!text.empty()) {
    if (text.front() == comment_mark) {
      take_until(text, '\n');
      continue;
    }
    std::string word;
    while (!text.empty()) {
      const char next = text.front();
      text.remove_prefix(1);
      if (spaces.find(next) != std::string_view::npos) break;
      if (next != '"' && next != '\'') {
        word += next;
      } else if (text.find(next) != std::string_view::npos) {
        word += take_until(text, next);
      } else {
        return std::nullopt;
      }
    }
    if (!word.empty()) words.push_back(std::move(word));
  }
  return words;
}

// Empty unless the whole text is a number of that type.
template <typename Number, typename... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Decimal or 0x hexadecimal, with an optional k, m, g or t.
inline std::optional<size_t> parse_size(std::string_view text) {
  constexpr std::string_view suffixes = "kKmMgGtT";
  const size_t suffix = text.empty() ? std::string_view::npos : suffixes.find(text.back());
  const size_t shift = suffix == std::string_view::npos ? 0 : 10 * (suffix / 2 + 1);
  if (shift != 0) text.remove_suffix(1);
  const int base = take_prefix(text, "0x") || take_prefix(text, "0X") ? 16 : 10;
  const std::optional<size_t> count = parse_number<size_t>(text, base);
  return count && *count <= static_cast<size_t>(INT64_MAX) >> shift ? std::optional(*count << shift)
                                                                    : std::nullopt;
}

}  // namespace fermata::vm
