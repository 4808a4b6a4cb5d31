// What the charts are drawn with. Colours come from the classes in page.css.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "model/stop.hpp"

namespace fermata::report::svg {

constexpr std::array<std::string_view, phase_count> phase_classes = {"reach", "cleanup", "work", "leave"};
constexpr double left = 58;
constexpr double right_margin = 24;
constexpr double top = 10;

struct LegendKey {
  std::string_view name;
  std::string_view style;
};

// "5 ms" rather than "5.00 ms".
std::string tick_label(std::string figure);

// The texts must be escaped already.
std::string label(double x, double y, std::string_view anchor, std::string_view text);
std::string line(std::string_view style, double x1, double y1, double x2, double y2);
std::string bar(std::string_view style, double x, double base, double width, double height);
// A labelled line of the grid.
std::string level(double y, double right, std::string_view text);
std::string drawing(std::string_view style, std::string_view title, int width, double height,
                    std::string_view shapes);
std::string figure(std::string_view title, std::span<const LegendKey> legend, std::string_view drawings,
                   std::string_view caption);

}  // namespace fermata::report::svg
