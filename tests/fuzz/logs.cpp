// fermata-report, from a log to a report.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "output/reports.hpp"
#include "target.hpp"

namespace fermata::fuzz {
namespace {

using Logs = std::span<const report::Summary>;

void try_text(Logs logs) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  require(std::ranges::none_of(text_report(logs), is_control), "a log cannot steer the terminal");
}

void try_json(Logs logs) { require(nlohmann::json::accept(json_report(logs)), "the JSON is well formed"); }

// The page's own tags are in lower case, so one stray byte in a name is enough to show a missing escape.
void try_page(Logs logs) {
  if (!logs[0].has_events()) return;  // The program writes no page then.
  const std::string page = html_report(logs);
  for (size_t at = page.find('<', 1); at != page.npos; at = page.find('<', at + 1))
    require(page[at + 1] == '/' || (page[at + 1] >= 'a' && page[at + 1] <= 'z'), "a log stays text");
}

}  // namespace

void try_input(std::string_view input) {
  std::vector<report::Summary> logs;
  try {
    // A form feed divides an input into two files, so that merging them is tried too.
    const size_t split = input.starts_with("FLR") ? input.npos : input.find('\f');
    std::vector paths = {as_file(input.substr(0, split))};
    if (split != input.npos) paths.push_back(as_file<1>(input.substr(split + 1)));
    logs.push_back(report::summarize(paths, 3));
  } catch (const std::runtime_error&) {
    return;  // Damaged gzip data, a damaged recording, or pauses that overflow.
  }
  // A report costs many times what parsing does, so each input gets one. Its length chooses, which
  // mutations often change.
  constexpr void (*writers[])(Logs) = {try_text, try_json, try_page};
  const bool compares = input.size() % 8 == 0;
  if (compares) logs.push_back(logs[0]);
  writers[input.size() % std::size(writers)](logs);
}

}  // namespace fermata::fuzz
