// Reading the CPU clock is a system call, so a stretch is timed by the wall clock first. If that passes the
// budget, the CPU time since an earlier reading, less the wall time from that reading to the start of the
// stretch, is a lower bound. So being descheduled is never reported.
#include "runtime/safepoint_budget.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>

#include <map>

#include "runtime/safepoint_log.hpp"
#include "support/clocks.hpp"
#include "support/options.hpp"

namespace fermata::vm {
namespace {

struct Stretch {
  int pauses = 0;
  int64_t began_at = 0;
  int64_t read_at = 0, cpu_time_read = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Stretch stretch;

struct Reports {
  std::mutex lock;
  std::map<std::string, int64_t> longest_by_place;
};
Reports& reports = immortal<Reports>();

int64_t budget() { return static_cast<int64_t>(options.safepoint_budget_microseconds) * 1000; }

int64_t cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

// For addr2line.
std::string native_callers() {
  std::array<void*, 10> addresses{};
  const size_t count = backtrace(addresses.data(), addresses.size());
  std::string text;
  Dl_info own{}, found{};
  dladdr(reinterpret_cast<void*>(&native_callers), &own);
  for (const void* address : std::span(addresses).first(count)) {
    if (dladdr(address, &found) != 0 && found.dli_fbase == own.dli_fbase)
      text +=
          fmt::format(" {:#x}", static_cast<const char*>(address) - static_cast<char*>(own.dli_fbase) - 1);
  }
  return text;
}

// A place comes again only when it has doubled its record.
[[gnu::noinline]] void report(int64_t nanoseconds) {
  const JavaThread* thread = JavaThread::current;
  if (thread == nullptr) return;
  const std::string place = describe_place(*thread);
  const std::lock_guard lock(reports.lock);
  int64_t& longest = reports.longest_by_place[place];
  if (nanoseconds < 2 * longest) return;
  longest = nanoseconds;
  fmt::print(
      stderr, "Over the safepoint budget: \"{}\" ran {} us without a chance to stop, ending{}; libjvm.so{}\n",
      describe_name(*thread), nanoseconds / 1000, place.empty() ? " outside Java" : place, native_callers());
}

void begin_stretch(int64_t now) {
  if (now - stretch.read_at > budget() / 2) {
    stretch.read_at = now;
    stretch.cpu_time_read = cpu_time();
    now = monotonic_nanoseconds();
  }
  stretch.began_at = now;
}

// Returns the time.
int64_t end_stretch() {
  const int64_t now = monotonic_nanoseconds();
  if (now - stretch.began_at <= budget()) return now;
  const int64_t used = cpu_time() - stretch.cpu_time_read - (stretch.began_at - stretch.read_at);
  if (used > budget()) report(std::min(used, now - stretch.began_at));
  return monotonic_nanoseconds();
}

}  // namespace

void begin_budget(fermata_thread* mutator) {
  stretch = {};
  begin_stretch(monotonic_nanoseconds());
  fermata_request(mutator, budget_request);
}

void note_budgeted_poll(fermata_thread* mutator) {
  if (stretch.pauses == 0) begin_stretch(end_stretch());
  fermata_request(mutator, budget_request);
}

void pause_budget() {
  if (stretch.pauses++ == 0) end_stretch();
}

void resume_budget() {
  if (--stretch.pauses == 0) begin_stretch(monotonic_nanoseconds());
}

}  // namespace fermata::vm
