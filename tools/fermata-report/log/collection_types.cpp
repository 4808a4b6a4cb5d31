// JDK 8's and OpenJ9's pauses are first given the names that -Xlog would, so one set of rules serves all.
#include "log/collection_types.hpp"

#include <algorithm>

#include "formats/record.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

// What stands in brackets after a name and is no cause.
bool is_qualifier(std::string_view text) {
  constexpr std::string_view qualifiers[] = {"Normal",
                                             "Concurrent Start",
                                             "Concurrent End",
                                             "Prepare Mixed",
                                             "Mixed",
                                             "In Place",
                                             "Young",
                                             "Old",
                                             "Global",
                                             "Major",
                                             "Mark",
                                             "Roots",
                                             "Evacuation",
                                             "Update Refs",
                                             "Outside of Cycle"};
  return text.empty() || (text[0] >= 'a' && text[0] <= 'z') || text.starts_with("Evacuation Failure") ||
         std::ranges::find(qualifiers, text) != std::end(qualifiers);
}

// Moves the cause from the name to its own field.
void split_cause(CollectionType& type) {
  std::string& name = type.name;
  size_t begin = 0;
  for (size_t at = 0, depth = 0; at < name.size(); ++at) {
    if (name[at] == '(' && depth++ == 0) begin = at;
    if (name[at] != ')' || depth == 0) continue;
    if (--depth > 0) continue;
    const std::string text = name.substr(begin + 1, at - begin - 1);
    if (begin == 0 || is_qualifier(text)) continue;
    type.cause = text;
    name.erase(begin - 1, at - begin + 2);
    return;
  }
}

std::string name_from_traits(uint16_t traits) {
  if ((traits & trait::full) != 0) return "Pause Full";
  if ((traits & trait::remark) != 0)
    return (traits & (trait::g1 | trait::cms)) != 0 ? "Pause Remark" : "Pause Mark";
  if ((traits & trait::cleanup) != 0) return "Pause Cleanup";
  if ((traits & trait::initial_mark) != 0)
    return (traits & trait::g1) != 0 ? "Pause Young (Concurrent Start)" : "Pause Initial Mark";
  return (traits & trait::mixed) != 0 ? "Pause Young (Mixed)" : "Pause Young";
}

CollectionKind kind_of(std::string_view name, std::string_view cause) {
  if (contains(name, " Collection")) return CollectionKind::cycle;
  if (!contains(name, "Pause")) return CollectionKind::reclaim;
  if (contains(name, "Pause Full")) return CollectionKind::full;
  if (contains(name, "Degenerated")) return CollectionKind::degenerated;
  if (contains_any(name, {"Pause Mixed", "(Mixed)"})) return CollectionKind::mixed;
  const bool is_g1_initial_mark = contains(name, "Initial Mark") && cause.starts_with("G1");
  return contains(name, "Pause Young") || is_g1_initial_mark ? CollectionKind::young
                                                             : CollectionKind::cycle_pause;
}

Reason reason_of(std::string_view cause) {
  if (cause.starts_with("System")) return Reason::explicit_call;
  if (contains_any(cause, {"Diagnostic Command", "Heap Inspection", "Heap Dump", "Jvmti"}))
    return Reason::tool;
  if (contains_any(cause, {"Metadata", "Last ditch", "Permanent Generation"})) return Reason::metadata;
  return contains(cause, "Humongous") ? Reason::large_object : Reason::allocation;
}

Collector collector_of(const CollectionType& type, uint16_t traits) {
  // CMS can run with the young generation of the serial collector, so it comes first.
  for (const auto& [bit, collector] : {std::pair(trait::openj9, Collector::openj9),
                                       {trait::g1, Collector::g1},
                                       {trait::cms, Collector::cms},
                                       {trait::parallel, Collector::parallel},
                                       {trait::serial, Collector::serial}})
    if ((traits & bit) != 0) return collector;
  const std::string_view name = type.name, cause = type.cause;
  if (contains_any(name, {"In Place", "Defragment", "Concurrent Sweep"}) || cause == "Occupancy" ||
      cause == "Initial Mark")
    return Collector::fermata;
  if (cause.starts_with("G1") ||
      contains_any(name, {"(Normal)", "Mixed", "Concurrent Start", "Pause Cleanup"}))
    return Collector::g1;
  if (contains_any(name, {"Pause Init ", "Pause Final ", "Degenerated", "Concurrent cleanup"}))
    return Collector::shenandoah;
  if (contains_any(name, {"Mark Start", "Mark End", "Relocate Start", " Collection"})) return Collector::z;
  if (cause.starts_with("CMS")) return Collector::cms;
  return cause == "Ergonomics" ? Collector::parallel : Collector::unidentified;
}

}  // namespace

CollectionType describe_collection(std::string_view label, uint16_t traits, std::string_view cycle_cause) {
  CollectionType type;
  if ((traits & trait::unnamed) != 0) {
    // Without -XX:+PrintGCDetails, only its cause gives away a pause of CMS.
    if (label == "CMS Initial Mark" && (traits & trait::full) == 0)
      traits = (traits & ~trait::remark) | trait::initial_mark;
    if (label.starts_with("CMS")) traits |= trait::cms;
    type.name = name_from_traits(traits);
    type.cause = label.empty() && (traits & trait::full_permanent_generation) != 0
                     ? "Permanent Generation Full"
                     : label;
    type.is_jdk8_form = (traits & trait::openj9) == 0;
  } else {
    type.name = label;
    split_cause(type);
    if ((traits & trait::full) != 0)
      type.name = contains(label, "Degenerated") ? "Pause Full (Degenerated)" : "Pause Full";
  }
  if ((traits & trait::evacuation_failure) != 0 && !contains(type.name, "Failure"))
    type.name += " (Evacuation Failure)";
  if ((traits & trait::promotion_failure) != 0) type.name += " (Promotion Failure)";
  if ((traits & trait::concurrent_mode_failure) != 0) type.name += " (Concurrent Mode Failure)";
  type.kind = kind_of(type.name, type.cause);
  type.collector = collector_of(type, traits);
  // Shenandoah's full pause names no cause either, but follows its own trigger.
  if (type.cause.empty() && (traits & trait::unnamed) == 0) type.cause = cycle_cause;
  type.reason = reason_of(type.cause);
  type.ran_out_of_room = contains(type.name, " Failure") && !contains(type.name, "Failure: Pinned");
  // Shenandoah's old cycle only marks. Later young ones free what it found.
  type.is_young_only = contains_any(type.name, {"(Young)", "(Old)", "Minor", "y: "});
  type.begins_cycle = contains_any(type.name, {"Concurrent Start", "Initial Mark", "Init Mark"});
  type.ends_marking = contains(type.name, "Remark");
  return type;
}

}  // namespace fermata::report
