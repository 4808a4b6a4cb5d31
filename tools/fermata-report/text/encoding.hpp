// Turns bytes and escaped names into text that is safe to show.
#pragma once

#include <string>
#include <string_view>

namespace fermata::report {

// Converts the front of `bytes` from an iconv encoding and removes it. What is invalid becomes U+FFFD.
// Only an incomplete last character is left in `bytes`.
std::string take_as_utf8(const char* encoding, std::string_view& bytes);

// Replaces whatever is not UTF-8.
std::string valid_utf8(std::string_view bytes);

// Undoes \\, \" and \uXXXX, as Fermata and JSON log drivers write them.
std::string unescape(std::string_view text);

// Undoes XML's five named entities.
std::string unescape_xml(std::string_view text);

// Spells out, as \uXXXX, the characters that could steer a terminal or reorder the text around them.
std::string printable(std::string_view bytes);

std::string escape_html(std::string_view bytes);

}  // namespace fermata::report
