#include "service/heap_inspection/heap_reports.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fermata/fermata.hpp>
#include <unordered_map>

#include "collector/generational_collector.hpp"
#include "objects/loader.hpp"
#include "options/flags.hpp"
#include "safepoints/safepoints.hpp"
#include "service/heap_inspection/hprof.hpp"
#include "service/heap_inspection/reachable_objects.hpp"
#include "support/console.hpp"
#include "support/text.hpp"
#include "threads/blocked_output.hpp"

namespace fermata::vm::service {
namespace {

struct Population {
  const Class* klass = nullptr;
  size_t instances = 0, bytes = 0;
};

// Local references keep the classes.
std::vector<Population> take_census(JavaThread& thread) {
  std::vector<Population> census;
  stop_the_world(thread, "GC_HeapInspection", [&] {
    std::unordered_map<const Class*, Population> by_class;
    const auto count = [&](Object* object) {
      Population& population = by_class[object->klass()];
      ++population.instances;
      population.bytes += size_with_statics(object);
    };
    for_each_reachable_object(count);
    for (const auto& [klass, population] : by_class) {
      thread.handles.locals.add(keep_alive(klass->mirror_object));
      census.push_back({klass, population.instances, population.bytes});
    }
  });
  return census;
}

std::string describe_class(const Class& klass) {
  std::string text = klass.external_name();
  const Module& module = *klass.module;
  if (module.is_named())
    text += fmt::format(" ({}{}{})", module.name, module.version.empty() ? "" : "@", module.version);
  return encode_utf8(decode_modified_utf8(text));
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
                      .follows_exhaustion = follows_exhaustion};
  {
    const BlockedScope blocked(thread);
    request.path = next_dump_path(request.gzip_level != 0);
    print_at_once(fmt::format("Dumping heap to {} ...\n", request.path));
  }
  print_blocked(thread, dump_heap(thread, request).message + "\n");
}

}  // namespace

std::string class_histogram(JavaThread& thread, bool collects_first) {
  if (collects_first) java_collector.collect(thread, CollectionKind::full, "Heap Inspection Initiated GC");
  const LocalScope scope(thread);
  std::vector<Population> census = take_census(thread);
  const BlockedScope blocked(thread);
  std::ranges::sort(census, [](const Population& left, const Population& right) {
    return left.bytes != right.bytes ? left.bytes > right.bytes : left.klass->name < right.klass->name;
  });
  std::string text =
      " num     #instances         #bytes  class name (module)\n" + std::string(55, '-') + "\n";
  Population total;
  for (size_t rank = 0; const Population& population : census) {
    text += fmt::format("{:4}: {:13}  {:13}  {}\n", ++rank, population.instances, population.bytes,
                        describe_class(*population.klass));
    total.instances += population.instances;
    total.bytes += population.bytes;
  }
  return text + fmt::format("Total {:13}  {:13}\n", total.instances, total.bytes);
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
  if (!file->failure().empty())
    return {false, fmt::format("Unable to create {}: {}", request.path, file->failure())};
  if (request.collects_first) java_collector.collect(thread, CollectionKind::full, "Heap Dump Initiated GC");
  std::vector<std::string> warnings;
  stop_the_world(thread, "HeapDumper",
                 [&] { warnings = write_hprof(*file, request.follows_exhaustion ? &thread : nullptr); });
  const BlockedScope blocked(thread);
  for (const std::string& warning : warnings) print_warning(warning);
  file->close();
  if (!file->failure().empty()) return {false, "Dump file is incomplete: " + file->failure()};
  return {true, fmt::format("Heap dump file created [{} bytes in {:.3f} secs]", file->size(),
                            static_cast<double>(monotonic_nanoseconds() - started_at) / 1e9)};
}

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
