// The formats are those of cgroups(7), and of the kernel's cgroup-v2.rst and sched-bwc.rst.
#include "platform/processors.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

#include "platform/system.hpp"

namespace fermata::internal {
namespace {

struct Group {
  const char* root;
  const char* mount;
  std::string_view path;

  // Leaves the text terminated, and empty if there is no such file.
  const char* read_file(const char* name, std::span<char> text) const {
    char file[PATH_MAX];
    std::snprintf(file, sizeof file, "%s%s%.*s/%s", root, mount, static_cast<int>(path.size()), path.data(),
                  name);
    const int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? 0 : read(descriptor, text.data(), text.size() - 1);
    if (descriptor >= 0) close(descriptor);
    text[std::max<ssize_t>(length, 0)] = '\0';
    return text.data();
  }
};

// Without a limit, version 2 has "max" for its quota, and version 1 has -1.
uint32_t quota_of(const Group& group, bool is_version_2) {
  char text[64];
  char* rest = nullptr;
  const long quota =
      std::strtol(group.read_file(is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", text), &rest, 10);
  if (quota <= 0) return Processors::no_quota;
  const long period =
      std::strtol(is_version_2 ? rest : group.read_file("cpu.cfs_period_us", text), nullptr, 10);
  return period <= 0 ? Processors::no_quota : std::min<long>((quota - 1) / period + 1, Processors::no_quota);
}

// A container often has its own group mounted as the root, where this walk ends.
uint32_t least_quota_from(Group group, bool is_version_2) {
  uint32_t least = Processors::no_quota;
  if (group.path == "/") group.path = "";
  for (;; group.path = group.path.substr(0, group.path.rfind('/'))) {
    least = std::min(least, quota_of(group, is_version_2));
    if (!group.path.starts_with('/')) return least;
  }
}

std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace

uint32_t Processors::read_quota(const char* root) {
  char text[4096];
  uint32_t least = no_quota;
  for (std::string_view lines = Group{root, "/proc/self", ""}.read_file("cgroup", text); !lines.empty();) {
    std::string_view line = take_field(lines, '\n');
    take_field(line, ':');
    std::string_view controllers = take_field(line, ':');
    if (controllers.empty()) least = std::min(least, least_quota_from({root, "/sys/fs/cgroup", line}, true));
    while (!controllers.empty()) {
      if (take_field(controllers, ',') == "cpu")
        least = std::min(least, least_quota_from({root, "/sys/fs/cgroup/cpu", line}, false));
    }
  }
  return least;
}

Processors Processors::of_process() {
  const ErrnoGuard guard;
  cpu_set_t allowed;
  // The call fails only on a machine with more processors than the set holds.
  const int count =
      sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  return {static_cast<uint32_t>(count), read_quota("")};
}

}  // namespace fermata::internal
