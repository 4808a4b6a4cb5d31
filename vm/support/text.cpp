#include "support/text.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace fermata::vm {
namespace {

void append_sequence(std::string& out, uint32_t code, int length) {
  out.push_back(static_cast<char>(length == 1 ? code : 0xff00 >> length | code >> 6 * (length - 1)));
  for (int shift = 6 * (length - 2); shift >= 0; shift -= 6) {
    out.push_back(static_cast<char>(0x80 | (code >> shift & 0x3f)));
  }
}

int sequence_length(uint32_t code) { return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4; }

}  // namespace

// No library reads modified UTF-8, with its two-byte zero and its lone surrogates. That a stray byte stands
// for itself is what C code gets from NewStringUTF on HotSpot. It is no way to guess an encoding: text in the
// locale's goes through natives/jni/platform_text.hpp.
std::u16string decode_modified_utf8(std::string_view text) {
  std::u16string out;
  out.reserve(text.size());
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at]);
    const size_t length = std::countl_one(lead);
    const std::string_view tail = length >= 2 ? text.substr(at + 1, length - 1) : std::string_view();
    if (length > 4 || tail.size() + 1 != length || length < 2 ||
        !std::ranges::all_of(tail, [](char byte) { return (byte & 0xc0) == 0x80; })) {
      out.push_back(lead);
      ++at;
      continue;
    }
    uint32_t code = lead & 0x7f >> length;
    for (const char byte : tail) code = code << 6 | (byte & 0x3f);
    if (code >= 0x10000) {
      out.push_back(static_cast<char16_t>(0xd800 + ((code - 0x10000) >> 10)));
      code = 0xdc00 + (code & 0x3ff);
    }
    out.push_back(static_cast<char16_t>(code));
    at += length;
  }
  return out;
}

std::string encode_modified_utf8(std::u16string_view text) {
  std::string out;
  out.reserve(text.size());
  for (const char16_t unit : text) append_sequence(out, unit, unit == 0 ? 2 : sequence_length(unit));
  return out;
}

std::string encode_utf8(std::u16string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    uint32_t code = text[at];
    if ((code & 0xfc00) == 0xd800 && at + 1 < text.size() && (text[at + 1] & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (text[++at] & 0x3ff));
    }
    append_sequence(out, code, sequence_length(code));
  }
  return out;
}

std::string replace_all(std::string_view text, char from, char to) {
  std::string out(text);
  std::ranges::replace(out, from, to);
  return out;
}

}  // namespace fermata::vm
