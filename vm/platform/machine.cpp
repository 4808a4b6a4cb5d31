// Asks the kernel for the machine's size, and reads the limits of control groups (see cgroups(7)).
#include "platform/machine.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>

#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

bool has_word(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = split(list, ",");
  return std::ranges::find(words, word) != words.end();
}

// mountinfo writes a space and its kin as a backslash and three octal digits.
std::string unescape(std::string_view path) {
  std::string plain(take_until(path, '\\'));
  while (path.size() >= 3) {
    plain += static_cast<char>(parse_number<int>(path.substr(0, 3), 8).value_or('?'));
    path.remove_prefix(3);
    plain += take_until(path, '\\');
  }
  return plain;
}

// The process's group in the v1 hierarchy of `controller`, or with an empty one, in the v2 hierarchy.
std::optional<std::string_view> group_path(std::string_view groups, std::string_view controller) {
  for (std::string_view line : split(groups, "\n")) {
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (controller.empty() ? controllers.empty() : has_word(controllers, controller)) return line;
  }
  return std::nullopt;
}

// The way down from the group `top` to `group`, if there is one.
std::optional<std::vector<std::string_view>> names_below(std::string_view top, std::string_view group) {
  const std::vector<std::string_view> above = split(top, "/"), names = split(group, "/");
  const auto [rest_above, below] = std::ranges::mismatch(above, names);
  if (rest_above != above.end() || (below != names.end() && *below == "..")) return std::nullopt;
  return std::vector(below, names.end());
}

// The folders of that group and of its ancestors, as far as they are mounted.
std::vector<std::string> group_folders(std::string_view groups, std::string_view mounts,
                                       std::string_view controller) {
  constexpr size_t root_field = 3, mount_point_field = 4, least_fields = 10;
  std::vector<std::string> folders, unrelated;
  const std::optional<std::string_view> group = group_path(groups, controller);
  if (!group) return folders;
  for (const std::string_view line : split(mounts, "\n")) {
    if (line.find(controller.empty() ? " - cgroup2 " : " - cgroup ") == std::string_view::npos) continue;
    const std::vector<std::string_view> fields = split(line, " ");
    if (fields.size() < least_fields || !(controller.empty() || has_word(fields.back(), controller)))
      continue;
    std::string folder = unescape(fields[mount_point_field]);
    const std::optional<std::vector<std::string_view>> names =
        names_below(unescape(fields[root_field]), *group);
    if (!names) {
      if (unrelated.empty()) unrelated.push_back(folder);
      continue;
    }
    folders.push_back(folder);
    for (const std::string_view name : *names) folders.push_back(folder.append("/").append(name));
  }
  // A container may have its own group mounted under a name that its processes do not know it by.
  if (folders.empty()) return unrelated;
  return folders;
}

// Empty for "max" and -1, which mean no limit, and for a file that is absent.
std::optional<size_t> read_limit(const std::string& path, size_t word = 0) {
  const std::string text = read_small_file(path).value_or("");
  const std::vector<std::string_view> words = split(text, " \n");
  return word < words.size() ? parse_number<size_t>(words[word]) : std::nullopt;
}

// The number after the word that begins a line.
std::optional<size_t> statistic_in(std::string_view text, std::string_view name) {
  for (std::string_view line : split(text, "\n")) {
    if (take_until(line, ' ') != name) continue;
    const std::vector<std::string_view> words = split(line, " ");
    return words.empty() ? std::nullopt : parse_number<size_t>(words.front());
  }
  return std::nullopt;
}

std::string memory_statistics(const std::string& folder) {
  return read_small_file(folder + "/memory.stat").value_or("");
}

// In v1, this covers the ancestors that a container does not see.
std::optional<size_t> inherited_memory_limit(const std::string& folder) {
  return statistic_in(memory_statistics(folder), "hierarchical_memory_limit");
}

// A group's usage includes its cache of files, which the kernel drops before it kills.
size_t room_in_group(size_t limit, size_t usage, std::string_view statistics, const std::string& prefix) {
  const size_t cache = statistic_in(statistics, prefix + "active_file").value_or(0) +
                       statistic_in(statistics, prefix + "inactive_file").value_or(0);
  return limit - std::min(limit, usage - std::min(usage, cache));
}

void tighten(size_t& limit, std::optional<size_t> other) {
  if (other && *other != 0) limit = std::min(limit, *other);
}

std::optional<size_t> processors_for(const std::string& quota_path, const std::string& period_path,
                                     size_t period_word) {
  const std::optional<size_t> quota = read_limit(quota_path);
  const size_t period = quota ? read_limit(period_path, period_word).value_or(0) : 0;
  return period != 0 ? std::optional((*quota + period - 1) / period) : std::nullopt;
}

}  // namespace

size_t physical_memory() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

size_t available_physical_memory() {
  const std::optional<size_t> kilobytes =
      statistic_in(read_small_file("/proc/meminfo").value_or(""), "MemAvailable:");
  return kilobytes ? *kilobytes << 10 : SIZE_MAX;
}

int usable_processors() {
  cpu_set_t masks[8];  // The kernel refuses a mask that is smaller than its own.
  if (sched_getaffinity(0, sizeof masks, masks) == 0) return CPU_COUNT_S(sizeof masks, masks);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

ControlGroups::ControlGroups(const std::string& proc) {
  const std::string groups = read_small_file(proc + "/cgroup").value_or("");
  const std::string mounts = read_small_file(proc + "/mountinfo").value_or("");
  v2_folders_ = group_folders(groups, mounts, "");
  v1_memory_folders_ = group_folders(groups, mounts, "memory");
  v1_cpu_folders_ = group_folders(groups, mounts, "cpu");
}

size_t ControlGroups::memory_limit() const {
  size_t limit = SIZE_MAX;
  for (const std::string& folder : v2_folders_) tighten(limit, read_limit(folder + "/memory.max"));
  for (const std::string& folder : v1_memory_folders_)
    tighten(limit, read_limit(folder + "/memory.limit_in_bytes"));
  if (!v1_memory_folders_.empty()) tighten(limit, inherited_memory_limit(v1_memory_folders_.back()));
  return limit;
}

size_t ControlGroups::available_memory() const {
  size_t room = SIZE_MAX;
  for (const std::string& folder : v2_folders_) {
    const std::optional<size_t> limit = read_limit(folder + "/memory.max");
    const std::optional<size_t> usage = limit ? read_limit(folder + "/memory.current") : std::nullopt;
    if (usage) room = std::min(room, room_in_group(*limit, *usage, memory_statistics(folder), ""));
  }
  for (const std::string& folder : v1_memory_folders_) {
    const std::string statistics = memory_statistics(folder);
    const std::optional<size_t> limit = statistic_in(statistics, "hierarchical_memory_limit");
    const std::optional<size_t> usage = read_limit(folder + "/memory.usage_in_bytes");
    if (limit && usage) room = std::min(room, room_in_group(*limit, *usage, statistics, "total_"));
  }
  return room;
}

size_t ControlGroups::processor_limit() const {
  size_t limit = SIZE_MAX;
  for (const std::string& folder : v2_folders_)
    tighten(limit, processors_for(folder + "/cpu.max", folder + "/cpu.max", 1));
  for (const std::string& folder : v1_cpu_folders_)
    tighten(limit, processors_for(folder + "/cpu.cfs_quota_us", folder + "/cpu.cfs_period_us", 0));
  return limit;
}

}  // namespace fermata::vm
