// The rest of the VM as the heap sees it.
#pragma once

#include <string>
#include <vector>

#include "collector/collection_helpers.hpp"
#include "heap/trace/roots.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

class RuntimeRoots : public Roots {
 public:
  explicit RuntimeRoots(CollectionHelpers& helpers) : helpers_(helpers) {}

  // What unloading has done, for whoever ends the stop.
  std::vector<std::string> unloaded_names;  // Only if they are logged.

  void visit_globals(RootVisitor visit) override;
  size_t count_threads() override;
  void visit_thread(size_t index, RootVisitor visit) override;
  void visit_young_globals(RootVisitor visit) override;
  bool visit_young_of_thread(size_t index, size_t& deep_frames, RootVisitor visit) override;
  void visit_kept_while_young(RootVisitor visit) override;
  std::vector<Object*> pinned_arrays() override;
  void update_weak(RootVisitor update, bool include_old) override;
  void begin_cleaning_strings() override;
  bool clean_some_strings() override;
  void visit_strings(RootVisitor visit) override;
  void visit_active_classes(FunctionRef<void(Class*)> visit) override;
  void forget_dead_classes() override;
  void tell_threads_about_marking() override;
  void share_work(size_t helpers, FunctionRef<void()> work) override;

 private:
  CollectionHelpers& helpers_;
};

}  // namespace fermata::vm
