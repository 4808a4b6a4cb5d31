// OpenJ9's -verbose:gc, which is XML with one element to a line. It is read by lines because the document is
// never complete while the JVM runs. A pause is the time for which a thread had exclusive access.
#include <charconv>

#include "formats/messages.hpp"
#include "text/cursor.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;

// `opening` is such as ` free="`.
std::string_view attribute(std::string_view element, std::string_view opening) {
  const size_t begin = element.find(opening);
  if (begin == element.npos) return {};
  const std::string_view rest = element.substr(begin + opening.size());
  const size_t end = rest.find('"');
  return end == rest.npos ? std::string_view() : rest.substr(0, end);
}

Nanos milliseconds(std::string_view element, std::string_view opening) {
  return Cursor(attribute(element, opening)).decimal(millisecond);
}

void add_heap_level(std::string_view element, Output& output) {
  const Bytes free = Cursor(attribute(element, " free=\"")).integer();
  const Bytes total = Cursor(attribute(element, " total=\"")).integer();
  if (free >= 0 && free <= total && total <= max_size)
    output.add(Kind::heap_level).sizes = {.after = total - free, .capacity = total};
}

void add_heap_limit(std::string_view element, Output& output) {
  const std::string_view value = attribute(element, " value=\"0x");
  Bytes limit = 0;
  std::from_chars(value.data(), value.data() + value.size(), limit, 16);
  if (limit > 0 && limit <= max_size) output.add(Kind::heap_limit).sizes = {.after = limit};
}

}  // namespace

Outcome parse_openj9_element(std::string_view element, Output& output) {
  Cursor cursor(element);
  if (cursor.take("<exclusive-start ")) {
    Record& record = output.add(Kind::pause_begin);
    record.traits = trait::openj9;
    read_date(attribute(element, " timestamp=\""), record.time);
  } else if (cursor.take("<exclusive-end ")) {
    const Nanos duration = milliseconds(element, " durationms=\"");
    if (is_pause(duration)) output.add(Kind::pause_end).duration = duration;
  } else if (cursor.take("<af-start ") || cursor.take("<allocation-taxation ")) {
    output.add(Kind::pause_detail).name = "Allocation Failure";
  } else if (cursor.take("<sys-start ")) {
    const std::string_view reason = attribute(element, " reason=\"");
    output.add(Kind::pause_detail).name = reason == "explicit" ? "System.gc()" : reason;
  } else if (cursor.take("<gc-start ")) {
    const std::string_view type = attribute(element, " type=\"");
    if (type == "global" || type == "global garbage collect")
      output.add(Kind::pause_detail).traits = trait::full;
    if (type == "global mark phase") output.add(Kind::pause_detail).traits = trait::remark;
  } else if (cursor.take("<gc-end ")) {
    output.add(Kind::cpu_times).cpu = {milliseconds(element, " usertimems=\""),
                                       milliseconds(element, " systemtimems=\""),
                                       milliseconds(element, " durationms=\"")};
  } else if (cursor.take("<mem-info ")) {
    add_heap_level(element, output);
  } else if (cursor.take("<attribute name=\"maxHeapSize\"")) {
    add_heap_limit(element, output);
  } else if (cursor.take("<verbosegc ")) {
    output.add(Kind::collector).name = "OpenJ9";
  } else {
    return Outcome::unrelated;
  }
  return Outcome::read;
}

}  // namespace fermata::report
