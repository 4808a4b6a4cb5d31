// Follows how much of the heap collections could not free, over one run of a JVM, and judges whether it
// leaks.
#pragma once

#include <optional>
#include <vector>

#include "model/facts.hpp"

namespace fermata::report {

// How much garbage may still be counted in a level.
enum class Depth : uint8_t {
  young,  // All of the old generation's.
  cycle,  // What died while a concurrent cycle ran, and what it found not worth freeing.
  exact,  // None: a full collection left it, or ZGC marked it.
};

struct Level {
  Bytes bytes = 0;
  Nanos at = 0;
  double allocated = 0;  // By the program until then.
  Citation citation{};
};

struct LiveTrend {
  Level first, last;  // The ends of the rise, if there is one.
  Bytes live = 0;     // At the end, by the deepest collections that the run has.
  Depth depth = Depth::young;
  // The least in the run's later half, by collections deeper than young ones.
  std::optional<Level> late_floor;
  bool is_floor_exact = false;
  std::optional<double> growth_per_second;
  bool keeps_growing = false;
  bool is_confirmed = false;  // The old generation was collected, and the growth stayed.
  bool is_exhausted = false;
};

class LiveSet {
 public:
  // `amends` says that this is a later level of the same cycle.
  void add(const Level& level, Depth depth, bool amends);
  // The last level is all that the heap can hold.
  void note_exhaustion();

  // `capacity` is the largest that the heap has been.
  std::optional<LiveTrend> judge(Bytes capacity) const;

 private:
  // Thins itself out as it grows, keeping the least of neighbouring levels.
  class Series {
   public:
    void add(const Level& level);
    void amend(const Level& level);
    const std::vector<Level>& levels() const { return levels_; }

   private:
    std::vector<Level> levels_;
    int64_t stride_ = 1, left_in_stride_ = 0;
  };

  Series all_, deep_, exact_;
  std::optional<Level> exhausted_;
  Level last_;
};

}  // namespace fermata::report
