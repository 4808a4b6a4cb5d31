#include "service/heap_inspection/heap_reports.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fermata/fermata.hpp>

#include "collector/generational_collector.hpp"
#include "options/flags.hpp"
#include "service/heap_inspection/histogram.hpp"
#include "service/heap_inspection/hprof.hpp"
#include "support/clocks.hpp"
#include "support/console.hpp"
#include "support/plain_text.hpp"
#include "support/text.hpp"
#include "threads/blocked_output.hpp"

namespace fermata::vm::service {
namespace {

// An Inspector. Its report is a line with the file's size, and then one for each warning.
int write_dump(DumpFile& file, const HeapSnapshot& snapshot, std::pmr::string& report) {
  if (snapshot.is_copy) file.wait_for_slow_reader();
  std::pmr::string warnings;
  write_hprof(file, snapshot, warnings);
  file.flush();
  fmt::format_to(std::back_inserter(report), "{}\n{}", file.size(), std::string_view(warnings));
  return file.error();
}

std::string describe_space(std::string_view name, const SpaceUsage& space) {
  return fmt::format("  {} space {}K, {}% used\n", name, space.committed / kib,
                     space.committed != 0 ? space.used * 100 / space.committed : 0);
}

// -XX:HeapDumpPath may name a file or a folder. The dumps after the first have numbers.
std::string next_dump_path(bool is_compressed) {
  static std::atomic<int> dumps{0};  // Pairs only with itself.
  std::string path = with_process_id(flag_value<std::string>("HeapDumpPath"));
  struct stat status {};
  if (path.empty() || (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode))) {
    path += fmt::format("{}java_pid{}.hprof{}", path.empty() || path.ends_with('/') ? "" : "/", getpid(),
                        is_compressed ? ".gz" : "");
  }
  const int number = dumps++;
  return number == 0 ? path : fmt::format("{}.{}", path, number);
}

void dump_as_flags_say(JavaThread& thread, bool follows_exhaustion) {
  DumpRequest request{.collects_first = false,
                      .gzip_level = flag_value<int32_t>("HeapDumpGzipLevel"),
                      .manner = InspectionManner::surest,
                      .follows_exhaustion = follows_exhaustion};
  {
    const BlockedScope blocked(thread);
    request.path = next_dump_path(request.gzip_level != 0);
    print_at_once(fmt::format("Dumping heap to {} ...\n", request.path));
  }
  print_blocked(thread, dump_heap(thread, request).message + "\n");
}

}  // namespace

std::string class_histogram(JavaThread& thread, bool collects_first, InspectionManner manner) {
  if (collects_first) java_collector.collect_on_request(thread, "Heap Inspection Initiated GC");
  const WorkResult result = InspectionTurn(thread).inspect(
      {"GC_HeapInspection", manner}, [](const HeapSnapshot& snapshot, std::pmr::string& report) {
        write_histogram(snapshot, report);
        return 0;
      });
  const BlockedScope blocked(thread);
  if (!result.failure.empty()) return fmt::format("Unable to count the objects: {}\n", result.failure);
  return encode_utf8(decode_modified_utf8(result.report));
}

std::string describe_heap() {
  const PoolUsages usages = java_collector.pools().measure();
  const SpaceUsage &eden = usages[pools::eden], &old = usages[pools::old];
  return fmt::format(" young generation   total {}K, used {}K\n{} old generation   total {}K, used {}K\n{}",
                     eden.committed / kib, eden.used / kib, describe_space("eden", eden), old.committed / kib,
                     old.used / kib, describe_space("old", old)) +
         fmt::format(
             " Metaspace       used {0}K, committed {0}K\n  class space    used {1}K, committed {1}K\n",
             usages[pools::metaspace].used / kib, usages[pools::class_space].used / kib);
}

DumpOutcome dump_heap(JavaThread& thread, const DumpRequest& request) {
  const int64_t started_at = monotonic_nanoseconds();
  std::optional<DumpFile> file;
  {
    const BlockedScope blocked(thread);
    file.emplace(request.path, request.overwrites, request.gzip_level);
  }
  if (file->error() != 0)
    return {false, fmt::format("Unable to create {}: {}", request.path, std::strerror(file->error()))};
  if (request.collects_first) java_collector.collect_on_request(thread, "Heap Dump Initiated GC");
  const InspectionTurn turn(thread);
  const WorkResult result = turn.inspect({"HeapDumper", request.manner, request.follows_exhaustion},
                                         [&](const HeapSnapshot& snapshot, std::pmr::string& report) {
                                           return write_dump(*file, snapshot, report);
                                         });
  const BlockedScope blocked(thread);
  result.failure.empty() ? file->close() : file->discard();
  if (file->error() != 0) {
    return {false, "Dump file is incomplete: " +
                       (result.failure.empty() ? std::strerror(file->error()) : result.failure)};
  }
  std::string_view report = result.report;
  const std::string_view size = take_until(report, '\n');
  for (const std::string_view warning : split(report, "\n")) print_warning(warning);
  return {true, fmt::format("Heap dump file created [{} bytes in {:.3f} secs]", size,
                            static_cast<double>(monotonic_nanoseconds() - started_at) / 1e9)};
}

void await_heap_dump(JavaThread& thread) { const InspectionTurn turn(thread); }

std::string dump_heap_and_report(JavaThread& thread, const DumpRequest& request) {
  return fmt::format("Dumping heap to {} ...\n{}\n", request.path, dump_heap(thread, request).message);
}

void dump_heap_after_exhaustion(JavaThread& thread, std::string_view message) {
  static constinit fermata_mutex lock{};  // The library's kind, because it is held across the dump's stop.
  static constinit bool has_dumped = false;
  if (!flag_value<bool>("HeapDumpOnOutOfMemoryError")) return;
  // A thread that went on could end the process while the dump is incomplete.
  note_possible_safepoint();
  const LockScope held(lock, thread.carrier.mutator);
  if (std::exchange(has_dumped, true)) return;
  print_blocked(thread, fmt::format("java.lang.OutOfMemoryError: {}\n", message));
  dump_as_flags_say(thread, true);
}

void dump_heap_around_full_collection(JavaThread& thread, bool has_collected) {
  if (flag_value<bool>(has_collected ? "HeapDumpAfterFullGC" : "HeapDumpBeforeFullGC"))
    dump_as_flags_say(thread, false);
}

}  // namespace fermata::vm::service
