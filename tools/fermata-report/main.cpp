// fermata-report: reads the logs, writes the reports, and chooses the exit status.
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "options.hpp"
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

void write_all(FILE* stream, const std::string& name, const std::string& text) {
  if (stream == nullptr || std::fwrite(text.data(), 1, text.size(), stream) != text.size() ||
      std::fflush(stream) != 0)
    throw std::runtime_error(fmt::format("cannot write {}: {}", name, std::strerror(errno)));
}

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

// `--html gc.log*`, with the page's name forgotten, must not destroy the first log.
void refuse_to_overwrite_a_log(const std::string& path) {
  struct stat status {};
  if (path.ends_with(".html") || path.ends_with(".htm") || stat(path.c_str(), &status) != 0 ||
      status.st_size == 0 || !S_ISREG(status.st_mode))
    return;
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string start(std::strlen("<!doctype html>"), '\0');
  if (file) start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  if (start != "<!doctype html>")
    throw std::runtime_error(
        fmt::format("--html would overwrite {}, which is not a page; name another file", path));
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
    if (limit == unknown || longest <= limit) continue;
    complain(fmt::format("{} has a pause of {} ({} ns) at {}, above the limit of {}", log_name(summary),
                         format_duration(longest), longest, time_of(summary.worst.front()),
                         format_duration(limit)));
    status = pause_too_long;
  }
  return status;
}

Status run(const Options& options) {
  if (!options.html_path.empty()) refuse_to_overwrite_a_log(options.html_path);
  std::vector<Summary> logs;
  for (const std::vector<std::string>& paths : options.logs) {
    ProgressBar bar(stderr, now());
    logs.push_back(summarize(paths, options.worst_count,
                             [&](int64_t read, int64_t size) { bar.update(read, size, now()); }));
  }
  write_all(stdout, "standard output", options.json ? json_report(logs) : text_report(logs));
  if (const Status status = check_safepoints_found(logs); status != done) return status;
  if (!options.html_path.empty()) {
    const std::string page = html_report(logs);
    const File file(std::fopen(options.html_path.c_str(), "wb"), std::fclose);
    write_all(file.get(), options.html_path, page);
  }
  return check_limit(logs, options.fail_above);
}

}  // namespace
}  // namespace fermata::report

int main(int argc, char** argv) {
  using namespace fermata::report;
  try {
    const std::optional<Options> options = parse_options(argc, argv);
    return options ? run(*options) : done;
  } catch (const std::exception& error) {
    complain(error.what());
    return failed;
  }
}
