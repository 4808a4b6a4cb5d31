#include "jit/execute/listing.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "options/options.hpp"
#include "support/console.hpp"

namespace fermata::vm::jit {
namespace {

const int64_t start_time = monotonic_nanoseconds();
Mutex<LockRank::code_listing> unwritten_lock;
std::string& unwritten = immortal<std::string>();

}  // namespace

std::string name_of(const CompiledMethod& code) {
  const std::string name = fmt::format("{}::{}", code.method->holder->external_name(), code.method->name);
  return code.entry_bci == CompiledMethod::whole_method ? name : fmt::format("{} @ {}", name, code.entry_bci);
}

void print_event(const CompiledMethod& code, std::string_view what) {
  if (!options.print_compilation) return;
  print_text(fmt::format("{:7} {:4} {} {} ({} bytes){}{}\n",
                         (monotonic_nanoseconds() - start_time) / 1'000'000, code.number,
                         code.entry_bci != CompiledMethod::whole_method ? '%' : ' ', name_of(code),
                         code.method->code->bytecode.size(), what.empty() ? "" : "   ", what));
}

void print_text(std::string_view text) {
  const std::lock_guard lock(unwritten_lock);
  unwritten += text;
}

void flush_listing() {
  std::unique_lock lock(unwritten_lock);
  const std::string text = std::exchange(unwritten, {});
  lock.unlock();
  if (!text.empty()) print_at_once(text);
}

std::string perf_map_path() { return fmt::format("/tmp/perf-{}.map", getpid()); }

// The folder may be open to all, so the name might be another user's link.
int create_perf_map(const std::string& path) {
  unlink(path.c_str());
  return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
}

std::string perf_map_line(const uint8_t* start, size_t size, std::string_view name) {
  return fmt::format("{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(start), size, name);
}

void add_to_perf_map(const uint8_t* start, size_t size, std::string_view name) {
  static const int file = [] {
    const int created = create_perf_map(perf_map_path());
    if (created < 0)
      print_warning(fmt::format("cannot create {}: {}", perf_map_path(), std::strerror(errno)));
    return created;
  }();
  if (file >= 0) dprintf(file, "%s", perf_map_line(start, size, name).c_str());
}

}  // namespace fermata::vm::jit
