// Parses and checks the command line.
#include "options.hpp"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "text/cursor.hpp"

namespace fermata::report {
namespace {

Nanos parse_duration(const std::string& text) {
  constexpr std::pair<std::string_view, Nanos> units[] = {
      {"ns", 1},     {"us", microsecond}, {"µs", microsecond}, {"ms", millisecond},
      {"s", second}, {"m", minute},       {"min", minute}};
  // A comma could mean thousands or decimals, so it is refused.
  for (const auto& [name, unit] : units) {
    Cursor cursor(text);
    const Nanos duration = cursor.decimal(unit);
    cursor.skip_spaces();
    if (duration != unknown && cursor.rest() == name && text.find(',') == std::string::npos) return duration;
  }
  throw std::runtime_error(
      "--fail-above needs a number and a unit (ns, us, ms, s or min), such as 50ms or 1.5s, not \"" + text +
      "\"");
}

// `before_flag` of the paths stood before --compare.
std::vector<std::vector<std::string>> split_for_comparison(const std::vector<std::string>& paths,
                                                           size_t before_flag) {
  if (paths.size() == 2) before_flag = 1;
  if (before_flag == 0 || before_flag == paths.size())
    throw std::runtime_error(
        "--compare needs two logs, as in: fermata-report before.log* --compare after.log*");
  const auto middle = paths.begin() + static_cast<ptrdiff_t>(before_flag);
  return {{paths.begin(), middle}, {middle, paths.end()}};
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Options options;
  std::vector<std::string> paths;
  std::string fail_above;
  CLI::App app(
      "Explains why a JVM paused, from the collector or safepoint log of HotSpot, OpenJ9 or Fermata.",
      "fermata-report");
  app.set_version_flag("--version", "fermata-report " FERMATA_VERSION);
  const auto* log = app.add_option(
      "LOG", paths,
      "Logs or Flight Recorder files, plain or gzip, in any order; - or none for standard input");
  const auto* html =
      app.add_option("--html", options.html_path, "Also write a self-contained page")->type_name("FILE");
  app.add_flag("--json", options.json, "Print JSON instead of text");
  const auto* compare =
      app.add_flag("--compare")
          ->description("Compare two logs, or the files before this flag with those after it");
  const auto* limit =
      app.add_option("--fail-above", fail_above, "Exit with status 1 if a pause is longer, such as 50ms")
          ->type_name("DURATION");
  app.add_option("--top", options.worst_count, "List this many of the worst stops, up to 500 (default 10)")
      ->type_name("N")
      ->check(CLI::Range(1, 500).description(""));
  app.footer(
      "Exit status: 0 done, 1 a pause above --fail-above, 2 an error, or lost data under\n--fail-above, 3 no "
      "pauses in the log.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(std::string(error.what()) + "; see fermata-report --help");
  }

  if (*limit) options.fail_above = parse_duration(fail_above);
  if (*html && options.html_path.empty()) throw std::runtime_error("--html needs a file name");
  if (paths.empty() && isatty(STDIN_FILENO))
    throw std::runtime_error("name a log to read; see fermata-report --help");
  if (paths.empty()) paths.emplace_back("-");
  if (std::count(paths.begin(), paths.end(), "-") > 1)
    throw std::runtime_error("standard input can be read only once");
  options.logs = {paths};
  if (*compare) {
    const auto& order = app.parse_order();
    options.logs = split_for_comparison(
        paths, std::count(order.begin(), std::find(order.begin(), order.end(), compare), log));
  }
  return options;
}

}  // namespace fermata::report
