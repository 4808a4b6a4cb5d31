#include "safepoints/safepoint_log.hpp"

#include <fmt/core.h>

#include "frames/stack_walk.hpp"
#include "logging/log.hpp"
#include "options/options.hpp"
#include "platform/release.hpp"
#include "references/string_text.hpp"
#include "safepoints/culprits.hpp"
#include "support/per_thread.hpp"
#include "support/text.hpp"
#include "threads/events.hpp"
#include "threads/recorder_events.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {
namespace {

struct EndedStop {
  fermata_stop_record record;
  uint64_t time_since_last;
  std::string culprit;  // Its line, if it has one.
};

// About the stops that this thread has just ended. Their lines are written once it is blocked.
struct Unwritten {
  std::vector<EndedStop> stops;
  std::string culprit;
  uint64_t earlier_wait = 0;
};
Unwritten& unwritten() { return per_thread<Unwritten>(); }

std::atomic<uint64_t> last_end{static_cast<uint64_t>(monotonic_nanoseconds())};

std::array<fermata_stop_record, 16> latest_stops;  // By number.

uint64_t total_time(const fermata_stop_record& stop) {
  return stop.reach_ns + stop.cleanup_ns + stop.operation_ns + stop.leave_ns;
}

// A phase for which the release has no field counts as time at the safepoint.
std::string describe_stop(const EndedStop& stop) {
  const fermata_stop_record& record = stop.record;
  const Release& release = jdk_release();
  const auto field = [](bool exists, const char* name, uint64_t nanoseconds) {
    return exists ? fmt::format(", {}: {} ns", name, nanoseconds) : std::string();
  };
  const uint64_t at_safepoint = record.operation_ns + (release.logs_cleanup_time ? 0 : record.cleanup_ns) +
                                (release.logs_leaving_time ? 0 : record.leave_ns);
  std::string line = fmt::format(
      "Safepoint \"{}\", Time since last: {} ns, Reaching safepoint: {} ns{}, At safepoint: {} ns{}, Total: "
      "{} ns",
      record.reason, stop.time_since_last, record.reach_ns,
      field(release.logs_cleanup_time, "Cleanup", record.cleanup_ns), at_safepoint,
      field(release.logs_leaving_time, "Leaving safepoint", record.leave_ns), total_time(record));
  if (release.logs_thread_counts)
    line += fmt::format(", Threads: {} runnable, {} total", record.threads_armed,
                        std::max<int64_t>(thread_counts().live, record.threads_armed));
  return line;
}

void write_lines(const EndedStop& stop) {
  events.stop_ended(stop.record);
  write_log(LogTopic::safepoint, describe_stop(stop));
  if (!stop.culprit.empty()) write_log(LogTopic::safepoint, stop.culprit);
}

}  // namespace

void note_stop(const fermata_stop_record* stop, void* /*unused*/) {
  fermata_stop_record record = *stop;
  record.reach_ns += unwritten().earlier_wait;
  record.requested_at_ns -= std::exchange(unwritten().earlier_wait, 0);
  latest_stops[record.number % latest_stops.size()] = record;
  const uint64_t start = record.requested_at_ns;
  // Pairs with itself in the next requester, which may overtake this one; hence the clamp.
  const uint64_t previous_end =
      std::min(last_end.exchange(start + total_time(record), std::memory_order_relaxed), start);
  std::string culprit = std::exchange(unwritten().culprit, {});
  if (are_stops_logged() || active_recorder() != nullptr)
    unwritten().stops.push_back({record, start - previous_end, std::move(culprit)});
}

std::span<const fermata_stop_record> recent_stops() { return latest_stops; }

void note_arrival(uint64_t earlier_wait) {
  unwritten().earlier_wait += earlier_wait;
  const fermata_stop_record& stop = *fermata_current_stop(safepoint_domain);
  const uint64_t wait = earlier_wait + stop.reach_ns;
  if (stop.last_thread == 0 || wait < options.slow_safepoint_microseconds * 1000) return;
  std::string culprit;
  with_listed_thread(stop.last_thread, [&](const JavaThread& last) {
    culprit = fmt::format("\"{}\"{}", describe_name(last), describe_place(last));
    if (RecorderEvents* recorder = active_recorder())
      recorder->arrived_late(last, stop, static_cast<int64_t>(wait));
  });
  if (culprit.empty()) return;
  blame(culprit, wait);
  if (!is_logged(LogTopic::safepoint)) return;
  // The library looks at no clock for a thread that answers while the requester spins. That one was running.
  const bool was_off_cpu = stop.last_thread_activity == FERMATA_ACTIVITY_OFF_CPU;
  unwritten().culprit =
      fmt::format("Last to arrive: {}, {}, after {} ns", culprit, was_off_cpu ? "off CPU" : "running", wait);
}

void write_stop_lines(JavaThread& thread) {
  if (unwritten().stops.empty()) return;
  if (RecorderEvents* recorder = active_recorder()) {
    for (const EndedStop& stop : unwritten().stops) recorder->stop_ended(thread, stop.record);
  }
  if (are_stops_logged()) {
    const BlockedScope blocked(thread);
    for (const EndedStop& stop : unwritten().stops) write_lines(stop);
  }
  unwritten().stops.clear();
}

void report_late_threads(JavaThread& thread, std::span<const fermata_thread_id> late) {
  std::vector<std::string> lines{"# SafepointSynchronize::begin: Timeout detected:",
                                 "# SafepointSynchronize::begin: Threads which did not reach the safepoint:"};
  for (const fermata_thread_id id : late) {
    with_listed_thread(id, [&](const JavaThread& other) {
      const bool has_object = other.object != nullptr;
      lines.push_back(fmt::format(
          "# \"{}\" #{}{} prio={} nid={:#x} runnable", describe_name(other),
          has_object ? thread_fields::id.get(other.object) : 0, other.listing.is_daemon ? " daemon" : "",
          has_object ? thread_fields::priority.get(other.object) : 0, other.carrier.os_id));
    });
  }
  lines.emplace_back("# SafepointSynchronize::begin: (End of list)");
  const BlockedScope blocked(thread);
  for (const std::string& line : lines) write_log(LogTopic::safepoint_warning, line);
}

std::string describe_name(const JavaThread& thread) {
  constexpr int32_t longest = 256;
  const Ref name = thread.object != nullptr ? thread_fields::name.get(thread.object) : Ref();
  if (name == nullptr) return "VM internal";
  std::u16string text(std::min(string_length(name), longest), u'\0');
  copy_string_region(name, 0, static_cast<int32_t>(text.size()), text.data());
  return encode_utf8(text);
}

std::string describe_place(const JavaThread& thread) {
  const StackWalk frame(thread.stack);
  if (!frame) return {};
  const Method& method = *frame.method();
  const std::string_view file = method.holder->file->source_file;
  const int32_t line = method.line_number(frame.bci());
  return fmt::format(" at {}.{}({})", method.holder->external_name(), method.name,
                     method.is_native() ? "Native Method"
                     : file.empty()     ? "Unknown Source"
                     : line < 0         ? std::string(file)
                                        : fmt::format("{}:{}", file, line));
}

}  // namespace fermata::vm
