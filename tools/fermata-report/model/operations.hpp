// What the name of a stop's operation says about it, in HotSpot 7 to 25 and Fermata.
#pragma once

#include "model/runtime.hpp"
#include "text/search.hpp"

namespace fermata::report {

inline bool is_thread_dump(std::string_view name) {
  return contains_any(name, {"ThreadDump", "PrintThreads", "FindDeadlocks", "StackTrace", "PrintJNI"});
}
inline bool is_bias_revocation(std::string_view name) { return name.ends_with("RevokeBias"); }
inline bool is_idle(std::string_view name) {
  return name == "no vm operation" || name == "Cleanup" || name == "None";
}
inline bool is_heap_walk(std::string_view name) {
  return contains_any(name, {"HeapDumper", "HeapInspection", "HeapWalk", "HeapIterate"});
}
inline bool is_requested_collection(std::string_view name) {
  return contains_any(name, {"CollectFull", "SystemGC", "GCCollect"});
}
inline bool is_failed_cycle(std::string_view name) {
  return contains_any(name, {"ShenandoahDegenerated", "ShenandoahFull"});
}

inline Collector collector_of_operation(std::string_view name) {
  if (name == "InitialMark" || name == "Remark" || name == "Defragment") return Collector::fermata;
  if (name.starts_with("G1")) return Collector::g1;
  if (name.starts_with("Shenandoah")) return Collector::shenandoah;
  if (contains_any(name, {"ZMark", "ZRelocate", "XMark", "XRelocate"})) return Collector::z;
  if (name.starts_with("CMS_")) return Collector::cms;
  if (name.starts_with("Parallel")) return Collector::parallel;
  return name.starts_with("Serial") ? Collector::serial : Collector::unidentified;
}

inline bool is_collection(std::string_view name) {
  return collector_of_operation(name) != Collector::unidentified ||
         contains_any(name, {"Collect", "CGC_", "Pause "});
}

}  // namespace fermata::report
