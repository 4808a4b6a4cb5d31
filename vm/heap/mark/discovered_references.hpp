// The soft, weak, final and phantom references that a marking has met, and clearing them while the program
// runs.
//
// A *decision* begins in a stop, when all that is reachable has been marked. Until it ends, the marks are
// frozen: an object that the program revives from a weak root is only put aside. So every reference to one
// object meets the same fate, and a thread that reads a reference meanwhile can clear it itself.
#pragma once

#include <deque>
#include <unordered_set>

#include "heap/mark/mark_pool.hpp"
#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

class DiscoveredReferences {
 public:
  // Weak and final references are decided together, and phantom ones once the finalizers' objects are marked.
  enum class Decision : uint8_t { none, weak_and_final, phantom };

  DiscoveredReferences(Spaces& spaces, MarkPool& pool) : spaces_(spaces), pool_(pool) {}

  // During a stop. A soft reference keeps its referent unless it was last used before that time.
  void begin_marking(int64_t soft_horizon) { soft_horizon_ = soft_horizon; }

  // For any marker, whose reference has an unmarked referent. If false, that counts as strongly reachable.
  bool discover(Object* reference);

  // These need a stop, with no marker at work.
  size_t undecided_count(Decision decision) const;
  void begin(Decision decision);
  // Adds those that have been cleared to the pending ones, and forgets the rest.
  void end_marking();

  // Any thread may call the rest.
  // Pairs with the store that ends a decision. After it, all that was to be cleared is.
  bool is_deciding() const { return decision_.load(std::memory_order_acquire) != Decision::none; }
  // A few microseconds of the decision. False if there is none. Its end gives the pool what has been revived.
  bool decide_some();
  // For an unmarked object that the program has come by. False if the marks are not frozen.
  bool try_put_aside(Object* object);
  // See Snapshot::settle.
  void settle(Object* reference);

 private:
  bool is_listed(Object* reference) const;
  void unlist(Object* reference) const;
  void clear_if_unreached(Object* reference);
  void finalize_if_unreached(Object* reference);
  void notify(Object* reference);
  void give_revived();

  Spaces& spaces_;
  MarkPool& pool_;
  int64_t soft_horizon_ = 0;
  std::atomic<Decision> decision_{Decision::none};

  Mutex<LockRank::discovered_references> lock_;  // Guards the rest, and changes of decision_.
  std::deque<Object*> weak_, final_, phantom_;   // The first has the soft ones too.
  std::deque<Object*> finalizable_;
  std::unordered_set<Object*> revived_;
  Object *first_notified_ = nullptr, *last_notified_ = nullptr;  // Chained through Reference.discovered.
};

}  // namespace fermata::vm
