// Converts encodings with iconv, and escapes text for terminals and pages.
#include "text/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <stdexcept>

namespace fermata::report {
namespace {

// Takes one \uXXXX off the front of `text`, and appends it in UTF-16BE.
bool take_code_unit(std::string_view& text, std::string& units) {
  constexpr size_t length = 6;
  uint16_t unit = 0;
  if (text.size() < length || !text.starts_with("\\u") ||
      std::from_chars(text.data() + 2, text.data() + length, unit, 16).ptr != text.data() + length)
    return false;
  units += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  text.remove_prefix(length);
  return true;
}

std::string whole_as_utf8(const char* encoding, std::string_view bytes) {
  std::string text = take_as_utf8(encoding, bytes);
  if (!bytes.empty()) text += "\uFFFD";
  return text;
}

bool is_control(char32_t code) {
  const bool sets_direction = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || sets_direction;
}

}  // namespace

std::string take_as_utf8(const char* encoding, std::string_view& bytes) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw std::runtime_error(fmt::format("this system cannot convert {} text", encoding));
  const size_t unit = std::string_view(encoding).starts_with("UTF-16") ? 2 : 1;
  constexpr std::string_view replacement = "\uFFFD";
  std::string text(bytes.size() * replacement.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  while (iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
    out = std::copy(replacement.begin(), replacement.end(), out);
    out_left -= replacement.size();
    in += unit;
    in_left -= unit;
  }
  iconv_close(converter);
  bytes.remove_prefix(bytes.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

std::string valid_utf8(std::string_view bytes) {
  if (std::all_of(bytes.begin(), bytes.end(), [](unsigned char byte) { return byte < 0x80; }))
    return std::string(bytes);
  return whole_as_utf8("UTF-8", bytes);
}

std::string unescape(std::string_view text) {
  std::string result;
  for (size_t slash = text.find('\\'); slash < text.size() - 1 && !text.empty(); slash = text.find('\\')) {
    result += text.substr(0, slash);
    text.remove_prefix(slash);
    std::string units;
    while (take_code_unit(text, units)) continue;
    if (!units.empty()) {
      result += whole_as_utf8("UTF-16BE", units);
      continue;
    }
    if (text[1] != '\\' && text[1] != '"') result += '\\';
    result += text[1];
    text.remove_prefix(2);
  }
  return result += text;
}

std::string unescape_xml(std::string_view text) {
  constexpr std::pair<std::string_view, char> entities[] = {
      {"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}};
  std::string result;
  while (!text.empty()) {
    const auto* entity = std::find_if(std::begin(entities), std::end(entities),
                                      [&](const auto& known) { return text.starts_with(known.first); });
    const bool found = entity != std::end(entities);
    result += found ? entity->second : text[0];
    text.remove_prefix(found ? entity->first.size() : 1);
  }
  return result;
}

std::string printable(std::string_view bytes) {
  const std::string text = valid_utf8(bytes);
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const unsigned char lead = text[at];
    const size_t length = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    char32_t code = length == 1 ? lead : lead & (0x7f >> length);
    for (const char byte : text.substr(at + 1, length - 1)) code = (code << 6) | (byte & 0x3f);
    result += is_control(code) ? fmt::format("\\u{:04x}", uint32_t{code}) : text.substr(at, length);
    at += length;
  }
  return result;
}

std::string escape_html(std::string_view bytes) {
  std::string result;
  for (const char byte : printable(bytes)) {
    switch (byte) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += byte;
    }
  }
  return result;
}

}  // namespace fermata::report
