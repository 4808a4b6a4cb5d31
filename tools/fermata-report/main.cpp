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

enum Status { done = 0, pause_too_long = 1, failed = 2, no_safepoints = 3 };

constexpr const char* how_to_log = R"(To log them, start the JVM with:
  JDK 9 and later   -Xlog:safepoint:file=safepoint.log:time,uptime
  JDK 7 and 8       -XX:+PrintGCApplicationStoppedTime -XX:+PrintGCDateStamps -Xloggc:safepoint.log
                    and, to name the operations on standard output,
                    -XX:+PrintSafepointStatistics -XX:PrintSafepointStatisticsCount=1
  Fermata           -Xlog:safepoint
A log must be text or gzip; unpack any other archive first.
)";

void complain(std::string_view message) {
  std::fprintf(stderr, "fermata-report: %s\n", printable(message).c_str());
}

Nanos now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::runtime_error(fmt::format("cannot write standard output: {}", std::strerror(errno)));
}

Status check_safepoints_found(const std::vector<Summary>& logs) {
  Status status = done;
  for (const Summary& summary : logs) {
    if (summary.count() > 0) continue;
    complain("found no safepoints in " + log_name(summary));
    status = no_safepoints;
  }
  if (status != done) std::fputs(how_to_log, stderr);
  return status;
}

Status check_limit(const std::vector<Summary>& logs, Nanos limit) {
  Status status = done;
  for (const Summary& summary : logs) {
    const Nanos longest = summary.all.total.max();
    if (longest <= limit) continue;
    complain(fmt::format("{} has a pause of {} ({} ns) at {}, above the limit of {}", log_name(summary),
                         format_duration(longest), longest, time_of(summary.worst.front()),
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
  if (const Status status = check_safepoints_found(logs); status != done) return status;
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
