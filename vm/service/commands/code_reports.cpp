#include "service/commands/code_reports.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "collector/generational_collector.hpp"
#include "jit/execute/jit.hpp"
#include "jit/execute/listing.hpp"
#include "options/options.hpp"
#include "support/text.hpp"

namespace fermata::vm::service {
namespace {

// A method may be a copy that a redefinition frees. Its names last as long as its class.
struct KeptMethod {
  KeptMethod(JavaThread& thread, const Method& method)
      : holder(method.holder), name(method.name), descriptor(method.descriptor) {
    thread.handles.locals.add(keep_alive(holder->mirror()));
  }

  const Class* holder;
  std::string_view name, descriptor;
};

struct Entry {
  uint32_t number;
  int level, state;
  KeptMethod method;
  const uint8_t *start, *end;
};

std::vector<Entry> list_code(JavaThread& thread) {
  constexpr int in_use = 0, not_entrant = 2;
  std::vector<Entry> entries;
  jit::for_each_valid_code([&](const CompiledMethod& code, int level, bool is_linked) {
    entries.push_back({code.number,
                       level,
                       is_linked ? in_use : not_entrant,
                       {thread, *code.method},
                       code.start,
                       code.start + code.size});
  });
  return entries;
}

std::string address_text(const void* address) {
  return fmt::format("{:#018x}", reinterpret_cast<uintptr_t>(address));
}

}  // namespace

std::string print_code_cache(JavaThread&, const CommandLine&) {
  size_t methods = 0;
  const uint8_t* highest = code_space.start;
  jit::for_each_valid_code([&](const CompiledMethod& code, int, bool) {
    ++methods;
    highest = std::max(highest, code.start + code.size);
  });
  const SpaceUsage usage = java_collector.pools().measure()[pools::code_cache];
  const size_t peak = java_collector.pools().peak(pools::code_cache).used;
  return fmt::format(
      "CodeCache: size={}Kb used={}Kb max_used={}Kb free={}Kb\n bounds [{}, {}, {}]\n"
      " total_blobs={} nmethods={} adapters=0\n compilation: {}\n",
      usage.max / kib, usage.used / kib, peak / kib, (usage.max - std::min(usage.max, usage.used)) / kib,
      address_text(code_space.start), address_text(highest), address_text(code_space.start + code_space.size),
      options.compile ? methods + 1 : 0,  // The stubs are one more.
      methods, options.compile ? "enabled" : "disabled (interpreter mode)");
}

std::string print_code_list(JavaThread& thread, const CommandLine&) {
  std::vector<Entry> entries = list_code(thread);
  const BlockedScope blocked(thread);
  std::ranges::sort(entries, {}, &Entry::number);
  std::string text;
  for (const Entry& entry : entries) {
    text += fmt::format("{0} {1} {2} {3}.{4}{5} [{6}, {6} - {7}]\n", entry.number, entry.level, entry.state,
                        entry.method.holder->external_name(), entry.method.name, entry.method.descriptor,
                        address_text(entry.start), address_text(entry.end));
  }
  return encode_utf8(decode_modified_utf8(text));
}

std::string write_perf_map(JavaThread& thread, const CommandLine& line) {
  const std::string given = line.value("filename"), path = given.empty() ? jit::perf_map_path() : given;
  if (options.write_perf_map && path == jit::perf_map_path()) return {};  // It is kept up to date.
  const std::vector<Entry> entries = list_code(thread);
  const BlockedScope blocked(thread);
  std::string text = options.compile ? jit::perf_map_line(code_space.start, jit::stub_bytes, "stubs") : "";
  for (const Entry& entry : entries) {
    text +=
        jit::perf_map_line(entry.start, entry.end - entry.start,
                           fmt::format("{}::{}", entry.method.holder->external_name(), entry.method.name));
  }
  const int file = jit::create_perf_map(path);
  const bool is_written =
      file >= 0 && dprintf(file, "%s", encode_utf8(decode_modified_utf8(text)).c_str()) >= 0;
  const int error = errno;
  if (file >= 0) close(file);
  if (!is_written) throw CommandError{fmt::format("Cannot write {}: {}", path, std::strerror(error))};
  return {};
}

std::string print_compile_queue(JavaThread&, const CommandLine&) {
  std::string begun, waiting;
  // The queue is short.
  jit::for_each_task([&](const Method& method, int32_t entry_bci, int level, bool has_begun) {
    const bool is_loop = entry_bci != CompiledMethod::whole_method;
    (has_begun ? begun : waiting) += fmt::format("     {}     {}       {}::{}{}\n", is_loop ? '%' : ' ',
                                                 level, method.holder->external_name(), method.name,
                                                 is_loop ? fmt::format(" @ {}", entry_bci) : "");
  });
  return encode_utf8(decode_modified_utf8(fmt::format("Current compiles: \n{}\nCompile queue:\n{}\n", begun,
                                                      waiting.empty() ? "Empty\n" : waiting)));
}

}  // namespace fermata::vm::service
