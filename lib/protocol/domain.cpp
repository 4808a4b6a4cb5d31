// Sets a domain up, at first and again after a fork.
#include "protocol/domain.hpp"

#include "protocol/membership.hpp"

namespace fermata::internal {

fermata_status Domain::create(const fermata_options& chosen) {
  options = chosen;
  if (options.max_threads == 0) options.max_threads = Registry::default_max_threads;
  if (!visibility.create(options.visibility)) return FERMATA_OUT_OF_RESOURCES;
  const bool is_inline = visibility.strategy() == FERMATA_VISIBILITY_MEMBARRIER &&
                         !has(FERMATA_NATIVE_ROOTS) && options.on_misuse == nullptr;
  const bool created = current.create(detach_at_exit) && poll_pages.create(options.polling) &&
                       registry.create(options.max_threads, is_inline ? 0 : bit::slow_transitions) &&
                       stops.create();
  return created ? FERMATA_OK : FERMATA_OUT_OF_RESOURCES;
}

void Domain::reset_after_fork() {
  ++forks;
  users.store(0, relaxed);
  Thread* survivor = caller();
  for (uint32_t slot = 0; slot < registry.size(); ++slot) {
    Thread& thread = registry[slot];
    thread.lock.reset();
    thread.handshakes = {};
    thread.handshake_count = 0;
    thread.suspend_count = 0;
    thread.bits().fetch_clear(bit::counted | bit::handshake | bit::claimed | bit::resuming | bit::suspended,
                              relaxed);
  }
  if (survivor != nullptr) survivor->os = OsThread::current();
  fibers.reset_after_fork(survivor);
  rivalry.seniority.store(0, relaxed);
  registry.keep_only(survivor,
                     survivor != nullptr && survivor->id.load(relaxed) != 0 ? Role::member : Role::guest);
  visibility.reset_after_fork();
  poll_pages.set_global_armed(false);
  stops.reset_after_fork(survivor);
}

}  // namespace fermata::internal
