// All that the heap knows about the rest of the VM. Unless it says otherwise, a function is called only while
// the world is stopped.
#pragma once

#include <vector>

#include "objects/class.hpp"

namespace fermata::vm {

class Roots {
 public:
  // A root may be null. Several threads may each visit a different part at once.
  virtual void visit_globals(RootVisitor visit) = 0;
  virtual size_t count_threads() = 0;
  virtual void visit_thread(size_t index, RootVisitor visit) = 0;
  // These three are for a young collection, after which all that they refer to is old. It changes the roots
  // only later in the stop, so their addresses must last. They may leave out roots that cannot be young.
  virtual void visit_young_globals(RootVisitor visit) = 0;
  // A root that one call shows and the next may not goes to Heap::keep_in_place. `deep_frames` is how many
  // frames far from the top it may still visit, and it counts that down. If it has to leave some out, it
  // returns false, and the nursery must then become old where it lies.
  virtual bool visit_young_of_thread(size_t index, size_t& deep_frames, RootVisitor visit) = 0;
  // The weak roots that are not worth clearing so early, and that are new since the last call.
  virtual void visit_kept_while_young(RootVisitor visit) = 0;
  // The primitive arrays that must not move, by address and each once. They are among the threads' roots.
  virtual std::vector<Object*> pinned_arrays() = 0;
  // `update` sets the root of a dead object to null. Roots that can only be old need `include_old`.
  virtual void update_weak(RootVisitor update, bool include_old) = 0;

  // The stops of a cycle use these two in place of visit_globals and update_weak. They may leave out whatever
  // the cycle's thread sees to while the program runs.
  virtual void visit_globals_in_cycle(RootVisitor visit) { visit_globals(visit); }
  virtual void update_weak_in_cycle(RootVisitor update) { update_weak(update, true); }

  // Interned strings are weak too, but too many for a short stop. After the first call, the second is
  // repeated while the program runs, until it returns false. It drops those for which Heap::is_dead holds.
  virtual void begin_cleaning_strings() = 0;
  virtual bool clean_some_strings() = 0;
  virtual void visit_strings(RootVisitor visit) = 0;

  // The classes whose methods are running.
  virtual void visit_active_classes(FunctionRef<void(Class*)> visit) = 0;
  // The groups that are not marked are about to be destroyed.
  virtual void forget_dead_classes() = 0;
  // Barrier::is_marking has changed. If it is now true, each thread must pass its roots to
  // Barrier::keep_alive before it changes them.
  virtual void tell_threads_about_marking() = 0;

  // Calls `work` on this thread, and on up to `helpers` others that may come late or never.
  virtual void share_work(size_t helpers, FunctionRef<void()> work) = 0;

  void visit_strong(RootVisitor visit) {
    visit_globals(visit);
    for (size_t index = count_threads(); index-- > 0;) visit_thread(index, visit);
  }

 protected:
  ~Roots() = default;
};

}  // namespace fermata::vm
