#include "service/commands/process_reports.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <cstdio>
#include <cstring>

#include "natives/java_values.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "references/string_text.hpp"
#include "runtime/allocation/intern_table.hpp"
#include "runtime/invoke/calls.hpp"
#include "service/commands/native_memory.hpp"
#include "service/crash/surroundings.hpp"
#include "support/plain_text.hpp"
#include "support/text.hpp"

namespace fermata::vm::service {
namespace {

int64_t resident_and_swapped_kilobytes() {
  const std::string status = read_small_file("/proc/self/status").value_or("");
  int64_t total = 0;
  for (const std::string_view line : split(status, "\n")) {
    const std::vector<std::string_view> words = split(line, " \t");
    if (words.size() > 1 && (words[0] == "VmRSS:" || words[0] == "VmSwap:"))
      total += parse_number<int64_t>(words[1]).value_or(0);
  }
  return total;
}

}  // namespace

std::string print_finalizer_queue(JavaThread& thread, const CommandLine&) {
  static constinit KnownMethod count{"java/lang/ref/FinalizerHistogram", "getFinalizerHistogram",
                                     "()[Ljava/lang/ref/FinalizerHistogram$Entry;"};
  static constinit KnownField<int32_t> instances{"java/lang/ref/FinalizerHistogram$Entry", "instanceCount"};
  static constinit KnownField<Ref> class_name{"java/lang/ref/FinalizerHistogram$Entry", "className"};
  if (!options.finalizes) return "Finalization is disabled\n";
  const Root entries(thread, count.call<Ref>(thread));
  if (entries->length == 0) return "No instances waiting for finalization found\n";
  std::string text =
      fmt::format("Unreachable instances waiting for finalization\n#instances  class name\n{:-<23}\n", "");
  for (int32_t index = 0; index < entries->length; ++index, thread.poll()) {
    const Ref entry = load_element(entries, index);
    text += fmt::format("{:10}  {}\n", instances.get(entry), encode_utf8(to_utf16(class_name.get(entry))));
  }
  return text;
}

std::string print_memory_map(JavaThread& thread, const CommandLine&) {
  const BlockedScope blocked(thread);
  std::string text;
  CrashWriter(text).copy_lines("/proc/self/maps");
  return text;
}

std::string print_native_heap(JavaThread& thread, const CommandLine&) {
  const BlockedScope blocked(thread);
  char* bytes = nullptr;
  size_t size = 0;
  FILE* const stream = open_memstream(&bytes, &size);
  if (stream == nullptr) throw CommandError{std::strerror(errno)};
  malloc_info(0, stream);
  std::fclose(stream);
  const ScopeExit release([&] { std::free(bytes); });
  return {bytes, size};
}

std::string print_string_table(JavaThread&, const CommandLine&) {
  const InternTableSize table = measure_intern_table();
  return fmt::format(
      "StringTable statistics:\nNumber of buckets       : {:9} = {:9} bytes\n"
      "Number of entries       : {:9} = {:9} bytes\nAverage bucket size     : {:9.3f}\n",
      table.buckets, table.bucket_bytes, table.strings, table.entry_bytes,
      static_cast<double>(table.strings) / static_cast<double>(table.buckets));
}

std::string print_vm_info(JavaThread& thread, const CommandLine&) {
  const HeapStatistics heap = java_heap->statistics();
  const std::string native_memory = options.tracks_native_memory ? summarize_native_memory(thread) : "";
  const BlockedScope blocked(thread);
  std::string text;
  const CrashWriter out(text);
  write_identity(out);
  write_surroundings(out, [&] { return heap; });
  return text + native_memory + "\nEND.\n";
}

std::string trim_native_heap(JavaThread& thread, const CommandLine&) {
  const BlockedScope blocked(thread);
  const int64_t before = resident_and_swapped_kilobytes();
  malloc_trim(0);
  const int64_t after = resident_and_swapped_kilobytes();
  return fmt::format("Trim native heap: RSS+Swap: {}K->{}K ({:+}K)\n", before, after, after - before);
}

}  // namespace fermata::vm::service
