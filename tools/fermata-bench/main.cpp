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

// Keeps each benchmark's latest time, and shows the runs if it is given a display.
class Recorder : public benchmark::BenchmarkReporter {
 public:
  explicit Recorder(BenchmarkReporter* display = nullptr) : display_(display) {}

  bool ReportContext(const Context& context) override {
    return display_ == nullptr || display_->ReportContext(context);
  }
  void Finalize() override {
    if (display_ != nullptr) display_->Finalize();
  }
  void ReportRuns(const std::vector<Run>& runs) override {
    if (display_ != nullptr) display_->ReportRuns(runs);
    for (const Run& run : runs)
      if (run.run_type == Run::RT_Iteration && run.real_accumulated_time > 0)
        seconds[run.run_name.function_name] = run.real_accumulated_time;
  }

  std::map<std::string, double> seconds;

 private:
  BenchmarkReporter* display_;
};

// The user's flags were for the table. A later run must not repeat itself or overwrite their file.
void forget_flags() {
  std::string flags[] = {"fermata-bench", "--benchmark_out=", "--benchmark_repetitions=1"};
  char* arguments[] = {flags[0].data(), flags[1].data(), flags[2].data(), nullptr};
  int count = std::size(flags);
  benchmark::Initialize(&count, arguments);
}

double time_of(const std::string& name) {
  Recorder recorder;
  benchmark::RunSpecifiedBenchmarks(&recorder, "^" + name + "/iterations");
  return recorder.seconds.at(name);
}

// A virtual machine's processors move between cores, which changes a round trip tenfold within seconds.
// So each ratio is of two runs in a row, and the goal is for the median of those.
void compare(const Goal& goal) {
  constexpr size_t min_pairs = 5;
  constexpr size_t max_pairs = 31;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  std::vector<double> ratios;
  while (ratios.size() < min_pairs ||
         (ratios.size() < max_pairs && std::chrono::steady_clock::now() < deadline)) {
    const double peer = time_of(goal.peer);
    ratios.push_back(time_of(goal.measured) / peer);
  }
  std::ranges::sort(ratios);
  const double median = ratios[ratios.size() / 2];
  // On the standard error, so that JSON or CSV on the standard output stays whole.
  std::fprintf(stderr, "%-36s / %-31s %7.4f (%7.4f to %7.4f in %2zu pairs)  goal %6.4f  %s\n", goal.measured,
               goal.peer, median, ratios.front(), ratios.back(), ratios.size(), goal.max_ratio,
               median <= goal.max_ratio ? "met" : "MISSED");
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  fermata::bench::add_floors();
  fermata::bench::add_library();
  fermata::bench::add_peers();
  Recorder recorder(benchmark::CreateDefaultDisplayReporter());
  const size_t count = benchmark::RunSpecifiedBenchmarks(&recorder);
  forget_flags();
  for (const Goal& goal : goals)
    if (recorder.seconds.contains(goal.measured) && recorder.seconds.contains(goal.peer)) compare(goal);
  benchmark::Shutdown();
  return count == 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fermata-bench: %s\n", error.what());
  return 1;
}
