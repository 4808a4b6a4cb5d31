// What a log tells besides its events, and where a reader puts both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/collection.hpp"
#include "model/stop.hpp"

namespace fermata::report {

// A line that a finding can point to.
struct Citation {
  Place place;
  Timestamp time;
};

// A thread that held up stops, at one place in its code.
struct Culprit {
  std::string thread;
  std::string location;  // Empty where the log does not say.
  size_t jvm = 0;
  int64_t count = 0;
  int64_t running_count = 0;  // Only Fermata tells these two apart.
  int64_t off_cpu_count = 0;
  Nanos max_wait = unknown;
  Nanos total_wait = 0;
  Place worst_place{};

  bool has_state() const { return running_count + off_cpu_count > 0; }
};

// Of the log as a whole, which may hold several JVMs.
struct LogFacts {
  std::vector<std::string> files;
  std::vector<std::string> operations{"(not logged)"};
  std::vector<CollectionType> collection_types;
  std::vector<Culprit> culprits;
  int64_t unreadable_lines = 0;
  int64_t overlong_lines = 0;
  int64_t duplicates = 0;  // Second appearances of an event, which were not counted.
  std::vector<std::string> truncated_files;
  std::vector<std::string> unrecognized_files;  // Not empty, but without a line that a JVM logs.
  std::vector<std::string> reversed_files;      // Newest line first.
  bool has_recording = false;
  // Stops and collections are in different files, and no clock is common to them.
  bool is_unaligned = false;
};

struct JvmFacts {
  std::string label;  // What tells its lines from other JVMs': a container's name, or a process id.
  Runtime runtime;
  int64_t timeouts = 0;
  int64_t clock_steps_back = 0;
  // Times that the log went back to the middle of a run, as the unlabelled lines of several JVMs do.
  int64_t signs_of_mixing = 0;
  // Pauses that only the collector logged, amid others that have a safepoint line. They are no stops.
  int64_t stray_pauses = 0;
  Stop longest_stray_pause;
  int64_t unfinished_full_collections = 0;
  std::optional<Citation> out_of_memory;

  bool is_mixed() const { return signs_of_mixing >= 3; }
};

// Takes the events of one JVM. Each sort comes in order, but stops may lag behind the others.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void add(const Stop& stop) = 0;
  virtual void add(const Collection& collection, const CollectionType& type) = 0;
  virtual void add(const Stall& stall) = 0;
  virtual void note_out_of_memory() = 0;
  virtual void finish(const JvmFacts& facts) = 0;
};

}  // namespace fermata::report
