#include "service/recorder/system_events.hpp"

#include <fmt/core.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <set>

#include "options/options.hpp"
#include "service/recorder/descriptions.hpp"
#include "support/plain_text.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::recorder {
namespace {

// What follows the separator in each line that starts with `key`.
std::vector<std::string> values_in(const char* path, std::string_view key, char separator) {
  std::vector<std::string> values;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    if (!take_prefix(rest, key)) continue;
    take_until(rest, separator);
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t")));
    values.emplace_back(rest);
  }
  return values;
}

std::string value_in(const char* path, std::string_view key, char separator) {
  const std::vector<std::string> values = values_in(path, key, separator);
  return values.empty() ? std::string() : values.front();
}

int64_t leading_number(std::string_view text) {
  return parse_number<int64_t>(take_until(text, ' ')).value_or(0);
}

// Nanoseconds of processor time.
struct Usage {
  int64_t user = 0, total = 0;

  // Linux gives each clock of processor time a sibling that counts only user mode, in the two lowest bits.
  static Usage of(clockid_t clock) {
    constexpr clockid_t kind_mask = 3, user_kind = 1;
    return {read_clock((clock & ~kind_mask) | user_kind), read_clock(clock)};
  }
  // As shares of so much time.
  std::pair<double, double> user_and_system_since(Usage earlier, int64_t available) const {
    const auto share = [&](int64_t time) {
      return std::clamp(static_cast<double>(time) / static_cast<double>(available), 0.0, 1.0);
    };
    const double all = share(total - earlier.total), in_user_mode = std::min(all, share(user - earlier.user));
    return {in_user_mode, all - in_user_mode};
  }
};

// The JDK may ask from two threads at once.
template <typename Reading>
Reading exchange_last(const Reading& reading) {
  static Mutex<LockRank::recorder_settings> lock;
  static auto& last = immortal<Reading>();
  Reading earlier = reading;
  const std::lock_guard held(lock);
  std::swap(last, earlier);
  return earlier;
}

}  // namespace

void system_information(const PeriodicRequest& request) {
  const BlockedScope blocked(request.thread);
  utsname names{};
  uname(&names);
  std::string distribution = value_in("/etc/os-release", "PRETTY_NAME", '=');
  std::erase(distribution, '"');
  request.answer({{"osVersion", fmt::format("{}\nuname: {} {} {} {}\n", distribution, names.sysname,
                                            names.release, names.version, names.machine)}});
}

void processor_information(const PeriodicRequest& request) {
  const BlockedScope blocked(request.thread);
  constexpr const char* path = "/proc/cpuinfo";
  const std::vector<std::string> packages = values_in(path, "physical id", ':');
  const auto sockets = std::max<int64_t>(std::ssize(std::set(packages.begin(), packages.end())), 1);
  const std::string model = value_in(path, "model name", ':');
  request.answer(
      {{"cpu", model},
       {"description", fmt::format("Brand: {}, Vendor: {}\nFeatures: {}", model,
                                   value_in(path, "vendor_id", ':'), value_in(path, "flags", ':'))},
       {"sockets", sockets},
       {"cores", sockets * leading_number(value_in(path, "cpu cores", ':'))},
       {"hwThreads", get_nprocs()}});
}

void environment_variables(const PeriodicRequest& request) {
  const BlockedScope blocked(request.thread);
  std::ifstream file("/proc/self/environ");
  for (std::string entry; std::getline(file, entry, '\0');) {
    std::string_view value = entry;
    const std::string_view key = take_until(value, '=');
    request.answer({{"key", key}, {"value", value}});
  }
}

void physical_memory_usage(const PeriodicRequest& request) {
  const BlockedScope blocked(request.thread);
  const auto size_of = [](std::string_view key) {
    return leading_number(value_in("/proc/meminfo", key, ':')) * kib;
  };
  const size_t total = size_of("MemTotal");
  request.answer({{"totalSize", total}, {"usedSize", total - size_of("MemAvailable")}});
}

void resident_size(const PeriodicRequest& request) {
  const BlockedScope blocked(request.thread);
  const auto size_of = [](std::string_view key) {
    return leading_number(value_in("/proc/self/status", key, ':')) * kib;
  };
  const size_t size = size_of("VmRSS");
  request.answer({{"size", size}, {"peak", std::max(size, size_of("VmHWM"))}});
}

void processor_load(const PeriodicRequest& request) {
  struct Reading {
    int64_t time = 0;
    Usage process;
    int64_t idle_ticks = 0, all_ticks = 0;  // Of the machine.
  };
  const BlockedScope blocked(request.thread);
  clockid_t clock = 0;
  clock_getcpuclockid(0, &clock);
  std::ifstream file("/proc/stat");
  std::string label;
  std::array<int64_t, 8> ticks{};
  constexpr size_t idle = 3, waiting_for_disk = 4;
  file >> label;
  for (int64_t& column : ticks) file >> column;
  const Reading now{monotonic_nanoseconds(), Usage::of(clock), ticks[idle] + ticks[waiting_for_disk],
                    std::reduce(ticks.begin(), ticks.end())};
  const Reading last = exchange_last(now);
  if (last.time == 0 || now.all_ticks <= last.all_ticks) return;
  const auto [user, system] =
      now.process.user_and_system_since(last.process, (now.time - last.time) * get_nprocs());
  const double machine = 1 - static_cast<double>(now.idle_ticks - last.idle_ticks) /
                                 static_cast<double>(now.all_ticks - last.all_ticks);
  request.answer({{"jvmUser", user},
                  {"jvmSystem", system},
                  {"machineTotal", std::clamp(machine, user + system, std::max(1.0, user + system))}});
}

void thread_processor_load(const PeriodicRequest& request) {
  struct Reading {
    int64_t time = 0;
    std::map<uint64_t, Usage> by_thread;
  };
  std::vector<std::pair<uint64_t, clockid_t>> clocks;
  survey_listed_threads(request.thread, [&](const JavaThread& each) {
    // Pairs with the store in bind_current_thread, which follows that of the clock.
    if (each.listing.is_counted && each.carrier.mutator_id.load(std::memory_order_acquire) != 0)
      clocks.emplace_back(describe_thread(each.object), each.carrier.cpu_clock);
  });
  const BlockedScope blocked(request.thread);
  Reading now{monotonic_nanoseconds()};
  for (const auto& [thread, clock] : clocks) now.by_thread[thread] = Usage::of(clock);
  Reading last = exchange_last(now);
  if (last.time == 0) return;
  for (const auto& [thread, usage] : now.by_thread) {
    constexpr int64_t least_reported = 1'000'000;
    const Usage earlier = last.by_thread[thread];
    if (usage.total - earlier.total < least_reported) continue;
    const auto [user, system] =
        usage.user_and_system_since(earlier, (now.time - last.time) * options.processor_count);
    request.answer({{"eventThread", thread}, {"user", user}, {"system", system}});
  }
}

}  // namespace fermata::vm::recorder
