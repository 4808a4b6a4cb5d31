// The grammar of each safepoint message that HotSpot 7 to 25 and Fermata write.
#include <algorithm>
#include <cstring>

#include "formats/messages.hpp"
#include "text/cursor.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;
using Wrapping = Record::Wrapping;
constexpr size_t npos = std::string_view::npos;

// Parses what follows one marker.
class MessageParser {
 public:
  MessageParser(std::string_view prefix, std::string_view message, Record& record,
                DecoratorReader& decorators)
      : prefix_(prefix), cursor_(message), record_(record), decorators_(decorators) {}

  std::string_view rest() const { return cursor_.rest(); }

  Outcome parse(Marker marker) {
    switch (marker) {
      case Marker::safepoint: return cursor_.take("Synchronize::begin: ") ? timeout() : one_line();
      case Marker::stopped:
        return cursor_.take(" application threads were stopped:") ? stopped_line() : Outcome::damaged;
      case Marker::stopped_middle: return headless_stopped_line();
      case Marker::entering: return entering();
      case Marker::application_time: return application_time();
      case Marker::late_thread: return late_thread();
      case Marker::last_to_arrive: return last_to_arrive();
      case Marker::table_columns: return table_row();
      case Marker::table_end: return read_as(Kind::table_end);
      default: return Outcome::damaged;  // The middle of a line whose beginning is lost.
    }
  }

 private:
  Outcome read_as(Kind kind) {
    record_.kind = kind;
    return Outcome::read;
  }

  Outcome read_with_time(Kind kind) {
    record_.time = decorators_.time(prefix_, cursor_.rest());
    return read_as(kind);
  }

  Outcome read_stop(Form form) {
    if (!is_pause(record_.duration) ||
        *std::max_element(record_.phases.begin(), record_.phases.end()) > max_pause)
      return Outcome::damaged;
    record_.form = form;
    record_.prefix_length = static_cast<uint16_t>(prefix_.size());
    return read_with_time(Kind::stop);
  }

  // How the quote is spelled tells what holds the line.
  bool opening_quote() {
    if (cursor_.take("\"")) {
      if (cursor_.rest().starts_with('"') && prefix_.find('"') != npos && cursor_.take("\""))
        record_.wrapping = Wrapping::csv;
      return true;
    }
    if (!cursor_.take("\\\"")) return false;
    record_.wrapping = Wrapping::json;
    return true;
  }

  // Takes the name that ends at the closing quote at `quote`.
  void take_name(size_t quote) {
    const bool two_characters = record_.wrapping != Wrapping::none && quote > 0;
    record_.name = cursor_.rest().substr(0, two_characters ? quote - 1 : quote);
    cursor_.advance(quote + 1);
  }

  [[gnu::always_inline]] Nanos nanoseconds() {
    const bool negative = cursor_.take("-");
    const Nanos value = cursor_.integer();
    if (value == unknown || !cursor_.take(" ns")) return unknown;
    return negative ? 0 : value;
  }

  Nanos seconds() {
    cursor_.skip_spaces();
    const Nanos value = cursor_.decimal(second);
    return cursor_.take(" sec") ? value : unknown;
  }

  // False only if the field is there but its value is not.
  [[gnu::always_inline]] bool optional_field(std::string_view label, Nanos& value) {
    if (!cursor_.take(label)) return true;
    value = nanoseconds();
    return value != unknown;
  }

  // Passes over ", Some field: 12 ns", which a later JDK may add.
  bool skip_unknown_field() {
    if (!cursor_.take(", ")) return false;
    const std::string_view field = cursor_.rest().substr(0, cursor_.rest().find(','));
    cursor_.advance(field.size());
    return field.find(": ") != npos && field.find_first_of("\"[") == npos;
  }

  bool operation_name() {
    const std::string_view rest = cursor_.rest();
    for (size_t quote = rest.find('"'); quote != npos; quote = rest.find('"', quote + 1)) {
      Cursor after(rest.substr(quote + 1));
      if (after.take(", Time since last: ") || after.take(", Reaching safepoint: ")) {
        take_name(quote);
        return true;
      }
      // This line broke off, and the quote opens the next one's name.
      if (rest.substr(0, quote).ends_with("Safepoint ")) break;
    }
    return false;
  }

  Outcome one_line() {
    if (!cursor_.take(" ") || !opening_quote()) return Outcome::unrelated;
    if (!operation_name()) return Outcome::damaged;
    while (!cursor_.take(", Total: ")) {
      const size_t left = rest().size();
      const bool intact = optional_field(", Time since last: ", record_.since_last) &&
                          optional_field(", Reaching safepoint: ", record_.phases[reaching]) &&
                          optional_field(", Cleanup: ", record_.phases[cleanup]) &&
                          optional_field(", At safepoint: ", record_.phases[operating]) &&
                          optional_field(", Leaving safepoint: ", record_.phases[leaving]);
      if (!intact || (rest().size() == left && !skip_unknown_field())) return Outcome::damaged;
    }
    record_.duration = nanoseconds();
    return read_stop(Form::one_line);
  }

  // Its first words are lost, but its pause may be intact.
  Outcome headless_stopped_line() {
    while (!prefix_.empty() && (is_letter(prefix_.back()) || prefix_.back() == ' ')) prefix_.remove_suffix(1);
    return stopped_line();
  }

  Outcome stopped_line() {
    record_.duration = seconds();
    if (cursor_.take("onds, Stopping threads took:")) record_.phases[reaching] = seconds();
    if (record_.phases[reaching] != unknown)
      record_.phases[operating] = std::max<Nanos>(0, record_.duration - record_.phases[reaching]);
    return read_stop(Form::stopped_line);
  }

  Outcome entering() {
    cursor_.skip_spaces();
    const std::string_view rest = cursor_.rest();
    // The name runs to the end of the line, or of the JSON string or CSV field that holds the line.
    const auto end = std::find_if(rest.begin(), rest.end(), [](char c) { return c == '\\' || c == '"'; });
    record_.name = rest.substr(0, end - rest.begin());
    while (record_.name.ends_with(' ') || record_.name.ends_with('\t')) record_.name.remove_suffix(1);
    return record_.name.empty() ? Outcome::damaged : read_as(Kind::entering);
  }

  Outcome application_time() {
    record_.since_last = seconds();
    return record_.since_last == unknown ? Outcome::unrelated : read_as(Kind::application_time);
  }

  Outcome timeout() {
    if (prefix_.ends_with("# ")) prefix_.remove_suffix(2);
    if (cursor_.take("Timeout detected")) return read_with_time(Kind::timeout);
    return cursor_.take("(End of list)") ? read_as(Kind::timeout_end) : Outcome::unrelated;
  }

  // HotSpot does not escape the name, so it ends at the last quote before the thread's details.
  Outcome late_thread() {
    const bool in_xml = cursor_.take("&quot;");
    if (!in_xml && !opening_quote()) return Outcome::unrelated;
    const size_t details = cursor_.rest().rfind("prio=");
    const size_t quote = details == npos ? npos : cursor_.rest().rfind(in_xml ? "&quot;" : "\"", details);
    if (quote == npos) return Outcome::unrelated;
    take_name(quote);
    if (in_xml) record_.wrapping = Wrapping::xml;
    return read_as(Kind::late_thread);
  }

  // Read from the right, since the name and the location may hold any words.
  Outcome last_to_arrive() {
    if (!cursor_.take(" ") || !opening_quote()) return Outcome::unrelated;
    const std::string_view rest = cursor_.rest();
    const size_t after = rest.rfind(", after ");
    if (after == npos) return Outcome::damaged;
    std::string_view who = rest.substr(0, after);
    const bool running = who.ends_with(", running");
    if (!running && !who.ends_with(", off CPU")) return Outcome::damaged;
    who = who.substr(0, who.rfind(','));
    const size_t quote = who.ends_with('"') ? who.size() - 1 : who.rfind("\" at ");
    if (quote == npos) return Outcome::damaged;
    take_name(quote);
    record_.location = who.substr(std::min(who.size(), quote + std::strlen("\" at ")));
    cursor_ = Cursor(rest.substr(after + std::strlen(", after ")));
    record_.duration = nanoseconds();
    if (!is_pause(record_.duration)) return Outcome::damaged;
    return read_as(running ? Kind::last_running : Kind::last_off_cpu);
  }

  size_t take_columns(std::array<int64_t, 5>& columns) {
    size_t count = 0;
    for (cursor_.skip_spaces(); count < columns.size(); cursor_.skip_spaces()) {
      const int64_t value = cursor_.integer();
      if (value == unknown) break;
      columns[count++] = std::min(value, max_pause + 1);
    }
    return count;
  }

  // JDK 7 and 8 give each time six characters and no separator, so from 100 s on they run together.
  bool take_times(std::array<int64_t, 5>& columns) {
    constexpr size_t width = 6;
    const std::string_view text = cursor_.rest();
    if (take_columns(columns) == columns.size()) return true;
    if (text.size() < columns.size() * width || !text.substr(columns.size() * width).starts_with("    ]"))
      return false;
    for (size_t index = 0; index < columns.size(); ++index) {
      Cursor column(text.substr(index * width, width));
      column.skip_spaces();
      columns[index] = column.integer();
      if (columns[index] == unknown) return false;
    }
    return true;
  }

  // Moves a row's operation from the end of the prefix to the record.
  bool take_row_name() {
    constexpr std::string_view no_operation = "no vm operation";
    while (prefix_.ends_with(' ')) prefix_.remove_suffix(1);
    size_t begin = prefix_.size();
    if (prefix_.ends_with(no_operation)) begin -= no_operation.size();
    while (begin > 0 && is_name_character(prefix_[begin - 1])) --begin;
    record_.name = prefix_.substr(begin);
    prefix_ = prefix_.substr(0, begin);
    return !record_.name.empty();
  }

  // Up to JDK 11: "0.051: Name [ total running blocking ] [ spin block sync cleanup vmop ]", in ms.
  // Later:        "Name [ total running ][ sync cleanup vmop total ]", in ns; JDK 25 has no cleanup.
  Outcome table_row() {
    std::array<int64_t, 5> column{};
    const size_t thread_columns = take_columns(column);
    if (thread_columns == 0 || !take_row_name()) return Outcome::unrelated;
    if (thread_columns == 2 && cursor_.take("][")) {
      const size_t count = take_columns(column);
      if (count < 3 || count > 4 || !cursor_.take("]")) return Outcome::damaged;
      record_.phases = {column[0], count == 4 ? column[1] : unknown, column[count - 2], unknown};
      record_.duration = column[count - 1];
      return read_stop(Form::nanosecond_table);
    }
    const bool closed = thread_columns == 3 && cursor_.take("]");
    cursor_.skip_spaces();
    if (!closed || !cursor_.take("[") || !take_times(column) || !cursor_.take("]")) {
      const bool stamped = prefix_.ends_with(": ") && decorators_.time(prefix_).uptime != unknown;
      return stamped ? Outcome::damaged : Outcome::unrelated;
    }
    const int64_t total = column[2] + column[3] + column[4];
    if (total > max_pause / millisecond) return Outcome::damaged;
    record_.phases = {column[2] * millisecond, column[3] * millisecond, column[4] * millisecond, unknown};
    record_.duration = total * millisecond;
    return read_stop(Form::millisecond_table);
  }

  std::string_view prefix_;
  Cursor cursor_;
  Record& record_;
  DecoratorReader& decorators_;
};

}  // namespace

// Flattened, so that the parser lives in registers.
[[gnu::flatten]] Outcome parse_safepoint_message(Marker marker, std::string_view prefix,
                                                 std::string_view& message, Output& output) {
  MessageParser parser(prefix, message, output.add(Kind::stop), output.decorators);
  const Outcome outcome = parser.parse(marker);
  if (outcome != Outcome::read) output.records.pop_back();
  message = parser.rest();
  return outcome;
}

}  // namespace fermata::report
