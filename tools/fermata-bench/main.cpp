// fermata-bench: runs the benchmarks, then compares libfermata with its peers in that same run.
// It takes Google Benchmark's flags.
#include <algorithm>
#include <cstdio>
#include <map>

#include "harness.hpp"

namespace {

struct Goal {
  const char* measured;
  const char* peer;
  double max_ratio;
};

constexpr Goal goals[] = {
    {"default/native_and_back", "urcu/read_section", 1},
    {"default/stop/1_running", "floor/cache_line_round_trip", 5},
    {"default/stop/1_running", "boehm/stop/1_running", 1.0 / 20},
    {"default/stop/8_running", "boehm/stop/8_running", 1.0 / 50},
    {"default/stop/1_running_10000_blocked", "default/stop/1_running", 3},
    {"default/stop/1_running_1000_native", "default/stop/1_running", 4},
    {"default/handshake/running", "urcu/grace_period", 1.0 / 3},
    // A cliff would be a time slice, which is hundreds of round trips.
    {"default/stop/1_per_processor", "floor/futex_round_trip", 4},
    {"default/stop/1000_coming_and_going", "floor/futex_round_trip", 1},
    {"default/rush/10000_attaching", "default/rush/10000_only_waking", 3},
    {"preemption/stop/8_running", "boehm/stop/8_running", 1.0 / 20},
};

// Shows the runs as the flags ask, and keeps their times.
class Recorder : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override { return display_->ReportContext(context); }
  void Finalize() override { display_->Finalize(); }

  void ReportRuns(const std::vector<Run>& runs) override {
    display_->ReportRuns(runs);
    for (const Run& run : runs)
      if (run.run_type == Run::RT_Iteration && run.real_accumulated_time > 0)
        times_[run.run_name.function_name].push_back(run.real_accumulated_time);
  }

  // On the standard error, so that JSON or CSV on the standard output stays whole.
  void print_ratios() {
    for (const Goal& goal : goals) {
      if (!times_.contains(goal.measured) || !times_.contains(goal.peer)) continue;
      const double ratio = median(goal.measured) / median(goal.peer);
      std::fprintf(stderr, "%-37s / %-28s %8.4f  goal %6.4f  %s\n", goal.measured, goal.peer, ratio,
                   goal.max_ratio, ratio <= goal.max_ratio ? "met" : "MISSED");
    }
  }

 private:
  double median(const char* name) {
    std::vector<double>& times = times_[name];
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  benchmark::BenchmarkReporter* display_ = benchmark::CreateDefaultDisplayReporter();
  std::map<std::string, std::vector<double>> times_;
};

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  fermata::bench::add_floors();
  fermata::bench::add_library();
  fermata::bench::add_peers();
  Recorder recorder;
  const size_t count = benchmark::RunSpecifiedBenchmarks(&recorder);
  recorder.print_ratios();
  benchmark::Shutdown();
  return count == 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fermata-bench: %s\n", error.what());
  return 1;
}
