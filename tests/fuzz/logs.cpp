// fermata-report, from a log to each of its reports.
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "output/reports.hpp"
#include "target.hpp"

void fermata::fuzz::try_input(std::string_view input) {
  std::vector<report::Summary> logs;
  try {
    logs.push_back(report::summarize({as_file(input)}, 3));
  } catch (const std::runtime_error& error) {
    return require(*error.what() != '\0', "a refusal has a message");
  }
  require(nlohmann::json::accept(json_report(logs)), "the JSON is well formed");
  require(text_report(logs).find('\x1b') == std::string::npos, "a log cannot steer the terminal");
  if (logs[0].count() > 0)
    require(html_report(logs).find("<iframe") == std::string::npos, "a log stays text");
}
