#include "service/heap_inspection/heap_reports.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "objects/loader.hpp"
#include "runtime/collection.hpp"
#include "runtime/safepoints.hpp"
#include "service/heap_inspection/hprof.hpp"
#include "service/heap_inspection/reachable_objects.hpp"
#include "support/console.hpp"
#include "support/flags.hpp"
#include "support/text.hpp"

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
      thread.local_references.add(keep_alive(klass->mirror_object));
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

// -XX:HeapDumpPath may name a file or a folder.
std::string exhaustion_dump_path() {
  std::string path = with_process_id(std::get<std::string>(find_flag("HeapDumpPath")->value));
  struct stat status {};
  if (!path.empty() && (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))) return path;
  return fmt::format("{}{}java_pid{}.hprof", path, path.empty() || path.ends_with('/') ? "" : "/", getpid());
}

void print(JavaThread& thread, const std::string& text) {
  const BlockedScope blocked(thread);
  print_at_once(text);
}

}  // namespace

std::string class_histogram(JavaThread& thread, bool collects_first) {
  if (collects_first)
    collect_garbage(thread, CollectionKind::full, "Heap Inspection Initiated GC", heap_statistics());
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
  const HeapStatistics heap = heap_statistics();
  return fmt::format(" young generation   total {}K, used {}K\n{}{} old generation   total {}K, used {}K\n{}",
                     (heap.eden.committed + heap.survivor.committed) / kib,
                     (heap.eden.used + heap.survivor.used) / kib, describe_space("eden", heap.eden),
                     describe_space("survivor", heap.survivor), heap.old.committed / kib, heap.old.used / kib,
                     describe_space("old", heap.old));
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
  if (request.collects_first)
    collect_garbage(thread, CollectionKind::full, "Heap Dump Initiated GC", heap_statistics());
  stop_the_world(thread, "HeapDumper", [&] { write_hprof(*file); });
  const BlockedScope blocked(thread);
  file->close();
  if (!file->failure().empty()) return {false, "Dump file is incomplete: " + file->failure()};
  return {true, fmt::format("Heap dump file created [{} bytes in {:.3f} secs]", file->size(),
                            static_cast<double>(monotonic_nanoseconds() - started_at) / 1e9)};
}

std::string dump_heap_and_report(JavaThread& thread, const DumpRequest& request) {
  return fmt::format("Dumping heap to {} ...\n{}\n", request.path, dump_heap(thread, request).message);
}

void dump_heap_after_exhaustion(JavaThread& thread, std::string_view message) {
  static std::atomic<bool> has_dumped{false};  // Pairs with itself in other threads that run out.
  if (!std::get<bool>(find_flag("HeapDumpOnOutOfMemoryError")->value) || has_dumped.exchange(true)) return;
  const std::string path = exhaustion_dump_path();
  print(thread, fmt::format("java.lang.OutOfMemoryError: {}\nDumping heap to {} ...\n", message, path));
  print(thread, dump_heap(thread, {.path = path, .collects_first = false}).message + "\n");
}

}  // namespace fermata::vm::service
