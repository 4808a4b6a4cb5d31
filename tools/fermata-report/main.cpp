// fermata-report: reads the logs, writes the reports, and chooses the exit status.
#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <stdexcept>

#include "analysis/reading_notes.hpp"
#include "options.hpp"
#include "output/page_file.hpp"
#include "output/progress_bar.hpp"
#include "output/reports.hpp"
#include "output/tables.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

enum Status { done = 0, pause_too_long = 1, failed = 2, no_pauses = 3 };

constexpr const char* how_to_log = R"(To log them, start the JVM with:
  JDK 9 and later   -Xlog:gc*,safepoint:file=pauses.log:time,uptime,level,tags
                    (-Xlog:safepoint alone gives the stops, but not the heap)
  JDK 7 and 8       -XX:+PrintGCDetails -XX:+PrintGCApplicationStoppedTime -XX:+PrintGCDateStamps
                    -Xloggc:pauses.log
  Fermata           -Xlog:gc,safepoint
A log must be text, a Flight Recorder file, or gzip of either; unpack any other archive first.
)";

constexpr const char* how_to_log_on_openj9 =
    R"(This is a log of OpenJ9 or IBM J9, and it has no element <exclusive-end>.
Either no collection has run yet, or it is in the format of IBM's Java 6 and earlier, which is not read.
)";

void complain(std::string_view message) {
  std::fprintf(stderr, "fermata-report: %s\n", printable(message).c_str());
}

Nanos now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::runtime_error(fmt::format("cannot write standard output: {}", std::strerror(errno)));
}

// A log of ZGC's cycles alone can be explained, but it cannot pass a gate on pauses.
Status check_pauses_found(const std::vector<Summary>& logs, bool is_gate) {
  const char* help = nullptr;
  for (const Summary& summary : logs) {
    if (is_gate ? summary.count() > 0 : summary.has_events()) continue;
    complain("found no pauses in " + log_name(summary));
    help = summary.jvm.runtime.collector == Collector::openj9 ? how_to_log_on_openj9 : how_to_log;
  }
  if (help == nullptr) return done;
  std::fputs(help, stderr);
  return no_pauses;
}

Status check_limit(const std::vector<Summary>& logs, Nanos limit) {
  Status status = done;
  for (const Summary& summary : logs) {
    NumberedStop longest = summary.worst.front();
    for (const Summary& jvm : summary.each_jvm())
      if (jvm.jvm.longest_stray_pause.total > longest.stop.total) longest.stop = jvm.jvm.longest_stray_pause;
    if (longest.stop.total <= limit) continue;
    complain(fmt::format("{} has a pause of {} ({} ns) at {}, above the limit of {}", log_name(summary),
                         format_duration(longest.stop.total), longest.stop.total, time_of(longest),
                         format_duration(limit)));
    status = pause_too_long;
  }
  return status;
}

// A gate must not pass a pause that it never saw.
Status check_nothing_lost(const std::vector<Summary>& logs) {
  Status status = done;
  for (const Summary& summary : logs) {
    for (const std::string& note : notes_on_lost_data(summary.log)) {
      complain("--fail-above cannot vouch for the whole log. " + note);
      status = failed;
    }
  }
  return status;
}

Status run(const Options& options) {
  if (!options.html_path.empty()) refuse_to_overwrite_a_log(options.html_path, options.logs);
  std::vector<Summary> logs;
  for (const std::vector<std::string>& paths : options.logs) {
    ProgressBar bar(stderr, now());
    logs.push_back(summarize(paths, options.worst_count,
                             [&](int64_t read, int64_t size) { bar.update(read, size, now()); }));
  }
  print(options.json ? json_report(logs) : text_report(logs));
  if (const Status status = check_pauses_found(logs, options.fail_above != unknown); status != done)
    return status;
  if (!options.html_path.empty()) write_page(options.html_path, html_report(logs));
  if (options.fail_above == unknown) return done;
  const Status status = check_limit(logs, options.fail_above);
  return status != done ? status : check_nothing_lost(logs);
}

}  // namespace
}  // namespace fermata::report

int main(int argc, char** argv) {
  using namespace fermata::report;
  std::signal(SIGXFSZ, SIG_IGN);  // So that `ulimit -f` fails a write, which can then be undone.
  try {
    const std::optional<Options> options = parse_options(argc, argv);
    return options ? run(*options) : done;
  } catch (const std::exception& error) {
    complain(error.what());
    return failed;
  }
}
