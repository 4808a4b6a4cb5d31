// Asks the kernel for the machine's size, and reads the limits of control groups (see cgroups(7)).
#include "support/machine.hpp"

#include <sched.h>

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

// The folders of that group and of its ancestors, as far as they are mounted.
std::vector<std::string> group_folders(std::string_view groups, std::string_view mounts,
                                       std::string_view controller) {
  constexpr size_t root_field = 3, mount_point_field = 4, least_fields = 10;
  std::vector<std::string> folders;
  const std::optional<std::string_view> group = group_path(groups, controller);
  if (!group) return folders;
  for (const std::string_view line : split(mounts, "\n")) {
    if (line.find(controller.empty() ? " - cgroup2 " : " - cgroup ") == std::string_view::npos) continue;
    const std::vector<std::string_view> fields = split(line, " ");
    if (fields.size() < least_fields || !(controller.empty() || has_word(fields.back(), controller)))
      continue;
    // A container often has its own group mounted as the top.
    std::string_view below = *group;
    if (!take_prefix(below, unescape(fields[root_field]))) below = {};
    std::string folder = unescape(fields[mount_point_field]);
    folders.push_back(folder);
    for (const std::string_view name : split(below, "/")) folders.push_back(folder.append("/").append(name));
  }
  return folders;
}

// Empty for "max" and -1, which mean no limit, and for a file that is absent.
std::optional<size_t> read_limit(const std::string& path, size_t word = 0) {
  const std::string text = read_small_file(path).value_or("");
  const std::vector<std::string_view> words = split(text, " \n");
  return word < words.size() ? parse_number<size_t>(words[word]) : std::nullopt;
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

int usable_processors() {
  cpu_set_t masks[8];  // The kernel refuses a mask that is smaller than its own.
  if (sched_getaffinity(0, sizeof masks, masks) == 0) return CPU_COUNT_S(sizeof masks, masks);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

ContainerLimits container_limits(const std::string& proc) {
  const std::string groups = read_small_file(proc + "/cgroup").value_or("");
  const std::string mounts = read_small_file(proc + "/mountinfo").value_or("");
  ContainerLimits limits;
  for (const std::string& folder : group_folders(groups, mounts, "")) {
    tighten(limits.memory, read_limit(folder + "/memory.max"));
    tighten(limits.processors, processors_for(folder + "/cpu.max", folder + "/cpu.max", 1));
  }
  for (const std::string& folder : group_folders(groups, mounts, "memory")) {
    tighten(limits.memory, read_limit(folder + "/memory.limit_in_bytes"));
  }
  for (const std::string& folder : group_folders(groups, mounts, "cpu")) {
    tighten(limits.processors,
            processors_for(folder + "/cpu.cfs_quota_us", folder + "/cpu.cfs_period_us", 0));
  }
  return limits;
}

}  // namespace fermata::vm
