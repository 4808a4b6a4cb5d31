#include "service/heap_inspection/process_copy.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace fermata::vm::service {
namespace {

// Memory straight from the kernel, for the copy alone.
class KernelMemory final : public std::pmr::memory_resource {
  void* do_allocate(size_t size, size_t alignment) override {
    char* const start = reserve_memory(size + slack_for(alignment));
    if (start == nullptr) _exit(ENOMEM);
    const auto address = reinterpret_cast<uintptr_t>(start);
    return start + (align_up(address, alignment) - address);
  }
  // The slack is never touched, so it is not worth giving back.
  void do_deallocate(void* start, size_t size, size_t /*alignment*/) override {
    unreserve_memory(static_cast<char*>(start), size);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  static size_t slack_for(size_t alignment) { return alignment > page_size() ? alignment : 0; }
};

// Should the kernel have to kill something for memory after all.
void volunteer_to_be_killed() {
  const int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  [[maybe_unused]] const bool has_volunteered = write_fully(file, "1000");
  close(file);
}

[[noreturn]] void run_copy(const char* name, pid_t parent, int report_file, ProcessCopy::Work work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(ESRCH);  // It has died before that.
  prctl(PR_SET_NAME, name);
  volunteer_to_be_killed();
  prctl(PR_SET_DUMPABLE, 0);  // A core file of the copy would be as large as the heap.
  KernelMemory kernel;
  std::pmr::unsynchronized_pool_resource pool({.largest_required_pool_block = 64 * kib}, &kernel);
  std::pmr::set_default_resource(&pool);
  std::pmr::string report;
  const int error = work(report);
  _exit(error != 0 || write_fully(report_file, report) ? error : errno);
}

// Each range splits a mapping, and takes two system calls.
void keep_largest(std::vector<AddressRange>& ranges) {
  constexpr size_t most = 64;
  std::ranges::sort(ranges, std::greater(), &AddressRange::size);
  ranges.resize(std::min(ranges.size(), most));
}

}  // namespace

int ProcessCopy::start(const char* name, std::vector<AddressRange> left_out, Work work) {
  FERMATA_VM_ASSERT(process_ == 0 && report_file_ < 0);
  report_file_ = memfd_create(name, MFD_CLOEXEC);
  if (report_file_ < 0) return errno;
  keep_largest(left_out);
  for (const AddressRange range : left_out) madvise(range.start, range.size, MADV_DONTFORK);
  sigset_t all, earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  const pid_t parent = getpid();
  // Without a new stack, the child goes on from here. The flags name no signal for its end.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, CLONE_FILES, nullptr, nullptr, nullptr, nullptr));
  if (child == 0) run_copy(name, parent, report_file_, work);
  const int error = child < 0 ? errno : 0;
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  for (const AddressRange range : left_out) madvise(range.start, range.size, MADV_DOFORK);
  process_ = std::max(child, 0);
  return error;
}

WorkResult ProcessCopy::result_for(int status) const {
  if (WIFSIGNALED(status))
    return {fmt::format("The process that read the heap ended with signal {}", WTERMSIG(status))};
  if (WEXITSTATUS(status) != 0) return {std::strerror(WEXITSTATUS(status))};
  std::string report(std::max<off_t>(lseek(report_file_, 0, SEEK_END), 0), '\0');
  if (pread(report_file_, report.data(), report.size(), 0) < 0) return {std::strerror(errno)};
  return {{}, std::move(report)};
}

std::optional<WorkResult> ProcessCopy::await(int64_t nanoseconds) {
  FERMATA_VM_ASSERT(process_ != 0);
  std::this_thread::sleep_for(std::chrono::nanoseconds(nanoseconds));
  int status = 0;
  const pid_t ended = waitpid(process_, &status, WNOHANG | __WALL);
  if (ended == 0) return std::nullopt;
  process_ = 0;
  // A host that asks for such children too has taken the status.
  return ended < 0 ? WorkResult{std::strerror(errno)} : result_for(status);
}

ProcessCopy::~ProcessCopy() {
  if (process_ != 0) {
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, __WALL) < 0 && errno == EINTR) {
    }
  }
  if (report_file_ >= 0) close(report_file_);
}

}  // namespace fermata::vm::service
