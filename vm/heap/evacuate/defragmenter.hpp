// Empties sparse regions of the old generation, a few in each of many short stops. It runs between a sweep
// and the next marking, so no old object is freed meanwhile.
//
// A step updates the slots that IncomingReferences has, and the roots that are quick to visit. A region that
// any other root refers to stays as it is: one in a sealed frame, or of a thread that stands still.
#pragma once

#include <memory>

#include "heap/evacuate/incoming_references.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

// What a defragmentation should achieve.
struct DefragmentationGoal {
  size_t bytes_to_free = 0;
  size_t fullest = 0;  // No region with more used bytes is emptied.
};

class Defragmenter {
 public:
  explicit Defragmenter(Spaces& spaces) : spaces_(spaces) {}

  // In any state, and without the spaces' lock. The sparsest first; none if too little would be gained.
  std::vector<Region*> choose_regions(DefragmentationGoal goal) const;

  // It begins and ends only during stops. Null in between.
  IncomingReferences* incoming() const { return incoming_.get(); }
  // In the running state, while there is `incoming`. The search may be reading the class through its mirror.
  void discard(std::unique_ptr<Class> klass);

  // The rest need a stop.

  // Afterwards the owner must show the roots that steps do not visit to `incoming`.
  void begin(std::vector<Region*> regions);
  // Before each young collection.
  void note_remembered_slots();
  // For when references may have been missed. The next step only ends it.
  void give_up() { has_given_up_ = true; }
  // These two need the search to stand still, and the first an empty young generation. A step may do nothing
  // because the search is behind.
  void step(Roots& roots, size_t deep_frames);
  void end();

 private:
  class Step;

  Spaces& spaces_;
  std::unique_ptr<IncomingReferences> incoming_;
  std::vector<std::unique_ptr<Class>> discarded_;  // Under the spaces' lock.
  bool has_given_up_ = false;
  size_t idle_steps_ = 0;  // In a row.
};

}  // namespace fermata::vm
