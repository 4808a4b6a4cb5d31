// The operating system of the model, in place of lib/platform/system.cpp and the process's roster.
// Its futex orders no memory, which is less than Linux gives.
#include "platform/system.hpp"

#include <array>
#include <cstdlib>

#include "checker.hpp"
#include "platform/priority.hpp"
#include "platform/processors.hpp"
#include "platform/signals.hpp"
#include "process/roster.hpp"
#include "protocol/directory.hpp"

namespace {

struct System {
  uint64_t clock_ns = 1;
  pthread_key_t keys_used = 0;
  std::array<std::array<const void*, 4>, fermata::model::thread_count> locals{};
  std::array<bool, fermata::model::thread_count> has_stale_code{};
} simulated;

}  // namespace

void fermata::model::reset_system() { simulated = {}; }
void fermata::model::patch_code() { simulated.has_stale_code.fill(true); }
bool fermata::model::has_stale_code() { return simulated.has_stale_code[current_thread()]; }

// The simulated threads share one real thread's list, and the checker switches between them with longjmp.
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*) noexcept {}
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer*, int) {}

namespace fermata::internal {

uint64_t now_ns() { return simulated.clock_ns; }
void sleep_ns(uint64_t) { model::yield(); }
bool Spinner::spin() { return budget_ns_ != 0 && model::choose(3) != 0; }

bool futex_wait(const uint32_t* word, uint32_t expected, Deadline deadline) {
  if (model::sleep_on(word, expected, deadline != never)) return true;
  simulated.clock_ns = std::max(simulated.clock_ns, deadline);
  return false;
}

void futex_wake(const uint32_t* word, int count) { model::wake(word, count); }

bool register_membarrier() { return true; }

bool membarrier() {
  if (!model::is_weakened("membarrier")) model::fence_every_thread();
  return true;
}

// Two leave the gate crowded, and eight do not.
Processors Processors::of_process() { return {model::choose(2) == 0 ? 2U : 8U, no_quota}; }
std::optional<Priority> Priority::of(pid_t) { return std::nullopt; }
bool Priority::give_to(pid_t) const { return false; }
void instruction_fence() { simulated.has_stale_code[model::current_thread()] = false; }

void* map_pages(size_t bytes) { return std::calloc(1, bytes); }
void* map_signed_pages(size_t count) { return map_pages(count * page_size()); }
void unmap_pages(void* pages, size_t) { std::free(pages); }
void protect_page(void*, Access) {}
size_t page_size() { return cache_line; }

ThreadLocal::~ThreadLocal() { --simulated.keys_used; }

bool ThreadLocal::create(void (*)(void*)) {
  key_ = simulated.keys_used++;
  return true;
}

void* ThreadLocal::get() const {
  return const_cast<void*>(simulated.locals[model::current_thread()].at(key_));
}

bool ThreadLocal::set(const void* value) const {
  simulated.locals[model::current_thread()].at(key_) = value;
  return true;
}

OsThread OsThread::current() { return {}; }
uint64_t OsThread::cpu_time_ns() const { return 0; }
void OsThread::send_signal(int) const {}
bool OsThread::find_stack(Stack&) const { return false; }
void SignalTimer::start(int, uint64_t) {}
void SignalTimer::destroy() {}
bool is_usable_for_preemption(int) { return false; }

fermata_status enroll(Domain& domain) {
  return add_to_directory(domain) ? FERMATA_OK : FERMATA_OUT_OF_RESOURCES;
}
bool is_enrolled(const fermata_domain*) { return true; }
void withdraw(Domain& domain) { remove_from_directory(domain); }

}  // namespace fermata::internal
