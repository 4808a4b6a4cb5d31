// Writes log lines as HotSpot does, and summarizes text as if it were files.
#pragma once

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "analysis/summary.hpp"

namespace fermata::report {

inline std::string one_line(std::string_view operation, Nanos reach, Nanos work, Nanos since_last = second) {
  return fmt::format(
      "Safepoint \"{}\", Time since last: {} ns, Reaching safepoint: {} ns, Cleanup: 0 ns, At safepoint: {} "
      "ns, Total: {} ns\n",
      operation, since_last, reach, work, reach + work);
}

inline std::string stopped_line(Nanos total, Nanos reach) {
  return fmt::format(
      "Total time for which application threads were stopped: {:.7f} seconds, Stopping threads took: {:.7f} "
      "seconds\n",
      ratio(total, second), ratio(reach, second));
}

inline std::string table_row(Nanos uptime, std::string_view operation, Nanos reach, Nanos work) {
  return fmt::format(
      "{:.3f}: {:<33}[       8          1              1    ]      [     0     0{:6}     0{:6}    ]  1\n",
      ratio(uptime, second), operation, reach / millisecond, work / millisecond);
}

inline std::string repeat(const std::string& text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

inline Summary summarize_files(const std::vector<std::string>& contents) {
  std::vector<int> descriptors;
  std::vector<std::string> paths;
  for (const std::string& text : contents) {
    descriptors.push_back(memfd_create("log", 0));
    if (write(descriptors.back(), text.data(), text.size()) != std::ssize(text))
      throw std::runtime_error("cannot write a log");
    paths.push_back(fmt::format("/proc/self/fd/{}", descriptors.back()));
  }
  Summary summary = summarize(paths, 10);
  for (const int descriptor : descriptors) close(descriptor);
  return summary;
}

inline Summary summarize_text(const std::string& text) { return summarize_files({text}); }

}  // namespace fermata::report
