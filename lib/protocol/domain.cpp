// Sets a domain up.
#include "protocol/domain.hpp"

#include "protocol/membership.hpp"

namespace fermata::internal {

fermata_status Domain::create(const fermata_options& chosen) {
  options = chosen;
  if (options.max_threads == 0) options.max_threads = Registry::default_max_threads;
  processors = processor_count();
  if (!visibility.create(options.visibility)) return FERMATA_OUT_OF_RESOURCES;
  const bool is_inline = visibility.strategy() == FERMATA_VISIBILITY_MEMBARRIER &&
                         !has(FERMATA_NATIVE_ROOTS) && options.on_misuse == nullptr;
  const bool created = current.create(detach_at_exit) && poll_pages.create(options.polling) &&
                       registry.create(options.max_threads, is_inline ? 0 : bit::slow_transitions) &&
                       stops.create();
  return created ? FERMATA_OK : FERMATA_OUT_OF_RESOURCES;
}

}  // namespace fermata::internal
