// Finds the messages in each line, and hands each to the parser of its family.
//
// Most begin the line or follow its decorators. The rest are found by their markers, wherever they stand,
// which makes unknown prefixes and interleaved output harmless.
#include "formats/lines.hpp"

#include <algorithm>
#include <utility>

#include "formats/envelope.hpp"
#include "formats/messages.hpp"
#include "text/cursor.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;
constexpr size_t npos = std::string_view::npos;

// These two keep the work linear on a long line that is full of markers.
constexpr size_t max_prefix = 1024;
constexpr size_t max_message = 8192;
constexpr int max_nested_json = 8;

std::string_view view(std::span<char> text) { return {text.data(), text.size()}; }

bool is_decorated(std::string_view line) { return line.size() > 1 && line[0] == '[' && is_digit(line[1]); }

std::span<char> take_line(std::span<char>& text) {
  const size_t end = std::min(view(text).find('\n'), text.size());
  const std::span<char> line = text.first(end > 0 && text[end - 1] == '\r' ? end - 1 : end);
  text = text.subspan(std::min(end + 1, text.size()));
  return line;
}

class LineParser {
 public:
  LineParser(std::string_view chunk, std::vector<Record>& records)
      : chunk_end_(chunk.data() + chunk.size()), output_{records} {}

  void parse(std::span<char> line, uint32_t number) {
    number_ = number;
    is_damaged_ = false;
    if (is_decorated(view(line)))
      parse_unwrapped(view(line), {});
    else if (!parse_stamped_brackets(view(line)))
      unwrap(line, {}, 0);
  }

 private:
  // Spares the usual line of JDK 8's collectors the search for wrappers, decorators and markers.
  bool parse_stamped_brackets(std::string_view line) {
    if (line.empty() || !is_digit(line[0])) return false;
    const size_t space = find_pair(
        line, 0, [](auto byte, auto next) { return (byte == ' ') & ((next > '9') | (next < '0')); });
    if (space == npos || !line.substr(space).starts_with(" [GC") || line[line.find(' ') - 1] != ':' ||
        find_safepoint_marker(line, space, chunk_end_ - line.data()).marker != Marker::none)
      return false;
    const size_t first = output_.records.size();
    note(parse_bracketed_messages(line, output_));
    for (Record& record : std::span(output_.records).subspan(first)) record.line = number_;
    return true;
  }

  void unwrap(std::span<char> line, Envelope envelope, int depth) {
    take_prefixes(line, envelope);
    bool holds_lines = false;
    if (depth < max_nested_json && looks_like_json(view(line))) {
      for (std::span<char> text; (text = take_json_message(line, envelope)).data() != nullptr;
           holds_lines = true)
        while (!text.empty()) unwrap(take_line(text), envelope, depth + 1);
    }
    if (!holds_lines && !line.empty()) parse_unwrapped(view(line), envelope);
  }

  [[gnu::always_inline]] void parse_unwrapped(std::string_view line, const Envelope& envelope) {
    const size_t first = output_.records.size();
    const size_t message = find_messages(line);
    if (output_.records.size() == first) return;
    DecoratorReader::Process process{envelope.source};
    if (process.label.empty() && message > 0) process = output_.decorators.process(line.substr(0, message));
    for (Record& record : std::span(output_.records).subspan(first)) {
      record.line = number_;
      record.source = process.label;
      record.source_may_be_thread = process.may_be_thread;
      if (!envelope.date.empty() && record.is_event() && record.time.wall == unknown)
        envelope.stamp(record.time);
    }
  }

  // Returns where the decorators end, or 0 if there are none.
  [[gnu::always_inline]] size_t find_messages(std::string_view line) {
    if (line[0] != '[' && parse_at(line, 0)) return 0;
    size_t message = 0;
    // Some other program's "[...] " may come first.
    for (int tries = 0; tries < 3; ++tries) {
      const size_t end =
          find_pair(line, message, [](auto byte, auto next) { return (byte == ']') & (next == ' '); });
      if (end == npos) break;
      message = end + 2;
      if (parse_at(line, message)) return message;
      if (message < line.size() && line[message] != '[' && (is_decorated(line) || is_letter(line[message])))
        break;
    }
    search(line, 0);
    return message;
  }

  // True if there is nothing more to find in the line.
  [[gnu::always_inline]] bool parse_at(std::string_view line, size_t at) {
    Cursor cursor(line.substr(at));
    const std::string_view prefix = line.substr(0, at);
    Outcome outcome = Outcome::unrelated;
    if (cursor.take("GC(")) {
      outcome = parse_numbered_message(prefix, cursor.rest(), output_);
    } else if (cursor.rest().starts_with("Safepoint \"") && is_decorated(line) && line.find('"') > at) {
      search(line, at);
      return true;
    } else {
      cursor.skip_spaces();
      const std::string_view message = cursor.rest();
      if (message.empty() || message[0] == '[') return false;
      outcome = message[0] == '<' ? parse_openj9_element(message, output_)
                                  : parse_unnumbered_message(prefix, message, output_);
    }
    return outcome == Outcome::read;
  }

  void note(Outcome outcome) {
    if (outcome == Outcome::damaged && !std::exchange(is_damaged_, true)) output_.add(Kind::unreadable);
  }

  void search(std::string_view line, size_t from) {
    const auto readable = static_cast<size_t>(chunk_end_ - line.data());
    size_t unread = 0;  // The start of the line, or the end of the last message on it.
    for (MarkerMatch match{}; (match = find_marker(line, from, readable)).marker != Marker::none;) {
      from = match.end;
      if (match.marker >= Marker::first_bracketed) {
        from = find_safepoint_marker(line, from, readable).begin;
        note(parse_bracketed_messages(line.substr(unread, from - unread), output_));
        // A safepoint message that follows has its stamps in what was just read.
        unread = std::max(unread, line.substr(0, from).rfind(']') + 1);
        if (from < line.size())
          from = parse_marked(line, find_safepoint_marker(line, from, readable), unread);
        unread = std::max(unread, std::min(from, line.size()));
      } else {
        from = parse_marked(line, match, unread);
      }
    }
    if (line.data() + line.size() == chunk_end_ && ends_within_marker(line.substr(unread)))
      note(Outcome::damaged);
  }

  // Returns where to search on, and moves `unread` there if the message was read.
  size_t parse_marked(std::string_view line, const MarkerMatch& match, size_t& unread) {
    const size_t prefix_length = std::min(match.begin - unread, max_prefix);
    const std::string_view prefix = line.substr(match.begin - prefix_length, prefix_length);
    std::string_view message = line.substr(match.end, max_message);
    Outcome outcome = Outcome::read;
    if (match.marker == Marker::out_of_memory) {
      if (message.starts_with(": Java heap") || message.starts_with(": GC overhead"))
        output_.add(Kind::out_of_memory);
    } else if (match.marker == Marker::numbered) {
      outcome = parse_numbered_message(prefix, message, output_);
    } else if (match.marker == Marker::stall) {
      outcome = parse_unnumbered_message(prefix, line.substr(match.begin, max_message), output_);
    } else {
      outcome = parse_safepoint_message(match.marker, prefix, message, output_);
    }
    note(outcome);
    if (outcome != Outcome::read) return match.end;
    return unread = message.data() - line.data();
  }

  const char* chunk_end_;
  Output output_;
  uint32_t number_ = 0;
  bool is_damaged_ = false;
};

}  // namespace

uint32_t parse_lines(std::span<char> chunk, std::vector<Record>& records) {
  records.clear();
  LineParser parser(view(chunk), records);
  const bool ends_with_break = view(chunk).ends_with('\n');
  uint32_t number = 0;
  while (!chunk.empty()) parser.parse(take_line(chunk), ++number);
  return ends_with_break || number == 0 ? number : number - 1;
}

}  // namespace fermata::report
