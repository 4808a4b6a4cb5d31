// The report for a terminal: aligned tables, then the findings, where the eye lands last.
#include <algorithm>

#include "analysis/identify_runtime.hpp"
#include "analysis/reading_notes.hpp"
#include "output/reports.hpp"
#include "output/tables.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

constexpr size_t wrap_column = 100;
constexpr std::string_view gutter = "  ";

size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string pad(const std::string& text, size_t width, bool on_the_left) {
  const std::string padding(width - std::min(width, width_of(text)), ' ');
  return on_the_left ? padding + text : text + padding;
}

void add_line(std::string& out, std::string_view line) {
  out.append(line.substr(0, line.find_last_not_of(' ') + 1)).push_back('\n');
}

void add_table(std::string& out, Table table) {
  std::vector<std::string> headings;
  headings.reserve(table.columns.size());
  for (const Table::Column& column : table.columns) headings.push_back(column.heading);
  table.rows.insert(table.rows.begin(), headings);
  std::vector<size_t> widths(table.columns.size());
  for (auto& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }

  out += "\n" + table.title + "\n";
  if (table.has_groups()) {
    std::string line;
    for (size_t column = 0; column < widths.size();) {
      std::string label = table.columns[column].group;
      size_t width = 0;
      for (const size_t end = column + table.group_size(column); column < end; ++column)
        width += gutter.size() + widths[column];
      if (!label.empty()) label += ' ';
      label.resize(std::max(label.size(), width - gutter.size()), label.empty() ? ' ' : '-');
      line.append(gutter).append(label);
    }
    add_line(out, line);
  }
  for (const auto& row : table.rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column)
      line.append(gutter).append(pad(row[column], widths[column], table.columns[column].numeric));
    add_line(out, line);
  }
}

void add_paragraph(std::string& out, std::string_view indent, const std::string& raw) {
  const std::string text = printable(raw);
  std::string line(indent);
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(' ', begin), text.size() - 1) + 1;
    if (line.size() > indent.size() && line.size() + end - begin > wrap_column) {
      add_line(out, line);
      line = indent;
    }
    line.append(text, begin, end - begin);
    begin = end;
  }
  add_line(out, line);
}

void add_findings(std::string& out, const std::string& title, const Summary& summary) {
  const std::vector<Finding> findings = find_causes(summary);
  if (summary.has_events() || !findings.empty()) out += "\n" + title + "\n";
  if (summary.has_events() && findings.empty()) add_paragraph(out, gutter, std::string(nothing_found));
  for (size_t index = 0; index < findings.size(); ++index) {
    if (index > 0) out += '\n';
    const Finding& finding = findings[index];
    add_line(out, "  " + std::to_string(index + 1) + ". " +
                      printable((finding.jvm.empty() ? "" : finding.jvm + ": ") + finding.title));
    add_paragraph(out, "     ", finding.evidence + " " + describe_citations(finding, summary.log));
    add_paragraph(out, "     ", "Try: " + finding.advice);
  }
}

void add_heading(std::string& out, std::string_view label, const Summary& summary) {
  out.append(label).append(printable(log_name(summary))).push_back('\n');
  for (const std::string& note : reading_notes(summary)) add_line(out, "  Note: " + printable(note));
}

void add_figures(std::string& out, const Summary& summary) {
  if (const std::string runtime = describe_runtime(summary.jvm.runtime); !runtime.empty())
    add_line(out, "  " + pad("Collector", 17, false) + printable(runtime));
  for (const Figure& figure : headline_figures(summary))
    add_line(out, "  " + pad(figure.label, 17, false) + pad(figure.value, 10, true) + "   " + figure.detail);
  for (const Table& table : tables_of(summary)) add_table(out, table);
}

}  // namespace

std::string text_report(std::span<const Summary> logs) {
  std::string out;
  if (logs.size() == 2) {
    add_heading(out, "Before: ", logs[0]);
    add_heading(out, "After:  ", logs[1]);
    for (const Table& table : comparison_tables(logs[0], logs[1])) add_table(out, table);
    add_findings(out, "Findings before", logs[0]);
    add_findings(out, "Findings after", logs[1]);
    return out;
  }
  add_heading(out, "Pauses in ", logs[0]);
  add_figures(out, logs[0]);
  for (const Summary& jvm : logs[0].jvms) {
    out += "\nJVM " + printable(jvm.jvm.label) + "\n";
    add_figures(out, jvm);
  }
  add_findings(out, "Findings", logs[0]);
  return out;
}

}  // namespace fermata::report
