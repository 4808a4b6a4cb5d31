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

// The folder is open to all, so the name might be another user's link.
int create_perf_map() {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  unlink(path.c_str());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (file < 0) print_warning(fmt::format("cannot create {}: {}", path, std::strerror(errno)));
  return file;
}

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

void add_to_perf_map(const uint8_t* start, size_t size, std::string_view name) {
  static const int file = create_perf_map();
  if (file >= 0)
    dprintf(file, "%zx %zx %.*s\n", reinterpret_cast<size_t>(start), size, static_cast<int>(name.size()),
            name.data());
}

}  // namespace fermata::vm::jit
