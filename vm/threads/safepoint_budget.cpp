// Reading the CPU clock is a system call, so a stretch is timed by the wall clock first. If that passes the
// budget, the CPU time since an earlier reading, less the wall time from that reading to the start of the
// stretch, is a lower bound. So being descheduled is never reported.
#include "threads/safepoint_budget.hpp"

#include "options/options.hpp"
#include "support/clocks.hpp"

namespace fermata::vm {
namespace {

struct Stretch {
  int pauses = 0;
  int64_t began_at = 0;
  int64_t read_at = 0, cpu_time_read = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Stretch stretch;

int64_t budget() { return static_cast<int64_t>(options.safepoint_budget_microseconds) * 1000; }

int64_t cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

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
  if (used > budget()) on_over_budget(std::min(used, now - stretch.began_at));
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
