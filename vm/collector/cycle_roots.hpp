// The roots as a concurrent cycle sees them. JNI's global references and the objects in compiled code may be
// many, so its thread goes through them while the program runs, and leaves its stops only those that matter.
#pragma once

#include "collector/collection_roots.hpp"

namespace fermata::vm {

class CycleRoots final : public RuntimeRoots {
 public:
  using RuntimeRoots::RuntimeRoots;

  // These three are for the running state, and poll.
  // After the stop that begins a marking. What is deleted meanwhile, GlobalReferences::remove reports.
  static void mark_globals(JavaThread& thread);
  // Before the stop that ends it. A root that is made later has an object that is reachable, and so will be
  // marked by then.
  void find_unmarked_weak_roots(JavaThread& thread);
  // After the stop that begins a defragmentation. Roots that are made later report themselves.
  void show_to_defragmenter(JavaThread& thread);

  void visit_globals_in_cycle(RootVisitor visit) override;
  void update_weak_in_cycle(RootVisitor update) override;

 private:
  std::vector<Object**> unmarked_weak_globals_;
};

}  // namespace fermata::vm
