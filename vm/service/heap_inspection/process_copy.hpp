// A child process that has the VM's memory as it was at one moment, and reads it while the VM goes on. The
// kernel copies a page only when one of the two changes it.
//
// The program must not notice it, so it is not made by fork(3):
// - No library's pthread_atfork handler runs. One might wait for a thread that is stopped.
// - Its end sends no SIGCHLD, and wait(2) passes it over.
// - It shares the VM's table of descriptors, so a socket that the program closes is closed.
// - It blocks every signal, and the kernel kills it if the thread that made it ends.
//
// In return its work has strict rules. Any lock may have been held by a thread that the copy lacks, malloc's
// too. So the work takes no lock, throws nothing, and gets memory only through std::pmr's containers.
#pragma once

#include <sys/types.h>

#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "heap/spaces/pages.hpp"

namespace fermata::vm::service {

struct WorkResult {
  std::string failure;  // Empty if all went well.
  std::string report;
};

class ProcessCopy {
 public:
  // Fills in its report, and returns 0 or an errno.
  using Work = FunctionRef<int(std::pmr::string& report)>;

  ProcessCopy() = default;
  ~ProcessCopy();  // Kills the process, if it still runs.
  ProcessCopy(const ProcessCopy&) = delete;
  ProcessCopy& operator=(const ProcessCopy&) = delete;

  // Returns 0 or an errno. The time that it takes grows with the pages in use, apart from those `left_out`,
  // which the work must not touch. `name` is what ps shows.
  int start(const char* name, std::vector<AddressRange> left_out, Work work);
  // On the same thread. Empty if the work has not ended after so long.
  std::optional<WorkResult> await(int64_t nanoseconds);

 private:
  WorkResult result_for(int status) const;

  pid_t process_ = 0;
  int report_file_ = -1;
};

}  // namespace fermata::vm::service
