// Finds the instances of a class without a long stop.
//
// It walks the old generation while the program runs, again and again, but each time only the regions that
// have been filled since the time before. A stop then covers the little that is left, and the
// nursery. It may report an object more than once, and one that is dead but has not been swept. It finds no
// pinned small object, which is to say no mirror and no array of cells.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

struct Spaces;

class Census {
 public:
  using Report = FunctionRef<void(Object*)>;

  Census(Spaces& spaces, const Class* wanted) : spaces_(spaces), wanted_(wanted) {}

  // In the running state: about a microsecond of work. False once it is time for `finish`.
  bool advance(Report report);
  // During a stop, with all buffers retired.
  void finish(Report report);

 private:
  bool advance_pass(Report report);
  void examine(Object* object, Report report) const;

  Spaces& spaces_;
  const Class* wanted_;
  size_t next_region_ = 0, next_granule_ = 0, passes_ = 0;
  bool is_in_pass_ = false;
  // Values of RegionSpace::filling(): when the pass before this one began, and when this one did.
  uint64_t covered_ = 0, pass_began_ = 0;
};

}  // namespace fermata::vm
