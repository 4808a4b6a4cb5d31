// Draws the progress bar, but only once a read has proved long.
#include "output/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace fermata::report {
namespace {

constexpr Nanos patience = 250 * millisecond;
constexpr Nanos redraw_interval = 100 * millisecond;
constexpr size_t cells = 30;
constexpr const char* erase_line = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(FILE* stream, Nanos now)
    : stream_(stream), next_drawing_(isatty(fileno(stream)) ? now + patience : INT64_MAX) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(erase_line, stream_);
}

void ProgressBar::update(int64_t done, int64_t size, Nanos now) {
  if (now < next_drawing_) return;
  next_drawing_ = now + redraw_interval;
  drawn_ = true;
  std::string line = fmt::format("{}Reading {} MB", erase_line, format_count(done >> 20));
  if (size > 0) {
    const double share = std::min(1.0, ratio(done, size));
    line += fmt::format(" [{:<{}}] {:.0f}%", std::string(static_cast<size_t>(share * cells), '#'), cells,
                        100 * share);
  }
  std::fputs(line.c_str(), stream_);
}

}  // namespace fermata::report
