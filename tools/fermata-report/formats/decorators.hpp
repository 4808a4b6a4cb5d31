// Reads what precedes a message: -Xlog's decorators, JDK 8's stamps, or a log shipper's date.
#pragma once

#include <array>
#include <string_view>

#include "text/units.hpp"

namespace fermata::report {

// Reads the ISO 8601 time with which `text` begins, if it does.
bool read_date(std::string_view text, Timestamp& time);

// Remembers where the last line had its decorators, since the next nearly always has them there too.
class DecoratorReader {
 public:
  // `before` and `after` are the parts of the line on either side of the message.
  Timestamp time(std::string_view before, std::string_view after = {});

  struct Process {
    std::string_view label;  // The decorators for the host and the process id, if any.
    bool may_be_thread = false;
  };
  Process process(std::string_view before);

 private:
  static constexpr size_t max_clocks = 7;

  void find_decorators(std::string_view text);
  void learn(std::string_view text);

  size_t length_ = 0;
  size_t first_ = 0;  // Where the decorators begin.
  std::array<size_t, max_clocks> clocks_{};
  size_t clock_count_ = 0;
  size_t process_begin_ = 0, process_end_ = 0;
  bool may_be_thread_ = false;
};

}  // namespace fermata::report
