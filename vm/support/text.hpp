// Conversions between Java's UTF-16 and the modified UTF-8 of class files and JNI (JVMS 4.4.7).
#pragma once

#include <string>
#include <string_view>

namespace fermata::vm {

// Also takes standard UTF-8's four-byte forms. A byte that starts no sequence stands for itself.
std::u16string decode_modified_utf8(std::string_view text);
std::string encode_modified_utf8(std::u16string_view text);
// Standard UTF-8, as file names and terminals need it.
std::string encode_utf8(std::u16string_view text);

std::string replace_all(std::string_view text, char from, char to);

}  // namespace fermata::vm
