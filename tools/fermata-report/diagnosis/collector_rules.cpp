// Findings from collections and stalls.
//
// A collection that was asked for is explained by its cause, and time off the processor by the machine. All
// the rest is *pressure* on the heap, which goes to the first of these that fits: a leak, a heap too small
// for its live set, large objects, a cycle that fell behind, or plain heavy allocation.
#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/advice.hpp"
#include "diagnosis/rules.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

using enum CollectionKind;

std::string size(Bytes bytes) { return format_size(static_cast<double>(bytes)); }

// Some types of collection, taken together.
struct Group {
  int64_t count = 0;
  Nanos logged = 0;  // The time paused.
  Nanos paused = 0;  // The same without the time lost to the machine.
  int64_t long_count = 0;
  Nanos long_time = 0;
  Examples longest;
};

class CollectorRules {
 public:
  CollectorRules(const Summary& summary, std::vector<Finding>& findings)
      : summary_(summary),
        collector_(summary.collector),
        runtime_(summary.jvm.runtime),
        findings_(findings) {}

  void apply() {
    stalled_machine(collector_.off_cpu, false);
    stalled_machine(collector_.in_kernel, true);
    explicit_calls();
    tool_requests();
    const bool has_metadata_finding = metadata();
    pressure_ = group([&](auto& type) {
      return is_pressure(type) || (type.reason == Reason::metadata && !has_metadata_finding);
    });
    full_ = group([](auto& type) { return is_pressure(type) && type.kind == full; });
    failures_ = group([&](auto& type) { return is_failure(type); });
    if (leak() || small_heap() || large_objects()) return;
    if (!falling_behind()) heavy_collecting();
  }

 private:
  template <typename Belongs>
  Group group(Belongs belongs) const {
    Group result;
    for (size_t index = 0; index < collector_.by_type.size(); ++index) {
      const CollectionTimes& times = collector_.by_type[index];
      const CollectionType& type = summary_.log.collection_types[index];
      if (times.count == 0 || !belongs(type)) continue;
      result.count += times.count;
      if (type.is_pause()) {
        result.long_count += times.long_count;
        result.long_time = capped_sum(result.long_time, times.long_time);
        result.logged = capped_sum(result.logged, times.duration.sum());
        result.paused = capped_sum(result.paused, times.duration.sum() - times.lost_to_machine);
      }
      // A concurrent cycle is long, but no pause. It is cited only if there are no pauses to cite.
      if (type.is_pause() || summary_.count() == 0) result.longest.merge(times.longest);
    }
    return result;
  }

  static Nanos capped_sum(Nanos one, Nanos other) {
    return std::min(one, INT64_MAX / 4) + std::min(other, INT64_MAX / 4);
  }

  static bool is_pressure(const CollectionType& type) {
    return type.reason == Reason::allocation || type.reason == Reason::large_object;
  }

  bool has_concurrent_cycles() const {
    using enum Collector;
    const Collector collector = runtime_.collector;
    return collector == g1 || collector == cms || collector == shenandoah || collector == fermata ||
           collector == z;
  }

  // What a concurrent collector does only when its cycle has not made room in time.
  bool is_failure(const CollectionType& type) const {
    return has_concurrent_cycles() && is_pressure(type) &&
           (type.ran_out_of_room || type.kind == degenerated || type.kind == full);
  }

  const StallTimes& stalls(StallKind kind) const { return collector_.stalls[static_cast<size_t>(kind)]; }
  Nanos pressure_time() const { return capped_sum(pressure_.paused, collector_.stalled); }
  Nanos longest_pause(const Group& some) const { return some.logged > 0 ? some.longest.max() : 0; }

  bool is_heavy() const {
    return pressure_.long_count > 0 || takes_large_share(summary_, pressure_.paused, full_.count);
  }

  bool has_costly_stalls() const {
    const Nanos longest =
        std::max(stalls(StallKind::allocation).duration.max(), stalls(StallKind::relocation).duration.max());
    const double share = share_of_run(summary_, collector_.stalled);
    return longest >= long_wait ||
           (collector_.stalled >= long_wait && share >= (longest == unknown ? 0.1 : 0.01));
  }

  // Shenandoah then paces allocating threads, which only its statistics show.
  bool cycles_run_back_to_back() const {
    return runtime_.collector == Collector::shenandoah && collector_.cycles >= 5 &&
           share_of_run(summary_, collector_.cycle_time) >= 0.7 &&
           group([](auto& type) { return type.begins_cycle && !is_pressure(type); }).count <
               collector_.cycles / 2;
  }

  // One request can be logged as several pauses, or as none.
  Group requests(Reason reason) const {
    Group result = group([&](auto& type) { return type.reason == reason; });
    const auto count = [&](auto belongs) {
      return group([&](auto& type) { return type.reason == reason && belongs(type); }).count;
    };
    const int64_t cycles = count([](auto& type) { return type.kind == cycle; });
    const int64_t pauses = count([](auto& type) { return type.kind == full || type.begins_cycle; });
    const int64_t young_ones = count([](auto& type) { return type.kind == young; });
    result.count = cycles > 0 ? cycles : pauses > 0 ? pauses : young_ones;
    return result;
  }

  std::string time_of(const Group& some) const {
    return part_of_pauses(summary_, some.paused) +
           (some.count > 1 ? ", at most " + format_duration(some.longest.max()) + " at a time." : ".");
  }

  std::string describe_cost(const Group& some) const {
    if (some.logged == 0) return " This log does not show their pauses, but each ran a whole cycle.";
    return " That took " + time_of(some);
  }

  std::string describe_full_collections() const {
    if (full_.count == 0) return "";
    const int64_t unfinished = summary_.jvm.unfinished_full_collections;
    return fmt::format(" {}{} took {}", format_count(full_.count + unfinished, "full collection"),
                       unfinished > 0 ? fmt::format(" ({} cut off in the log)", unfinished) : "",
                       time_of(full_));
  }

  std::string describe_stalls() const {
    constexpr std::string_view nouns[] = {"allocation stall", "relocation stall", "allocation assist"};
    std::string text;
    for (size_t kind = 0; kind < std::size(nouns); ++kind) {
      const Distribution& times = collector_.stalls[kind].duration;
      if (times.count() == 0) continue;
      text += fmt::format(
          " {} took {}{}.", format_count(times.count(), nouns[kind]), format_duration(times.sum()),
          times.count() > 1 ? ", at most " + format_duration(times.max()) + " at a time" : "");
    }
    if (const Distribution& pacing = stalls(StallKind::pacing).duration; pacing.count() > 0)
      text += fmt::format(" Pacing held threads back for {}.", format_duration(pacing.sum()));
    return text;
  }

  std::string describe_failures() const {
    std::string text;
    const auto add = [&](std::string_view noun, auto belongs) {
      const Group some = group([&](auto& type) { return is_failure(type) && belongs(type); });
      if (some.count > 0)
        text += fmt::format(" {} took {}.", format_count(some.count, noun), format_duration(some.logged));
    };
    add("degenerated cycle", [](auto& type) { return type.kind == degenerated; });
    add(runtime_.collector == Collector::cms ? "failed promotion" : "failed evacuation",
        [](auto& type) { return type.kind != degenerated && type.kind != full; });
    return text + describe_full_collections() + describe_stalls();
  }

  std::string describe_pressure() const {
    if (pressure_.paused < long_wait) return describe_failures();
    return describe_failures() +
           fmt::format(" All collections took {}.", part_of_pauses(summary_, pressure_.paused));
  }

  std::string describe_allocation() const {
    const double rate = summary_.per_second(collector_.allocated);
    if (rate <= 0) return "";
    std::string text = fmt::format(" The program allocates {}{} a second",
                                   collector_.misses_allocation ? "at least " : "", format_size(rate));
    if (collector_.survived_bytes >= 0.1 * collector_.eden_bytes && collector_.eden_bytes > 0)
      text += fmt::format(", and {} of it outlives young collections",
                          format_percent(std::min(1.0, collector_.survived_bytes / collector_.eden_bytes)));
    return text + ".";
  }

  Examples worst_waits(const Group& pauses) const {
    Examples worst = pauses.logged > 0 ? pauses.longest : Examples();
    for (const StallTimes& times : collector_.stalls) worst.merge(times.longest);
    return worst;
  }

  void stalled_machine(const LostTime& lost, bool was_in_kernel) {
    if (lost.count == 0) return;
    const CpuTimes& cpu = lost.worst_cpu;
    findings_.push_back(
        {"stalled_machine",
         was_in_kernel ? "The machine is short of memory or swapping: pauses are spent in the kernel"
                       : "The machine stalled: the collector was not running during its pauses",
         fmt::format("In {}, the collector had user {:.2f} s and sys {:.2f} s of processor time, but real "
                     "{:.2f} s passed. Time {} was {}.",
                     lost.count == 1 ? "one pause" : "the worst of " + format_count(lost.count, "such pause"),
                     ratio(cpu.user, second), ratio(cpu.system, second), ratio(cpu.real, second),
                     was_in_kernel ? "in the kernel" : "off the processor",
                     part_of_pauses(summary_, lost.total)),
         advice_.on_stalled_machine(was_in_kernel), lost.total, lost.worst.citations()});
  }

  void explicit_calls() {
    const Group calls = requests(Reason::explicit_call);
    if (calls.count == 0) return;
    const bool are_full =
        group([](auto& type) { return type.reason == Reason::explicit_call && type.kind == full; }).count > 0;
    findings_.push_back({"explicit_collections", "The program calls System.gc()",
                         fmt::format("The log shows {} of System.gc(){}.", format_count(calls.count, "call"),
                                     calls.count > 1 && summary_.time_covered() > 0
                                         ? ", " + format_rate(calls.count, summary_.time_covered())
                                         : "") +
                             describe_cost(calls),
                         advice_.on_explicit_calls(are_full), calls.paused, calls.longest.citations(),
                         /*always_matters=*/calls.count >= 3});
  }

  void tool_requests() {
    const Group asked = requests(Reason::tool);
    if (asked.count == 0 || longest_pause(asked) < long_wait) return;
    findings_.push_back({"full_collections", "A tool asks for collections",
                         fmt::format("{} came from jcmd, jmap, a heap dump or an agent.",
                                     format_count(asked.count, "collection")) +
                             describe_cost(asked),
                         "Find the tool that does so, and point it at an instance that takes no traffic.",
                         asked.paused, asked.longest.citations()});
  }

  bool metadata() {
    const Group asked = requests(Reason::metadata);
    const bool is_costly =
        asked.paused >= group(is_pressure).paused / 3 && (asked.paused >= 2 * long_wait || asked.count >= 10);
    if (longest_pause(asked) < long_pause && (asked.count < 3 || !is_costly)) return false;
    const bool hit_limit = group([](auto& type) {
                             return contains_any(type.cause, {"Clear Soft References", "Last ditch"});
                           }).count > 0;
    std::string evidence = fmt::format("{} ran because the space for class metadata was full.",
                                       format_count(asked.count, "collection")) +
                           describe_cost(asked);
    if (collector_.last_metadata != unknown)
      evidence += fmt::format(" Metadata went from {} to {}.", size(collector_.first_metadata),
                              size(collector_.last_metadata));
    findings_.push_back({"class_metadata", "Loading classes forces collections", evidence,
                         advice_.on_metadata(hit_limit), asked.paused, asked.longest.citations()});
    return true;
  }

  // A heap dump is how a JVM that has run out of memory ends.
  Nanos time_dumping_full_heap() const {
    const auto dump = std::ranges::find(summary_.operations, "HeapDumper", &OperationTimes::name);
    return dump != summary_.operations.end() && collector_.live->is_exhausted ? dump->total.sum() : 0;
  }

  // True if it explains all the pressure.
  bool leak() {
    if (!collector_.live || !collector_.live->keeps_growing) return false;
    const LiveTrend& trend = *collector_.live;
    std::string evidence =
        fmt::format("What collections leave rose from {} to {}, in a heap of {}", size(trend.first.bytes),
                    size(trend.last.bytes), size(summary_.heap_size()));
    if (trend.last.citation.time.is_known())
      evidence += ", within " + format_duration(trend.last.at - trend.first.at);
    evidence += trend.is_exhausted   ? ". In the end the heap stays full after collections."
                : trend.is_confirmed ? ". Collections of the old generation did not bring it back."
                                     : ". The old generation has not been collected lately, so this log "
                                       "cannot tell whether that memory is live.";
    evidence += describe_pressure();
    if (time_dumping_full_heap() > 0)
      evidence += fmt::format(" Dumping the full heap took {}.", format_duration(time_dumping_full_heap()));
    Finding finding{"leak",
                    trend.is_confirmed ? "Memory leaks: the live set keeps growing"
                                       : "Memory may be leaking: the heap keeps growing",
                    evidence,
                    advice_.on_leak(trend.is_confirmed),
                    capped_sum(pressure_time(), time_dumping_full_heap()),
                    {trend.first.citation, trend.last.citation},
                    /*always_matters=*/true};
    if (summary_.jvm.out_of_memory) finding.citations.push_back(*summary_.jvm.out_of_memory);
    // A heap also grows while a cycle that would free it is outrun.
    const bool may_be_behind =
        !trend.is_confirmed && collector_.cycles > 0 && share_of_run(summary_, pressure_.paused) >= 0.3;
    if (may_be_behind) finding.explained = 0;
    findings_.push_back(std::move(finding));
    return !may_be_behind;
  }

  bool small_heap() {
    if (!collector_.live || !collector_.live->late_floor) return false;
    const LiveTrend& trend = *collector_.live;
    const Level& floor = *trend.late_floor;
    const Collector collector = runtime_.collector;
    const bool is_exact = trend.is_floor_exact;
    // What these two leave after a cycle includes all that was allocated during it.
    if (!is_exact && !trend.is_exhausted && (collector == Collector::z || collector == Collector::shenandoah))
      return false;
    // By default, the old generation of these is two thirds of the heap.
    const bool has_fixed_generations = collector == Collector::serial || collector == Collector::parallel ||
                                       collector == Collector::cms || collector == Collector::unidentified;
    const double fullness = ratio(floor.bytes, summary_.heap_size());
    const bool hurts =
        trend.is_exhausted || failures_.count > 0 || has_costly_stalls() || is_heavy() || full_.count >= 3;
    if (fullness < (!is_exact ? 0.85 : has_fixed_generations ? 0.62 : 0.78) || !hurts) return false;
    std::vector<Citation> citations = worst_waits(pressure_).citations();
    citations.insert(citations.begin(), floor.citation);
    findings_.push_back(
        {"small_heap", "The heap is too small for what the program keeps",
         fmt::format("Even the most thorough collections leave {} or more, {} of a heap of {}. The log shows "
                     "no steady "
                     "growth, though a leak that had filled the heap before it began would look the same.",
                     size(floor.bytes), format_percent(fullness), size(summary_.heap_size())) +
             describe_pressure() + (time_dumping_full_heap() > 0 ? " The full heap was dumped." : ""),
         advice_.on_small_heap(floor.bytes), capped_sum(pressure_time(), time_dumping_full_heap()), citations,
         /*always_matters=*/true});
    return true;
  }

  // True if they explain all the pressure.
  bool large_objects() {
    const auto starts_collection = [](const CollectionType& type) {
      return is_pressure(type) && (type.kind != cycle_pause || type.begins_cycle) && type.kind != reclaim;
    };
    const Group forced =
        group([&](auto& type) { return starts_collection(type) && type.reason == Reason::large_object; });
    const int64_t all = group(starts_collection).count;
    if (forced.count < 3 || 3 * forced.count < all) return false;
    const bool is_constant = forced.count >= 10 && (summary_.time_covered() == unknown ||
                                                    summary_.time_covered() / forced.count < minute);
    if (!is_constant && failures_.count == 0 && !is_heavy()) return false;
    findings_.push_back({"large_objects", "Large objects force collections",
                         fmt::format("{} of {} began because a humongous object needed room.",
                                     format_count(forced.count), format_count(all, "collection")) +
                             describe_pressure(),
                         advice_.on_large_objects(), pressure_time(), forced.longest.citations()});
    return true;
  }

  // True if it explains all the pressure.
  bool falling_behind() {
    const bool is_back_to_back = cycles_run_back_to_back();
    if (failures_.count == 0 && !has_costly_stalls() && !is_back_to_back) return false;
    const Nanos direct = capped_sum(failures_.paused, collector_.stalled);
    // A collector that is behind also collects more often.
    const bool explains_all = direct >= pressure_time() / 10 || is_back_to_back;
    std::string evidence = "Memory ran short before a concurrent cycle had freed it." +
                           (explains_all ? describe_pressure() : describe_failures());
    if (is_back_to_back) {
      evidence += fmt::format(" Cycles ran for {} of the time.",
                              format_percent(share_of_run(summary_, collector_.cycle_time)));
      if (stalls(StallKind::pacing).duration.count() == 0)
        evidence += " This log does not show how long threads were paced; -Xlog:gc+stats does.";
    }
    // The worst failure is cited even if stalls were longer.
    std::vector<Citation> citations = worst_waits({}).citations();
    const std::vector<Citation> failed = failures_.longest.citations();
    citations.insert(citations.begin(), failed.begin(),
                     failed.begin() + std::min<ptrdiff_t>(std::ssize(failed), citations.empty() ? 3 : 1));
    findings_.push_back({"fell_behind", "The collector's cycle fell behind the program's allocation",
                         evidence + describe_allocation(), advice_.on_falling_behind(),
                         explains_all ? pressure_time() : direct,
                         citations.empty() ? pressure_.longest.citations() : citations,
                         /*always_matters=*/full_.count > 0});
    return explains_all;
  }

  void heavy_collecting() {
    if (!is_heavy()) return;
    const double share = share_of_run(summary_, pressure_.paused);
    const Group young_ones =
        group([](auto& type) { return is_pressure(type) && (type.kind == young || type.kind == mixed); });
    // If collections are rare enough, the problem is only what the long ones take beyond the goal.
    const bool is_frequent =
        takes_large_share(summary_, pressure_.paused, full_.count) || summary_.time_covered() == unknown;
    std::string evidence =
        is_frequent ? ""
                    : fmt::format("{} of {} or more took {}. ", format_count(pressure_.long_count, "pause"),
                                  format_duration(long_pause), format_duration(pressure_.long_time));
    evidence += fmt::format(
        "Collections took {}{}.", part_of_pauses(summary_, pressure_.paused),
        share > 0 && pressure_.count > 1 ? ", and " + format_percent(share) + " of the time" : "");
    if (young_ones.count > 0)
      evidence +=
          fmt::format(" {} took {}", format_count(young_ones.count, "young collection"), time_of(young_ones));
    evidence += describe_full_collections() + describe_allocation();
    if (collector_.live && collector_.live->depth == Depth::exact)
      evidence += fmt::format(" The live set is {}, in a heap of {}.", size(collector_.live->live),
                              size(summary_.heap_size()));
    const bool has_long_pauses = runtime_.collector == Collector::fermata
                                     ? young_ones.paused > young_ones.count * 2 * millisecond
                                     : pressure_.longest.max() >= long_pause;
    const bool is_outrun = is_frequent && share >= 0.15 && pressure_.count >= 5;
    findings_.push_back(
        {"collection",
         is_outrun     ? "The time goes to garbage collection: the program outruns the collector"
         : is_frequent ? "The time goes to garbage collection"
                       : "Some collections pause for long",
         evidence, advice_.on_heavy_collecting(has_long_pauses, full_.paused > pressure_.paused / 4),
         is_frequent ? pressure_.paused : pressure_.long_time - pressure_.long_count * long_pause,
         pressure_.longest.citations()});
  }

  const Summary& summary_;
  const CollectorSummary& collector_;
  const Runtime& runtime_;
  std::vector<Finding>& findings_;
  Advice advice_{summary_};
  Group pressure_, full_, failures_;
};

}  // namespace

void apply_collector_rules(const Summary& summary, std::vector<Finding>& findings) {
  CollectorRules(summary, findings).apply();
}

}  // namespace fermata::report
