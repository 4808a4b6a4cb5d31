// Decorates log lines and writes them out, rotating files as HotSpot does. Nothing is buffered, so a line
// survives however the process ends.
#include "logging/log.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstring>
#include <ctime>

#include "logging/log_setup.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "support/clocks.hpp"
#include "support/console.hpp"
#include "support/host_hooks.hpp"
#include "support/locks.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

constexpr int64_t million = 1'000'000;

struct Sink {
  LogOutput output;
  int file = -1;
  std::string rotated_path{};  // Empty unless it is a regular file that has archives.
  size_t written = 0, next_archive = 0;
  std::array<size_t, Decorators().size()> widths{};  // A decoration is padded to its widest so far.
  bool has_failed = false;
};

struct Log {
  Mutex<LockRank::log> lock;
  std::vector<Sink> sinks;
};

Log& the_log = immortal<Log>();
// One bit for each LogTopic. Relaxed: it only saves work, and write_log looks again under the lock.
std::atomic<uint32_t> logged_topics{0};

constexpr uint32_t bit_of(LogTopic topic) { return 1U << static_cast<unsigned>(topic); }
const TopicName& name_of(LogTopic topic) { return log_topics[static_cast<size_t>(topic)]; }

std::string format_time(const char* format, time_t seconds, bool is_utc = false) {
  tm parts{};
  (is_utc ? gmtime_r : localtime_r)(&seconds, &parts);
  char text[64];
  return {text, strftime(text, sizeof text, format, &parts)};
}

std::string decoration(Decorator decorator, LogTopic topic, const timespec& now, int64_t monotonic) {
  const int64_t uptime = monotonic - vm_loaded_at;
  switch (decorator) {
    case Decorator::time:
    case Decorator::utc_time:
      return format_time(fmt::format("%FT%T.{:03}%z", now.tv_nsec / million).c_str(), now.tv_sec,
                         decorator == Decorator::utc_time);
    case Decorator::uptime: return fmt::format("{}.{:03}s", uptime / million / 1000, uptime / million % 1000);
    case Decorator::time_millis: return fmt::format("{}ms", now.tv_sec * 1000 + now.tv_nsec / million);
    case Decorator::uptime_millis: return fmt::format("{}ms", uptime / million);
    case Decorator::time_nanos: return fmt::format("{}ns", monotonic);
    case Decorator::uptime_nanos: return fmt::format("{}ns", uptime);
    case Decorator::hostname: {
      char name[HOST_NAME_MAX + 1]{};
      gethostname(name, HOST_NAME_MAX);
      return name;
    }
    case Decorator::pid: return std::to_string(getpid());
    case Decorator::tid: return std::to_string(gettid());
    case Decorator::level: return std::string(log_level_names[static_cast<size_t>(name_of(topic).level)]);
    default: return std::string(name_of(topic).tags);
  }
}

std::string archive_path(const Sink& sink, size_t number) {
  return fmt::format("{}.{:0{}}", sink.rotated_path, number,
                     std::to_string(sink.output.file_count - 1).size());
}

// The first number that is free, or else that of the oldest archive.
size_t first_archive(const Sink& sink) {
  size_t oldest = 0;
  std::pair<time_t, long> oldest_time{INT64_MAX, 0};
  for (size_t number = 0; number < sink.output.file_count; ++number) {
    struct stat status {};
    if (stat(archive_path(sink, number).c_str(), &status) != 0) return number;
    if (const std::pair time{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}; time < oldest_time) {
      oldest = number;
      oldest_time = time;
    }
  }
  return oldest;
}

void archive(Sink& sink) {
  std::rename(sink.rotated_path.c_str(), archive_path(sink, sink.next_archive).c_str());
  sink.next_archive = (sink.next_archive + 1) % sink.output.file_count;
  sink.written = 0;
}

int open_for_appending(const std::string& path, int flags = 0) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0666);
}

void open_file(Sink& sink, std::string path) {
  path = with_process_id(path);
  if (const size_t at = path.find("%t"); at != std::string::npos)
    path.replace(at, 2, format_time("%F_%H-%M-%S", std::time(nullptr)));
  // A link, such as /dev/stdout, is neither renamed nor emptied.
  struct stat status {};
  const bool exists = lstat(path.c_str(), &status) == 0, is_regular = !exists || S_ISREG(status.st_mode);
  if (is_regular && sink.output.file_count != 0) {
    sink.rotated_path = path;
    sink.next_archive = first_archive(sink);
    if (exists) archive(sink);
  }
  sink.file = open_for_appending(path, is_regular && sink.output.file_count == 0 ? O_TRUNC : 0);
  if (sink.file < 0)
    throw StartupError{fmt::format("Error opening log file '{}': {}", path, std::strerror(errno))};
}

void rotate(Sink& sink) {
  if (sink.rotated_path.empty()) return;
  archive(sink);
  if (const int fresh = open_for_appending(sink.rotated_path); fresh >= 0)
    close(std::exchange(sink.file, fresh));
}

Sink* sink_named(std::vector<Sink>& sinks, std::string_view name) {
  const auto found = std::ranges::find_if(sinks, [&](const Sink& sink) { return sink.output.name == name; });
  return found != sinks.end() ? &*found : nullptr;
}

// Closes the files that `sinks` has and `kept` has not.
void close_files(std::vector<Sink>& sinks, std::vector<Sink>& kept) {
  for (const Sink& sink : sinks) {
    if (sink.output.name.starts_with("file=") && sink_named(kept, sink.output.name) == nullptr)
      close(sink.file);
  }
}

void append(Sink& sink, std::string_view text) {
  if (host_hooks.print != nullptr && !sink.output.name.starts_with("file="))
    return print_at_once(text, sink.file == STDERR_FILENO ? stderr : stdout);
  sink.written += text.size();
  if (!write_fully(sink.file, text) && !std::exchange(sink.has_failed, true))
    print_warning(
        fmt::format("lines of the log {} are being lost: {}", sink.output.name, std::strerror(errno)));
  if (sink.output.file_size != 0 && sink.written >= sink.output.file_size) rotate(sink);
}

}  // namespace

void open_logs(const std::vector<LogOutput>& outputs) {
  const std::lock_guard lock(the_log.lock);
  std::vector<Sink> sinks;
  const ScopeExit close_unused([&] { close_files(sinks, the_log.sinks); });
  uint32_t topics = 0;
  for (const LogOutput& output : outputs) {
    Sink sink{output, output.name == "stderr" ? STDERR_FILENO : STDOUT_FILENO};
    if (const Sink* open = sink_named(the_log.sinks, output.name)) {
      // As on HotSpot, an open file keeps its rotation.
      sink = *open;
      sink.output.topics = output.topics;
      sink.output.decorators = output.decorators;
    } else if (std::string_view path = output.name; take_prefix(path, "file=")) {
      open_file(sink, std::string(path));
    }
    sinks.push_back(std::move(sink));
    topics |= output.topics.to_ulong();
  }
  logged_topics.store(topics, std::memory_order_relaxed);
  the_log.sinks.swap(sinks);
}

std::vector<LogOutput> open_log_outputs() {
  const std::lock_guard lock(the_log.lock);
  std::vector<LogOutput> outputs(the_log.sinks.size());
  std::ranges::transform(the_log.sinks, outputs.begin(), &Sink::output);
  return outputs;
}

void switch_verbose_log(LogTopic topic, bool is_on) {
  const char* level = is_on ? "info" : "off";
  std::vector<LogOutput> outputs = open_log_outputs();
  configure_log(outputs, topic == LogTopic::gc ? fmt::format("gc={}", level)
                                               : fmt::format("class+load={0},class+unload={0}", level));
  open_logs(outputs);
}

void rotate_logs() {
  const std::lock_guard lock(the_log.lock);
  for (Sink& sink : the_log.sinks) rotate(sink);
}

bool is_logged(LogTopic topic) {
  return (logged_topics.load(std::memory_order_relaxed) & bit_of(topic)) != 0;
}

bool are_stops_logged() {
  using enum LogTopic;
  constexpr uint32_t topics = bit_of(safepoint) | bit_of(safepoint_stats) | bit_of(safepoint_cleanup) |
                              bit_of(stopped_time) | bit_of(application_time) | bit_of(safepoint_table);
  return (logged_topics.load(std::memory_order_relaxed) & topics) != 0;
}

void write_log(LogTopic topic, std::string_view line) {
  const std::lock_guard lock(the_log.lock);
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const int64_t monotonic = monotonic_nanoseconds();
  for (Sink& sink : the_log.sinks) {
    if (!sink.output.topics[static_cast<size_t>(topic)]) continue;
    std::string text;
    for (size_t index = 0; index < sink.widths.size(); ++index) {
      if (!sink.output.decorators[index] || name_of(topic).tags.empty()) continue;
      const std::string value = decoration(static_cast<Decorator>(index), topic, now, monotonic);
      sink.widths[index] = std::max(sink.widths[index], value.size());
      text += fmt::format("[{:<{}}]", value, sink.widths[index]);
    }
    if (!text.empty()) text += ' ';
    // A class may have any name, and must not be able to forge a line.
    for (const char next : line) {
      if (static_cast<unsigned char>(next) < ' ') {
        text += fmt::format("\\x{:02x}", static_cast<unsigned>(next));
      } else {
        text += next;
      }
    }
    append(sink, text += '\n');
  }
}

}  // namespace fermata::vm
