// The report as one page that loads nothing and runs no script. All text from a log passes escape_html.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/identify_runtime.hpp"
#include "analysis/reading_notes.hpp"
#include "output/charts.hpp"
#include "output/reports.hpp"
#include "output/tables.hpp"
#include "page_style.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

// The charts' widths in CSS pixels when the page is at its widest.
constexpr int wide_chart = 724;
constexpr int narrow_chart = 404;
constexpr int half_chart = 564;

std::string element(std::string_view tag, std::string_view style, std::string_view html) {
  if (style.empty()) return fmt::format("<{0}>{1}</{0}>\n", tag, html);
  return fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag, style, html);
}

std::string text_element(std::string_view tag, std::string_view style, std::string_view text) {
  return element(tag, style, escape_html(text));
}

// Sets the JVM flags in some advice as code.
std::string mark_flags(std::string_view advice) {
  std::string html;
  for (size_t flag = advice.find("-X"); flag != advice.npos; flag = advice.find("-X")) {
    const size_t end = std::min(advice.find_first_of(" ,.)", flag), advice.size());
    html += escape_html(advice.substr(0, flag)) + "<code>" + escape_html(advice.substr(flag, end - flag)) +
            "</code>";
    advice.remove_prefix(end);
  }
  return html + escape_html(advice);
}

std::string table_card(const Table& table) {
  const auto style_of = [&](size_t column) -> std::string_view {
    const Table::Column& described = table.columns[column];
    if (!described.numeric) return "text";
    return described.group != table.columns[column - 1].group ? "first" : "";
  };
  std::string groups;
  for (size_t column = 0; table.has_groups() && column < table.columns.size();
       column += table.group_size(column))
    groups += fmt::format(R"(<th class="group" colspan="{}">{}</th>)", table.group_size(column),
                          table.columns[column].group);
  std::string headings;
  for (size_t column = 0; column < table.columns.size(); ++column)
    headings += text_element("th", style_of(column), table.columns[column].heading);
  std::string body;
  for (const auto& row : table.rows) {
    std::string cells;
    for (size_t column = 0; column < row.size(); ++column)
      cells += text_element("td", style_of(column), row[column]);
    body += element("tr", "", cells);
  }
  const std::string head = (groups.empty() ? "" : element("tr", "", groups)) + element("tr", "", headings);
  const std::string html = element("table", "", element("thead", "", head) + element("tbody", "", body));
  return element("section", "card", text_element("h2", "", table.title) + element("div", "scroll", html));
}

std::string table_cards(const std::vector<Table>& tables) {
  std::string html;
  for (const Table& table : tables) html += table_card(table);
  return html;
}

std::string figures(const Summary& summary) {
  std::string html;
  for (const Figure& figure : headline_figures(summary))
    html += element("div", "",
                    text_element("dt", "", figure.label) + text_element("dd", "value", figure.value) +
                        text_element("dd", "", figure.detail));
  return element("dl", "figures", html);
}

std::string findings_card(const Summary& summary) {
  std::string items;
  for (const Finding& finding : find_causes(summary))
    items += element(
        "li", "",
        element("div", "",
                text_element("h3", "", (finding.jvm.empty() ? "" : finding.jvm + ": ") + finding.title) +
                    text_element("p", "", finding.evidence) +
                    text_element("p", "cited", describe_citations(finding, summary.log))) +
            element("p", "advice", "<b>Try</b> " + mark_flags(finding.advice)));
  return element("section", "card",
                 "<h2>Findings</h2>" + (items.empty() ? text_element("p", "", nothing_found)
                                                      : element("ol", "findings", items)));
}

std::string notes(const Summary& summary) {
  std::string items;
  for (const std::string& note : reading_notes(summary)) items += text_element("li", "", note);
  return items.empty() ? "" : element("ul", "notes", items);
}

std::string period(const Timeline& timeline) {
  const Timestamp& first = timeline.first_time();
  const Timestamp& last = timeline.last_time();
  if (first.wall != unknown && last.wall != unknown)
    return format_wall_clock(first) + " to " + format_wall_clock(last);
  if (first.uptime == unknown || last.uptime == unknown || timeline.runs() > 1) return "";
  return "Uptime " + format_uptime(first.uptime) + " to " + format_uptime(last.uptime);
}

std::string subtitle(const Summary& summary) {
  const std::string runtime = describe_runtime(summary.jvm.runtime), time = period(summary.timeline);
  return text_element("p", "period", runtime + (runtime.empty() || time.empty() ? "" : " · ") + time);
}

std::string charts(const Summary& jvm) {
  return element("div", "charts",
                 element("section", "card", timeline_chart(jvm, longest_wait(jvm), wide_chart)) +
                     element("section", "card", percentile_chart({&jvm, 1}, narrow_chart)));
}

std::string single_body(const Summary& summary) {
  std::string html = subtitle(summary) + notes(summary) + figures(summary) + findings_card(summary);
  if (summary.jvms.empty()) html += charts(summary);
  html += table_cards(tables_of(summary));
  for (const Summary& jvm : summary.jvms)
    html += text_element("h2", "side", "JVM " + jvm.jvm.label) + subtitle(jvm) + figures(jvm) +
            (jvm.has_events() ? charts(jvm) : "") + table_cards(tables_of(jvm));
  return html;
}

std::string comparison_body(std::span<const Summary> logs) {
  const Nanos tallest = std::max(longest_wait(logs[0]), longest_wait(logs[1]));
  const auto pair = [&](auto part) {
    return element("div", "pair",
                   element("div", "", part(logs[0], "Before")) + element("div", "", part(logs[1], "After")));
  };
  const std::vector<Table> compared = comparison_tables(logs[0], logs[1]);
  std::string html = pair([&](const Summary& summary, std::string_view side) {
    std::string part = text_element("h2", "side", fmt::format("{}: {}", side, log_name(summary)));
    for (const Summary& jvm : summary.each_jvm())
      if (jvm.has_events()) part += element("section", "card", timeline_chart(jvm, tallest, half_chart));
    return part + notes(summary);
  });
  html += pair([](const Summary& summary, std::string_view) { return findings_card(summary); });
  html += element("div", "pair",
                  table_card(compared[0]) + element("section", "card", percentile_chart(logs, half_chart)));
  // The other tables need the page's whole width.
  return html + table_card(compared[1]) + text_element("h2", "side", "Before") +
         table_cards(tables_of(logs[0])) + text_element("h2", "side", "After") +
         table_cards(tables_of(logs[1]));
}

}  // namespace

std::string html_report(std::span<const Summary> logs) {
  const bool compares = logs.size() == 2;
  const std::string subject = escape_html(log_name(logs[0]) + (compares ? " and " + log_name(logs[1]) : ""));
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Pauses in {0}</title>
<style>{1}</style>
</head>
<body>
<main>
<h1>Pauses in <span>{0}</span></h1>
{2}<footer>A pause is the time spent reaching a safepoint, waiting for every thread to stop; then on the JVM's
cleanup and the operation that asked for the stop; then on leaving it. In a stall, one thread waits for the
collector while others may run. Made by fermata-report.</footer>
</main>
</body>
</html>
)",
                     subject, page_style, compares ? comparison_body(logs) : single_body(logs[0]));
}

}  // namespace fermata::report
