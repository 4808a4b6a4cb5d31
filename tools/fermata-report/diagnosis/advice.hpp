// What to try, for the JVM, release, collector and flags that a log shows. It names no flag that is known to
// be in use, or that the release lacks.
#pragma once

#include <string>
#include <string_view>

#include "analysis/summary.hpp"

namespace fermata::report {

class Advice {
 public:
  explicit Advice(const Summary& summary) : summary_(summary), runtime_(summary.jvm.runtime) {}

  std::string on_leak(bool is_confirmed) const;
  std::string on_small_heap(Bytes live) const;
  std::string on_falling_behind() const;
  std::string on_large_objects() const;
  std::string on_explicit_calls(bool are_full_pauses) const;
  std::string on_metadata(bool hit_limit) const;
  std::string on_stalled_machine(bool was_in_kernel) const;
  std::string on_heavy_collecting(bool has_long_pauses, bool has_full_collections) const;

  std::string on_reaching() const;
  std::string on_culprit(const Culprit& culprit) const;
  std::string on_operation(std::string_view name) const;
  std::string on_thread_dumps() const;
  std::string on_cleanup() const;
  std::string on_unnamed_operations() const;

  // The flags that make the collector log its work.
  std::string collector_logging() const;

 private:
  bool is(Collector collector) const { return runtime_.collector == collector; }
  bool is_from(int release) const { return runtime_.earliest_release >= release; }
  bool is_before(int release) const { return runtime_.latest_release < release; }
  bool polls_in_loops() const;
  // `sentence`, unless the log shows a flag that has `part` in it.
  std::string unless(std::string_view part, std::string_view sentence) const;
  std::string better_collector() const;

  const Summary& summary_;
  const Runtime& runtime_;
};

}  // namespace fermata::report
