// Writes log lines as HotSpot does, and summarizes text as if it were files.
#pragma once

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "diagnosis/findings.hpp"
#include "text/search.hpp"

namespace fermata::report {

inline std::string one_line(std::string_view operation, Nanos reach, Nanos work, Nanos since_last = second) {
  return fmt::format(
      "Safepoint \"{}\", Time since last: {} ns, Reaching safepoint: {} ns, Cleanup: 0 ns, At safepoint: {} "
      "ns, Total: {} ns\n",
      operation, since_last, reach, work, reach + work);
}

// A pause of -Xlog:gc in a heap of 1000 MB. It ends at `uptime`.
inline std::string pause_line(Nanos uptime, int id, std::string_view name, int megabytes_before,
                              int megabytes_after, Nanos duration) {
  return fmt::format("[{:.3f}s][info][gc] GC({}) Pause {} {}M->{}M(1000M) {:.3f}ms\n", ratio(uptime, second),
                     id, name, megabytes_before, megabytes_after, ratio(duration, millisecond));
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

inline std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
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

inline std::string kinds_found(const std::string& log) {
  std::string kinds;
  for (const Finding& finding : find_causes(summarize_text(log)))
    kinds.append(kinds.empty() ? "" : " ").append(finding.kind);
  return kinds;
}

inline Finding first_finding(const std::string& log) { return find_causes(summarize_text(log)).at(0); }
inline std::string first_advice(const std::string& log) { return first_finding(log).advice; }

}  // namespace fermata::report
