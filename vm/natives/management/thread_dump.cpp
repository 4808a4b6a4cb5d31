// Writes thread snapshots as text. That happens after the stop, while objects move, so a lock is shown by
// its identity hash where HotSpot has its address.
#include "natives/management/thread_dump.hpp"

#include <fmt/core.h>

#include <ctime>

#include "natives/management/thread_snapshot.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "safepoints/safepoints.hpp"
#include "support/clocks.hpp"
#include "support/text.hpp"

namespace fermata::vm::management {
namespace {

struct Wording {
  std::string_view activity, state, lock_verb;
};

Wording wording_of(const ThreadSnapshot& snapshot) {
  constexpr std::string_view on_condition = "waiting on condition", in_wait = "in Object.wait()",
                             parking = "parking to wait for ";
  switch (snapshot.status) {
    case ThreadStatus::sleeping: return {on_condition, "TIMED_WAITING (sleeping)", {}};
    case ThreadStatus::waiting: return {in_wait, "WAITING (on object monitor)", "waiting on"};
    case ThreadStatus::timed_waiting: return {in_wait, "TIMED_WAITING (on object monitor)", "waiting on"};
    case ThreadStatus::parked: return {on_condition, "WAITING (parking)", parking};
    case ThreadStatus::timed_parked: return {on_condition, "TIMED_WAITING (parking)", parking};
    case ThreadStatus::blocked:
      return {snapshot.is_notified ? in_wait : "waiting for monitor entry", "BLOCKED (on object monitor)",
              snapshot.is_in_wait ? "waiting to re-lock in wait()" : "waiting to lock"};
    default: return {"runnable", "RUNNABLE", {}};
  }
}

// A name may hold anything, and must not end its line.
std::string printable(std::u16string text) {
  for (char16_t& character : text) {
    if (character < u' ') character = u'?';
  }
  return encode_utf8(text);
}

std::string printable(std::string_view modified_utf8) {
  return printable(decode_modified_utf8(modified_utf8));
}

std::string name_of(Handle thread) { return printable(to_utf16(thread_fields::name.get(thread))); }

std::string describe_lock(JavaThread& thread, Handle lock) {
  std::string type = lock->klass()->external_name();
  if (lock->klass() == core.klass) type += " for " + class_of_mirror(lock.get())->external_name();
  return fmt::format("<{:#018x}> (a {})", identity_hash(thread, lock), printable(type));
}

std::string describe_frame(TraceEntry entry) {
  const Class& holder = *entry.method->holder;
  const Module& module = *holder.module;
  std::string place = module.name;
  if (!module.version.empty()) place += "@" + module.version;
  if (module.is_named()) place += "/";
  if (entry.method->is_native()) {
    place += "Native Method";
  } else if (entry.source_file().empty()) {
    place += "Unknown Source";
  } else {
    place += entry.source_file();
    if (const int32_t line = entry.line_number(); line >= 0) place += fmt::format(":{}", line);
  }
  return printable(fmt::format("{}.{}({})", holder.external_name(), entry.method->name, place));
}

std::string describe_stack(JavaThread& thread, const ThreadSnapshot& snapshot) {
  std::string text;
  for (size_t depth = 0; depth < snapshot.stack.size(); ++depth) {
    text += fmt::format("\tat {}\n", describe_frame(snapshot.stack[depth]));
    if (depth == 0 && !snapshot.lock.is_null()) {
      text +=
          fmt::format("\t- {} {}\n", wording_of(snapshot).lock_verb, describe_lock(thread, snapshot.lock));
    }
    for (const LockedMonitor& monitor : snapshot.monitors) {
      if (std::cmp_equal(monitor.depth, depth))
        text += fmt::format("\t- locked {}\n", describe_lock(thread, monitor.object));
    }
    thread.poll();
  }
  return text;
}

// A thread that had only just started has one by now, or soon.
pid_t os_id_of(JavaThread& thread, const ThreadSnapshot& snapshot) {
  if (snapshot.os_id != 0) return snapshot.os_id;
  const JavaThread* record = attached_record_of(thread, snapshot.thread);
  return record != nullptr ? record->carrier.os_id : 0;
}

std::string describe_thread(JavaThread& thread, const ThreadSnapshot& snapshot) {
  const pid_t os_id = os_id_of(thread, snapshot);
  const Wording wording = wording_of(snapshot);
  const int64_t id = thread_fields::id.get(snapshot.thread);
  // A system call for each thread is too much for the stop. The thread may have ended since.
  const int64_t cpu_time = snapshot.os_id != 0 ? read_clock(snapshot.cpu_clock) : 0;
  const double cpu_milliseconds = static_cast<double>(std::max<int64_t>(cpu_time, 0)) / 1e6;
  const bool is_decimal = jdk_release().dumps_decimal_thread_ids;
  return fmt::format(
      "\"{}\" #{}{}{} prio={} os_prio=0 cpu={:.2f}ms tid={:#018x} nid={} {}\n   java.lang.Thread.State: "
      "{}\n",
      name_of(snapshot.thread), id, is_decimal ? fmt::format(" [{}]", os_id) : "",
      thread_fields::daemon.get(snapshot.thread) ? " daemon" : "",
      thread_fields::priority.get(snapshot.thread), cpu_milliseconds, id,
      is_decimal ? std::to_string(os_id) : fmt::format("{:#x}", os_id), wording.activity, wording.state);
}

std::string describe_deadlock(JavaThread& thread, const Deadlock& cycle) {
  std::string text = "Found one Java-level deadlock:\n=============================\n";
  for (const ThreadSnapshot* member : cycle) {
    text += fmt::format("\"{}\":\n  {} {},\n  which is held by \"{}\"\n\n", name_of(member->thread),
                        member->status == ThreadStatus::blocked ? "waiting to lock monitor"
                                                                : "waiting for ownable synchronizer",
                        describe_lock(thread, member->lock), name_of(member->lock_owner));
  }
  text += "Java stack information for the threads listed above:\n" + std::string(51, '=') + "\n";
  for (const ThreadSnapshot* member : cycle)
    text += fmt::format("\"{}\":\n{}", name_of(member->thread), describe_stack(thread, *member));
  return text + "\n";
}

std::string describe_synchronizers(JavaThread& thread, const ThreadSnapshot& snapshot) {
  std::string text = "   Locked ownable synchronizers:\n";
  for (const Handle lock : snapshot.synchronizers)
    text += fmt::format("\t- {}\n", describe_lock(thread, lock));
  return text + (snapshot.synchronizers.empty() ? "\t- None\n\n" : "\n");
}

std::string heading(JavaThread& thread) {
  const BlockedScope blocked(thread);  // The time zone comes from a file.
  const time_t now = time(nullptr);
  tm local{};
  char date[32];
  strftime(date, sizeof date, "%F %T", localtime_r(&now, &local));
  return fmt::format("{}\nFull thread dump {} ({} {}):\n\n", date, *options.property("java.vm.name"),
                     *options.property("java.vm.version"), *options.property("java.vm.info"));
}

}  // namespace

std::string dump_threads_as_text(JavaThread& thread, bool with_synchronizers) {
  const LocalScope scope(thread);
  const size_t max_depth = options.max_stack_trace_depth != 0 ? options.max_stack_trace_depth : SIZE_MAX;
  const std::vector<ThreadSnapshot> snapshots =
      take_snapshots(thread, "PrintThreads", {max_depth, true, with_synchronizers});
  std::string text = heading(thread);
  for (const ThreadSnapshot& snapshot : snapshots) {
    text += describe_thread(thread, snapshot);
    text += describe_stack(thread, snapshot) + "\n";
    if (with_synchronizers) text += describe_synchronizers(thread, snapshot);
  }
  const std::vector<Deadlock> deadlocks = find_deadlocks(thread, snapshots, false);
  for (const Deadlock& cycle : deadlocks) text += describe_deadlock(thread, cycle);
  if (!deadlocks.empty())
    text += fmt::format("Found {} deadlock{}.\n\n", deadlocks.size(), deadlocks.size() > 1 ? "s" : "");
  return text;
}

}  // namespace fermata::vm::management
