// The same jobs, done by Boehm GC and by liburcu's fastest general-purpose flavour.
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <urcu/urcu-memb.h>

#include "harness.hpp"

extern "C" void run_read_sections(int count);

namespace fermata::bench {
namespace {

void urcu_read_section(benchmark::State& state) {
  urcu_memb_register_thread();
  report_median(state, nanoseconds.samples, [] {
    return seconds_per_call(1, [] { run_read_sections(nanoseconds.batch); }) / nanoseconds.batch;
  });
  urcu_memb_unregister_thread();
}

void urcu_grace_period(benchmark::State& state) {
  const Crowd reader(1, [](Crowd& crowd) {
    urcu_memb_register_thread();
    crowd.repeat_until_dismissed([] { run_read_sections(1); });
    urcu_memb_unregister_thread();
  });
  const Pin pin(0);
  measure(state, microseconds, [] { urcu_memb_synchronize_rcu(); });
}

template <typename Wait>
Crowd::Body as_boehm_thread(Wait wait) {
  GC_INIT();
  GC_allow_register_threads();
  return [wait](Crowd& crowd) {
    GC_stack_base base{};
    GC_get_stack_base(&base);
    GC_register_my_thread(&base);
    wait(crowd);
    GC_unregister_my_thread();
  };
}

void boehm_stop() {
  GC_stop_world_external();
  GC_start_world_external();
}

void spin(Crowd& crowd) {
  crowd.repeat_until_dismissed([] {});
}

}  // namespace

void add_peers() {
  add("urcu/read_section", urcu_read_section);
  add("urcu/grace_period", urcu_grace_period);
  add("boehm/stop/1_running", [](benchmark::State& state) {
    const Crowd running(1, as_boehm_thread(spin));
    const Pin pin(0);
    measure(state, one_by_one, boehm_stop);
  });
  add("boehm/stop/8_running", [](benchmark::State& state) {
    const Crowd running(8, as_boehm_thread(spin));
    measure(state, {21, 1}, boehm_stop);
  });
  add("boehm/stop/1_running_1000_asleep", [](benchmark::State& state) {
    const Crowd asleep(1000, as_boehm_thread([](Crowd& crowd) { crowd.sleep_until_dismissed(); }));
    const Crowd running(1, as_boehm_thread(spin));
    measure(state, milliseconds, boehm_stop);
  });
}

}  // namespace fermata::bench
