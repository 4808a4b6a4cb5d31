// The prefixes of Docker, Kubernetes and syslog, and the JSON fields of the common log shippers.
#include "formats/envelope.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "formats/decorators.hpp"
#include "text/cursor.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view syslog_shape = "Dec 12 08:20:45";

constexpr std::string_view message_keys[] = {"log",  "message", "MESSAGE", "msg",  "textPayload",
                                             "line", "body",    "content", "_raw", "@message"};
constexpr std::string_view date_keys[] = {"time", "timestamp", "@timestamp", "ts", "date", "_time"};
// The most telling first.
constexpr std::string_view source_keys[] = {"pod_name",       "pod",       "logStreamName", "container_name",
                                            "CONTAINER_NAME", "container", "container_id",  "_PID",
                                            "hostname",       "host"};

size_t index_in(std::span<const std::string_view> keys, std::string_view key) {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? npos : found - keys.begin();
}

// From 1, or 0 if the text does not begin with a syslog date.
unsigned syslog_month(std::string_view text) {
  if (text.size() <= syslog_shape.size() || text[3] != ' ' || text[9] != ':' || text[12] != ':') return 0;
  const size_t at = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(text.substr(0, 3));
  return at == npos || at % 3 != 0 ? 0 : at / 3 + 1;
}

// "app-1  | ", as Docker Compose and Swarm write it.
bool take_service(std::string_view& line, Envelope& envelope) {
  if (!is_letter(line[0])) return false;
  size_t end = 1;
  while (end < line.size() &&
         (is_name_character(line[end]) || line[end] == '-' || line[end] == '.' || line[end] == '@'))
    ++end;
  Cursor cursor(line.substr(end));
  cursor.skip_spaces();
  if (!cursor.take("| ")) return false;
  if (envelope.source.empty()) envelope.source = line.substr(0, end);
  line = cursor.rest();
  return true;
}

// "[pod/web-1/app] ", from kubectl logs --prefix.
bool take_pod(std::string_view& line, Envelope& envelope) {
  const size_t end = line.starts_with("[pod/") ? line.find("] ") : npos;
  if (end == npos) return false;
  envelope.source = line.substr(1, end - 1);
  line.remove_prefix(end + 2);
  return true;
}

// "host java[812]: "
void take_process(std::string_view& line, Envelope& envelope) {
  if (line.empty() || !is_name_character(line[0])) return;
  const size_t host_end = line.find(' ');
  const size_t end = host_end == npos ? npos : line.find(' ', host_end + 1);
  if (end == npos || line[end - 1] != ':' || line[host_end - 1] == ':' || !is_letter(line[host_end + 1]) ||
      line.substr(0, host_end).ends_with(')'))
    return;
  // Without a process id, "Application time: " would pass for a host and a program.
  if (line[end - 2] != ']' && line[0] >= 'A' && line[0] <= 'Z') return;
  envelope.source = line.substr(0, end - 1);
  line.remove_prefix(end + 1);
}

bool take_date(std::string_view& line, Envelope& envelope) {
  const bool is_iso = line.size() > 20 && line[4] == '-' && line[10] == 'T' && is_digit(line[0]);
  if (!is_iso && syslog_month(line) == 0) return false;
  // JDK 8 ends its own date with a colon, which may be all that stands between it and the next.
  constexpr size_t jdk8_colon = std::string_view("2026-01-31T23:59:59.123+0100").size();
  if (is_iso && line.size() > jdk8_colon && line[jdk8_colon] == ':') return false;
  const size_t end = line.find(' ', syslog_shape.size());
  if (end == npos || line[end - 1] == ':') return false;
  envelope.date = line;
  Cursor cursor(line.substr(end + 1));
  const bool names_stream = cursor.take("stdout F ") || cursor.take("stderr F ");
  line = cursor.rest();
  if (!names_stream) take_process(line, envelope);
  return true;
}

// The index of the quote that ends the string which begins at `begin`, or the size if it is cut off.
size_t end_of_string(std::string_view json, size_t begin) {
  for (size_t quote = json.find('"', begin); quote != npos; quote = json.find('"', quote + 1)) {
    size_t slashes = 0;
    while (quote - slashes > begin && json[quote - slashes - 1] == '\\') ++slashes;
    if (slashes % 2 == 0) return quote;
  }
  return json.size();
}

// A JSON library would refuse a line that is cut off, and take several times as long over the others.
std::span<char> unescape_in_place(std::span<char> text) {
  constexpr size_t unit_length = 6;
  std::string_view rest(text.data(), text.size());
  char* out = text.data();
  const auto keep = [&](std::string_view bytes) {
    std::memmove(out, bytes.data(), bytes.size());
    out += bytes.size();
  };
  for (size_t slash = rest.find('\\'); slash != npos && slash + 1 < rest.size(); slash = rest.find('\\')) {
    keep(rest.substr(0, slash));
    rest.remove_prefix(slash);
    size_t length = 2;
    if (uint8_t code = 0; rest.starts_with("\\u00") && rest.size() >= unit_length && rest[4] < '8') {
      std::from_chars(&rest[4], &rest[4] + 2, code, 16);
      *out++ = static_cast<char>(code);
      length = unit_length;
    } else if (rest[1] == 'u' && rest.size() >= unit_length) {
      for (length = 0; rest.size() >= length + unit_length && rest.substr(length).starts_with("\\u");)
        length += unit_length;
      keep(unescape(rest.substr(0, length)).substr(0, length));
    } else {
      *out++ = rest[1] == 'n' || rest[1] == 'r' ? '\n' : rest[1] == 't' ? '\t' : rest[1];
    }
    rest.remove_prefix(length);
  }
  keep(rest);
  return {text.data(), out};
}

}  // namespace

void Envelope::stamp(Timestamp& time) const {
  if (read_date(date, time)) time.wall_origin = WallOrigin::shipper;
  const unsigned month = syslog_month(date);
  if (month == 0) return;
  const auto number_at = [&](size_t at) {
    return Cursor(date.substr(date[at] == ' ' ? at + 1 : at, 2)).integer();
  };
  const Nanos seconds = Cursor(date.substr(13)).decimal(second);
  if ((number_at(4) | number_at(7) | number_at(10) | seconds) < 0 || seconds > minute) return;
  // Any leap year will do, since it is never shown.
  const std::chrono::sys_days first = std::chrono::year(1972) / month / 1;
  time.wall = (first.time_since_epoch().count() + number_at(4) - 1) * day + number_at(7) * hour +
              number_at(10) * minute + seconds;
  time.wall_origin = WallOrigin::syslog;
}

void take_prefixes(std::span<char>& line, Envelope& envelope) {
  std::string_view rest(line.data(), line.size());
  if (rest.starts_with("\uFEFF")) rest.remove_prefix(std::string_view("\uFEFF").size());
  while (!rest.empty() &&
         (take_date(rest, envelope) || take_service(rest, envelope) || take_pod(rest, envelope)))
    continue;
  line = line.last(rest.size());
}

bool looks_like_json(std::string_view line) {
  Cursor cursor(line);
  cursor.skip_spaces();
  cursor.take("[");
  cursor.take("{");
  cursor.skip_spaces();
  return cursor.take("\"");
}

std::span<char> take_json_message(std::span<char>& json, Envelope& envelope) {
  const std::string_view text(json.data(), json.size());
  std::span<char> message;
  size_t source_rank = npos;
  size_t at = 0;
  for (size_t quote = text.find('"'); quote != npos; quote = text.find('"', at)) {
    // In an array, the next object has its own date and source.
    if (message.data() != nullptr && text.substr(at, quote - at).find('{') != npos &&
        text.substr(at, quote - at).find('}') != npos)
      break;
    const size_t key_end = end_of_string(text, quote + 1);
    at = std::min(key_end + 1, text.size());
    Cursor cursor(text.substr(at));
    cursor.skip_spaces();
    if (!cursor.take(":")) continue;
    cursor.skip_spaces();
    if (!cursor.take("\"")) continue;
    const std::string_view key = text.substr(quote + 1, key_end - quote - 1);
    const size_t begin = text.size() - cursor.rest().size();
    const size_t length = end_of_string(text, begin) - begin;
    at = std::min(begin + length + 1, text.size());
    if (index_in(message_keys, key) != npos) {
      if (length >= message.size()) message = json.subspan(begin, length);
    } else if (index_in(date_keys, key) != npos) {
      envelope.date = text.substr(begin, length);
    } else if (const size_t rank = index_in(source_keys, key); rank < source_rank) {
      source_rank = rank;
      envelope.source = text.substr(begin, length);
    }
  }
  if (message.data() == nullptr) return message;
  json = json.subspan(at);
  return unescape_in_place(message);
}

}  // namespace fermata::report
