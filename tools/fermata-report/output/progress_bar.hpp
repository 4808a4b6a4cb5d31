// Shows how far a long read has come, on one line of a terminal, and erases itself afterwards.
#pragma once

#include <cstdio>

#include "text/units.hpp"

namespace fermata::report {

class ProgressBar {
 public:
  // Draws nothing unless `stream` is a terminal. `now` is any monotonic time.
  ProgressBar(FILE* stream, Nanos now);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // `size` may be unknown.
  void update(int64_t done, int64_t size, Nanos now);

 private:
  FILE* stream_;
  Nanos next_drawing_;
  bool drawn_ = false;
};

}  // namespace fermata::report
