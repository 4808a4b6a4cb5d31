// Which JVM wrote a log, and how it was set up, as far as the log tells.
#pragma once

#include <string>
#include <string_view>

#include "text/units.hpp"

namespace fermata::report {

// Fermata and OpenJ9 count as one collector each.
enum class Collector : uint8_t { unidentified, serial, parallel, cms, g1, z, shenandoah, fermata, openj9 };

constexpr std::string_view name_of(Collector collector) {
  constexpr std::string_view names[] = {"",    "Serial",     "Parallel", "CMS",   "G1",
                                        "ZGC", "Shenandoah", "Fermata",  "OpenJ9"};
  return names[static_cast<size_t>(collector)];
}

struct Runtime {
  static constexpr int any_later_release = 99;

  Collector collector = Collector::unidentified;
  bool is_generational = false;  // Of ZGC and Shenandoah.
  std::string version;
  // Without a version, the forms of the lines still narrow the JDK's release down.
  int earliest_release = 7;
  int latest_release = any_later_release;
  std::string flags;
  Bytes heap_limit = unknown;
  Bytes region_size = unknown;

  // `text` is any part of a flag, such as "+UseG1GC" or "MetaspaceSize=".
  bool has_flag(std::string_view text) const { return flags.find(text) != flags.npos; }
};

}  // namespace fermata::report
