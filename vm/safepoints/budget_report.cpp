#include "safepoints/budget_report.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>

#include <map>

#include "safepoints/safepoint_log.hpp"
#include "support/console.hpp"

namespace fermata::vm {
namespace {

struct Reports {
  Mutex<LockRank::budget_reports> lock;
  std::map<std::string, int64_t> longest_by_place;
};

Reports& reports = immortal<Reports>();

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

}  // namespace

// A place comes again only when it has doubled its record.
void report_over_budget(int64_t nanoseconds) {
  const JavaThread* thread = JavaThread::current;
  if (thread == nullptr) return;
  const std::string place = describe_place(*thread);
  const std::lock_guard lock(reports.lock);
  int64_t& longest = reports.longest_by_place[place];
  if (nanoseconds < 2 * longest) return;
  longest = nanoseconds;
  print_at_once(
      fmt::format(
          "Over the safepoint budget: \"{}\" ran {} us without a chance to stop, ending{}; libjvm.so{}\n",
          describe_name(*thread), nanoseconds / 1000, place.empty() ? " outside Java" : place,
          native_callers()),
      stderr);
}

}  // namespace fermata::vm
