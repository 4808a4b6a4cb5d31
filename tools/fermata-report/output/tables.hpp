// The figures and tables that the terminal and the page both show, as plain text that is not yet escaped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/findings.hpp"

namespace fermata::report {

constexpr std::array<std::string_view, phase_count> phase_names = {"Reaching", "Cleanup", "Operation",
                                                                   "Leaving"};
constexpr std::string_view nothing_found =
    "Nothing stands out: no cause that this tool knows is costly in this log.";

struct Figure {
  std::string label;
  std::string value;
  std::string detail;
};

struct Table {
  struct Column {
    std::string heading;
    bool numeric = true;
    std::string group{};  // A heading over neighbouring columns.
  };

  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows{};

  // How many columns, from `column` on, share its group.
  size_t group_size(size_t column) const;
  bool has_groups() const;
};

std::string log_name(const Summary& summary);
// When a stop happened, in the log's own terms.
std::string time_of(const NumberedStop& numbered);
// "Lines 12 and 40", with the files' names if there are several. A recording gives times.
std::string describe_citations(const Finding& finding, const LogFacts& log);
std::vector<Figure> headline_figures(const Summary& summary);
// Tables for which the log has no data are left out.
std::vector<Table> tables_of(const Summary& summary);
std::vector<Table> comparison_tables(const Summary& before, const Summary& after);

}  // namespace fermata::report
