#include "service/recorder/kill_mark.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tuple>

#include "platform/internal_thread.hpp"
#include "platform/system.hpp"

namespace fermata::vm::recorder {
namespace {

// The file's first page, or else memory that nobody reads. Only the kernel touches it, so it raises no
// SIGBUS.
char* page = nullptr;

// The C library uses the word only to learn that a thread has ended, and this one never ends before the
// process.
void* await_death(void* word) {
  pthread_setname_np(pthread_self(), "JFR Kill Mark");
  syscall(SYS_set_tid_address, word);
  for (;;) pause();
}

void map_page(int sharing, int file) {
  std::ignore = mmap(page, page_size(), PROT_READ | PROT_WRITE, sharing | MAP_FIXED, file, 0);
}

}  // namespace

void clear_word_at_death(int file, size_t offset) {
  if (page == nullptr) {
    page = reserve_memory(page_size());
    if (page == nullptr) return;
    // The kernel leaves the word of a process's last thread alone, and only one of two can be the last.
    constexpr size_t stack_size = 256 * kib;
    for (int count = 0; count < 2; ++count)
      std::ignore = start_detached_thread(stack_size, await_death, page + offset);
  }
  map_page(MAP_SHARED, file);
}

void keep_word_at_death() {
  if (page != nullptr) map_page(MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

}  // namespace fermata::vm::recorder
