// Reads big-endian data of unknown quality, and refuses a class whose data runs out.
#pragma once

#include <fmt/core.h>

#include "classfile/bytecode.hpp"
#include "classfile/class_file.hpp"

namespace fermata::vm {

namespace java_error {
constexpr const char *class_format = "java/lang/ClassFormatError", *verify = "java/lang/VerifyError",
                     *unsupported_version = "java/lang/UnsupportedClassVersionError",
                     *no_class_definition = "java/lang/NoClassDefFoundError",
                     *linkage = "java/lang/LinkageError";
}

template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const char* java_class,
                                                   fmt::format_string<Arguments...> format,
                                                   Arguments... arguments) {
  throw ClassFileError{java_class, fmt::vformat(format, fmt::make_format_args(arguments...))};
}

template <typename... Arguments>
[[noreturn]] void refuse_format(fmt::format_string<Arguments...> format, Arguments... arguments) {
  refuse<Arguments...>(java_error::class_format, format, arguments...);
}

class ByteReader {
 public:
  // `subject` names the data in messages.
  ByteReader(Bytes bytes, std::string_view subject) : rest_(bytes), subject_(subject) {}

  Bytes take(size_t count) {
    if (count > rest_.size()) refuse_format("Truncated {}", subject_);
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  uint8_t u1() { return take(1)[0]; }
  uint16_t u2() { return read_u2(take(2).data()); }
  uint32_t u4() { return read_s4(take(4).data()); }

  // The length of a table whose entries take `least_entry_size` bytes or more, so that it is safe to
  // allocate.
  uint16_t count(size_t least_entry_size) {
    const uint16_t entries = u2();
    ByteReader(*this).take(entries * least_entry_size);
    return entries;
  }

  Bytes rest() const { return rest_; }
  std::string_view subject() const { return subject_; }

  void expect_end() const {
    if (!rest_.empty()) refuse_format("{} bytes follow the end of the {}", rest_.size(), subject_);
  }

 private:
  Bytes rest_;
  std::string_view subject_;
};

}  // namespace fermata::vm
