// Joins the records that describe one collection: its name, its sizes and its processor time.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "log/clock.hpp"
#include "log/names.hpp"
#include "log/pause_joiner.hpp"

namespace fermata::report {

// What the assemblers of one JVM share.
struct JvmContext {
  LogFacts& log;
  Names& names;
  EventSink& sink;
  JvmFacts facts{};
  Clock clock{};
};

// A pause whose closing bracket has not come yet.
struct OpenPause {
  Collection collection;
  uint16_t cause = Names::no_cause;
  uint16_t traits = 0;
  SizeChange young{}, permanent{};
  int open_parts = 0;
  bool holds_pause = false;  // CMS can have a young collection inside its remark.
  bool has_held_pause = false;
  bool has_stop_line = false;
  Nanos last_part = unknown;
};

class CollectionAssembler {
 public:
  CollectionAssembler(JvmContext& jvm, PauseJoiner& joiner) : jvm_(jvm), joiner_(joiner) {}

  void add(const Record& record, Place place);
  // Passes on the last collection, to which later records can then add nothing.
  void before_stop() {
    if (open_) open_->has_stop_line = true;
    if (has_last_) pass_on();
  }
  void finish();

 private:
  // What earlier lines have said about the next collection.
  struct Pending {
    Bytes promoted = unknown, live = unknown, allocated = unknown, metadata = unknown;
    uint16_t traits = 0;
  };

  struct Trigger {
    int64_t id = unknown;
    uint16_t cause = Names::no_cause;
  };

  void make_last(const Record& record, Place place);
  void add_whole(const Record& record, Place place);
  uint16_t cause_of_cycle(int64_t id) const;
  bool is_repeated(const Record& record) const;
  bool encloses_last(const Record& record) const;
  void add_to_next(const Record& record);
  bool is_within_remark() const;
  void add_whole_bracket(const Record& record, Place place);
  void begin(const Record& record, Place place);
  void add_to_open(const Record& record);
  void add_to_last(const Record& record, Place place);
  void close(Nanos duration);
  void place_bracket(std::string_view cause, uint16_t traits);
  void abandon();
  void pass_on();
  const CollectionType& type_of(const Collection& collection) const {
    return jvm_.log.collection_types[collection.type];
  }

  JvmContext& jvm_;
  PauseJoiner& joiner_;
  std::optional<OpenPause> open_;
  Collection last_;
  bool has_last_ = false;
  SizeChange last_young_;
  Nanos last_since_start_ = unknown;
  Pending pending_;
  bool has_swept_ = false;
  Bytes young_live_ = 0;
  std::array<Trigger, 2> triggers_{};  // A minor cycle of ZGC can run within a major one.
  int64_t last_young_id_ = unknown;
  int32_t last_young_run_ = 0;
};

}  // namespace fermata::report
