// Nothing is stopped for a report, since the thread that crashed may be the one that a stop would wait for.
// So every read here may race, and each part runs under CrashWriter::attempt, which survives a fault.
#include "service/crash/report.hpp"

#include <cxxabi.h>
#include <unistd.h>
#include <unwind.h>

#include <cstring>

#include "frames/stack_walk.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/strings.hpp"
#include "safepoints/safepoint_log.hpp"
#include "safepoints/safepoints.hpp"
#include "service/crash/machine_state.hpp"
#include "service/crash/surroundings.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::service {
namespace {

constexpr int most_frames = 100, most_frames_of_others = 20;

void write_thread_name(CrashWriter& out, const JavaThread& thread) {
  constexpr int32_t longest = 80;
  const Ref name = thread.object != nullptr ? thread_fields::name.get(thread.object) : Ref();
  if (name == nullptr) return out.print("\"VM internal\" nid={:#x}", thread.carrier.os_id);
  char16_t units[longest];
  const int32_t length = std::clamp(string_length(name), 0, longest);
  copy_string_region(name, 0, length, units);
  out.print("\"");
  for (const char16_t unit : std::span(units, length)) {
    unit >= ' ' && unit <= '~' ? out.print("{}", static_cast<char>(unit)) : out.print("\\u{:04x}", +unit);
  }
  out.print("\" nid={:#x}", thread.carrier.os_id);
}

void write_java_stack(CrashWriter& out, const JavaThread& thread, Frame* youngest, int most) {
  for (StackWalk frame(thread.stack, youngest); frame; frame.next()) {
    if (most-- == 0) return out.print("  ...\n");
    const Method& method = *frame.method();
    out.print("  at ");
    write_method(out, method);
    const int32_t line = method.is_native() ? -1 : method.line_number(frame.bci());
    line < 0 ? out.print("({})\n", method.is_native() ? "Native Method" : "Unknown Source")
             : out.print("({}:{})\n", method.holder->file->source_file, line);
  }
}

// A segment is up to date only while its thread is outside compiled code.
void write_own_java_stack(CrashWriter& out, const JavaThread& thread, const Crash& crash) {
  Frame* youngest = thread.stack.top_frame;
  if (code_space.method_at(program_counter(crash.context)) != nullptr) {
    out.print("  at ");
    write_address(out, program_counter(crash.context));
    out.print("  (its compiled callers, if any, are unknown)\n");
    youngest = youngest->caller;
  }
  write_java_stack(out, thread, youngest, most_frames);
}

// The unwinder begins in this handler, and ends at the first compiled frame.
void write_native_stack(CrashWriter& out, const Crash& crash) {
  struct Progress {
    CrashWriter& out;
    const uint8_t* first;
    int written = 0;
  } progress{out, program_counter(crash.context)};
  const auto visit = [](_Unwind_Context* frame, void* argument) {
    auto& [writer, first, written] = *static_cast<Progress*>(argument);
    const auto* address = reinterpret_cast<const uint8_t*>(_Unwind_GetIP(frame));
    if (address == nullptr || (written == 0 && address != first)) return _URC_NO_REASON;
    writer.print("  ");
    write_address(writer, address);
    return ++written < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &progress);
}

void write_thread(CrashWriter& out, const JavaThread& thread) {
  constexpr const char* states[] = {"running", "runtime", "native", "blocked", "preemptible"};
  write_thread_name(out, thread);
  if (thread.carrier.mutator == nullptr) return out.print(" starting\n");
  const uint32_t state = fermata_state(thread.carrier.mutator);
  out.print(" {}{}\n", state < std::size(states) ? states[state] : "held",
            thread.waits.is_suspended ? ", suspended" : "");
  if (&thread == JavaThread::current) return;
  Frame* youngest = thread.stack.top_frame;
  if (state == FERMATA_STATE_RUNNING && youngest != nullptr && (youngest->flags & Frame::is_compiled) != 0) {
    out.print("  (compiled frames)\n");
    youngest = youngest->caller;
  }
  write_java_stack(out, thread, youngest, most_frames_of_others);
}

void write_stops(CrashWriter& out) {
  const auto now = static_cast<uint64_t>(monotonic_nanoseconds());
  const std::span stops = recent_stops();
  const uint64_t last = std::ranges::max(stops, {}, &fermata_stop_record::number).number;
  for (size_t step = 1; step <= stops.size(); ++step) {
    const fermata_stop_record& stop = stops[(last + step) % stops.size()];
    if (stop.number == 0) continue;
    out.print("  #{} \"{}\", {} us ago: reaching {} ns, at safepoint {} ns\n", stop.number, stop.reason,
              (now - stop.requested_at_ns) / 1000, stop.reach_ns, stop.cleanup_ns + stop.operation_ns);
  }
  if (const fermata_stop_record* stop = fermata_current_stop(safepoint_domain))
    out.print("  #{} \"{}\" is in progress\n", stop->number, stop->reason);
}

}  // namespace

bool is_out_of_native_memory() {
  const std::type_info* thrown = abi::__cxa_current_exception_type();
  return thrown != nullptr && *thrown == typeid(std::bad_alloc);
}

void write_crash_summary(CrashWriter& out, const Crash& crash) {
  const siginfo_t& signal = crash.signal;
  out.print("# Fermata VM " FERMATA_VERSION " has crashed: SIG{}", sigabbrev_np(signal.si_signo));
  if (signal.si_code > 0) {
    out.print(" at address {}, code {}\n", signal.si_addr, signal.si_code);
  } else {
    signal.si_pid == getpid() ? out.print(", raised by itself\n")
                              : out.print(", sent by process {}\n", signal.si_pid);
  }
  if (is_out_of_native_memory())
    out.print("# Cause: out of native memory. Raise the process's limit, or lower -Xmx.\n");
  out.attempt([&] {
    out.print("# Thread: ");
    JavaThread::current != nullptr ? write_thread_name(out, *JavaThread::current)
                                   : out.print("not attached, nid={:#x}", gettid());
    out.print("\n# Place: ");
    write_address(out, program_counter(crash.context));
  });
  write_identity(out);
}

void write_crash_details(CrashWriter& out, const Crash& crash) {
  out.section("Native stack", [&] { write_native_stack(out, crash); });
  out.section("Java stack", [&] {
    if (JavaThread::current != nullptr) write_own_java_stack(out, *JavaThread::current, crash);
  });
  out.section("Registers", [&] { write_registers(out, crash.context); });
  out.section("Instructions", [&] { write_instructions(out, crash.context); });
  out.section("Top of stack", [&] { write_top_of_stack(out, crash.context); });
  out.section("Last safepoints", [&] { write_stops(out); });
  out.section("Threads", [&] {
    for (const JavaThread* thread : listed_threads_for_crash_report())
      out.attempt([&] { write_thread(out, *thread); });
  });
  write_surroundings(out, [] { return java_heap->statistics_for_crash_report(); });
  out.write("\nEND.\n");
}

}  // namespace fermata::vm::service
