// Spells the shapes out as inline SVG.
#include "output/svg.hpp"

#include <fmt/core.h>

namespace fermata::report::svg {

std::string tick_label(std::string figure) {
  if (figure.find('.') == std::string::npos) return figure;
  const size_t space = figure.find(' ');
  size_t end = figure.find_last_not_of('0', space - 1);
  if (figure[end] != '.') ++end;
  return figure.erase(end, space - end);
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

std::string line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

std::string bar(std::string_view style, double x, double base, double width, double height) {
  if (height < 0.05) return "";
  return fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)", style, x,
                     base - height, width, height);
}

std::string level(double y, double right, std::string_view text) {
  return line("grid", left, y, right, y) + label(left - 8, y + 4, "end", text);
}

std::string drawing(std::string_view style, std::string_view title, int width, double height,
                    std::string_view shapes) {
  return fmt::format(R"(<svg class="{}" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", style,
                     width, height, title, shapes);
}

std::string figure(std::string_view title, std::span<const LegendKey> legend, std::string_view drawings,
                   std::string_view caption) {
  std::string keys;
  for (const LegendKey& key : legend)
    keys += fmt::format(R"(<li><i class="{}"></i>{}</li>)", key.style, key.name);
  return fmt::format(R"(<figure><div class="head"><h2>{}</h2><ul class="legend">{}</ul></div>)"
                     "{}<figcaption>{}</figcaption></figure>\n",
                     title, keys, drawings, caption);
}

}  // namespace fermata::report::svg
