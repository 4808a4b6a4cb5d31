// The layout is HotSpot's, which scripts parse. Unlike there, no allocation of the VM's is tagged: what
// malloc has given out is split only as far as other counts tell.
#include "service/commands/native_memory.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>

#include "frames/compiled_code.hpp"
#include "natives/raw_memory.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "runtime/loading/class_loading.hpp"
#include "support/plain_text.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::service {
namespace {

constexpr const char* not_enabled = "Native memory tracking is not enabled\n";

struct Category {
  std::string_view name;
  size_t reserved = 0, committed = 0;  // Of mappings.
  size_t from_malloc = 0;
  std::string_view counted{};  // Such as "thread".
  size_t count = 0;
  std::string_view mapping = "mmap";
};
using Measurement = std::vector<Category>;

// The process's readable mappings.
class MemoryMap {
 public:
  MemoryMap() {
    const std::string text = read_small_file("/proc/self/maps").value_or("");
    for (std::string_view line : split(text, "\n")) {
      const auto start = parse_number<uintptr_t>(take_until(line, '-'), 16);
      const auto end = parse_number<uintptr_t>(take_until(line, ' '), 16);
      if (start && end && line.starts_with('r'))
        by_end_[*end] = {reinterpret_cast<char*>(*start), *end - *start};
    }
  }

  // Empty if there is none.
  AddressRange around(const void* address) const {
    const auto found = by_end_.upper_bound(reinterpret_cast<uintptr_t>(address));
    return found != by_end_.end() && found->second.contains(address) ? found->second : AddressRange();
  }
  // Of a GrowingMemory.
  size_t committed_from(const void* start) const {
    const AddressRange mapping = around(start);
    return mapping.size != 0 ? mapping.end() - static_cast<const char*>(start) : 0;
  }

 private:
  std::map<uintptr_t, AddressRange> by_end_;
};

// 0 if it has been unmapped meanwhile.
size_t resident_bytes(AddressRange range) {
  std::vector<unsigned char> pages(range.size / page_size());
  if (mincore(range.start, range.size, pages.data()) != 0) return 0;
  return page_size() * std::ranges::count_if(pages, [](unsigned char state) { return (state & 1) != 0; });
}

struct ThreadStacks {
  AddressRange java;
  const char* within_native;
};

Category measure_threads(const std::vector<ThreadStacks>& threads, const MemoryMap& map) {
  Category category{.name = "Thread", .counted = "thread", .count = threads.size(), .mapping = "stack"};
  for (const ThreadStacks& stacks : threads) {
    for (const AddressRange stack : {stacks.java, map.around(stacks.within_native)}) {
      category.reserved += stack.size;
      category.committed += resident_bytes(stack);
    }
  }
  return category;
}

// The atomics are statistics, with no partners.
Measurement measure(JavaThread& thread) {
  const size_t heap = java_heap->statistics().committed(), tables = java_heap->table_bytes();
  std::vector<ThreadStacks> threads;
  for_each_running_thread([&](const JavaThread& each) {
    // A thread that is starting may not have set its limit yet, which publishes nothing.
    threads.push_back({{reinterpret_cast<char*>(each.stack.base), each.stack.bytes},
                       __atomic_load_n(&each.carrier.native_stack_limit, __ATOMIC_RELAXED)});
  });
  const BlockedScope blocked(thread);
  const MemoryMap map;
  const struct mallinfo2 allocator = mallinfo2();
  size_t unexplained = allocator.uordblks + allocator.hblkhd;
  const auto explain = [&](size_t bytes) {
    unexplained -= std::min(unexplained, bytes);
    return bytes;
  };
  // A program may have Unsafe free what C code has allocated.
  const auto at_least_zero = [](int64_t number) { return static_cast<size_t>(std::max<int64_t>(number, 0)); };
  const size_t class_records = map.committed_from(class_space_base);
  return {
      {"Java Heap", options.max_heap_size, heap},
      {"Class", std::max(options.max_class_space_size, class_records), class_records,
       explain(metaspace_bytes), "classes", at_least_zero(class_counts.loaded - class_counts.unloaded)},
      measure_threads(threads, map),
      {"Code", code_space.size, std::min(code_space.size, map.committed_from(code_space.start))},
      {"GC", tables, tables},
      {"Other", 0, 0, explain(at_least_zero(unsafe_blocks.bytes)), "blocks",
       at_least_zero(unsafe_blocks.count)},
      {"Internal", 0, 0, unexplained},  // After all that explains some of it.
  };
}

class Formatter {
 public:
  explicit Formatter(size_t unit) : unit_(unit) {}

  // A measurement differs from itself in nothing.
  std::string format(const Measurement& now, const Measurement& before) const {
    std::string text =
        fmt::format("\nNative Memory Tracking:\n\nTotal: {}\n\n", whole(sum(now), sum(before)));
    for (size_t index = 0; index < now.size(); ++index) text += describe(now[index], before[index]);
    return text;
  }

 private:
  static Category sum(const Measurement& measurement) {
    Category total;
    for (const Category& category : measurement) {
      total.reserved += category.reserved;
      total.committed += category.committed;
      total.from_malloc += category.from_malloc;
    }
    return total;
  }

  static std::string with_change(size_t now, size_t before, std::string_view suffix) {
    const auto change = static_cast<int64_t>(now - before);
    return fmt::format("{}{}{}", now, suffix, change != 0 ? fmt::format(" {:+}{}", change, suffix) : "");
  }

  std::string amount(size_t now, size_t before) const {
    return with_change((now + unit_ / 2) / unit_, (before + unit_ / 2) / unit_,
                       unit_ == gib   ? "GB"
                       : unit_ == mib ? "MB"
                       : unit_ == kib ? "KB"
                                      : "");
  }

  std::string whole(const Category& now, const Category& before) const {
    return fmt::format("reserved={}, committed={}",
                       amount(now.reserved + now.from_malloc, before.reserved + before.from_malloc),
                       amount(now.committed + now.from_malloc, before.committed + before.from_malloc));
  }

  std::string describe(const Category& now, const Category& before) const {
    std::string text = fmt::format("-{:>26} ({})\n", now.name, whole(now, before));
    const auto add = [&](const std::string& part) { text += fmt::format("{:28}({})\n", "", part); };
    if (!now.counted.empty())
      add(fmt::format("{} #{}", now.counted, with_change(now.count, before.count, "")));
    if (now.from_malloc + before.from_malloc != 0)
      add("malloc=" + amount(now.from_malloc, before.from_malloc));
    if (now.reserved != 0) {
      add(fmt::format("{}: reserved={}, committed={}", now.mapping, amount(now.reserved, before.reserved),
                      amount(now.committed, before.committed)));
    }
    return text + " \n";
  }

  size_t unit_;
};

std::string summarize(JavaThread& thread, size_t unit) {
  const Measurement now = measure(thread);
  return Formatter(unit).format(now, now);
}

}  // namespace

std::string summarize_native_memory(JavaThread& thread) {
  return options.tracks_native_memory ? summarize(thread, kib) : not_enabled;
}

std::string print_native_memory(JavaThread& thread, const CommandLine& line) {
  // Its accesses pair with each other.
  static auto& baseline = immortal<std::atomic<std::shared_ptr<const Measurement>>>();
  const size_t unit = line.unit("scale", kib);
  if (std::ranges::count_if(std::array{"summary", "detail", "baseline", "summary.diff", "detail.diff"},
                            [&](const char* name) { return line.is_on(name); }) > 1)
    throw CommandError{"Give only one of summary, detail, baseline, summary.diff and detail.diff."};
  if (!options.tracks_native_memory) return not_enabled;
  if (line.is_on("baseline")) {
    baseline = std::make_shared<const Measurement>(measure(thread));
    return "Baseline taken\n";
  }
  const char* const details =
      line.is_on("detail") || line.is_on("detail.diff") ? "Fermata records no call sites.\n" : "";
  if (!line.is_on("summary.diff") && !line.is_on("detail.diff")) return summarize(thread, unit) + details;
  const std::shared_ptr<const Measurement> before = baseline;
  if (before == nullptr) return "No baseline for comparison\n";
  return Formatter(unit).format(measure(thread), *before) + details;
}

}  // namespace fermata::vm::service
