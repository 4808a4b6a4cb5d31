// The parsers of each family of messages, between which lines.cpp chooses.
#pragma once

#include <string_view>
#include <vector>

#include "formats/decorators.hpp"
#include "formats/markers.hpp"
#include "formats/record.hpp"

namespace fermata::report {

struct Output {
  std::vector<Record>& records;
  DecoratorReader decorators{};

  Record& add(Record::Kind kind) { return add_record(records, kind); }
};

enum class Outcome { read, damaged, unrelated };

// In each, `prefix` is the part of the line before the message, and records are added only if it was read.

// `message` is what follows the marker. It is left as what follows the message.
Outcome parse_safepoint_message(Marker marker, std::string_view prefix, std::string_view& message,
                                Output& output);

// -Xlog:gc*. `message` is what follows "GC(".
Outcome parse_numbered_message(std::string_view prefix, std::string_view message, Output& output);
// Stalls, pacing, triggers and the lines that describe the JVM.
Outcome parse_unnumbered_message(std::string_view prefix, std::string_view message, Output& output);

// The nested brackets of -XX:+PrintGC and -XX:+PrintGCDetails, up to JDK 8.
Outcome parse_bracketed_messages(std::string_view line, Output& output);

// One element of OpenJ9's -verbose:gc.
Outcome parse_openj9_element(std::string_view element, Output& output);

}  // namespace fermata::report
