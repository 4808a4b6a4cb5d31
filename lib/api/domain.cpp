// The entry points of fermata/domain.h and fermata/statistics.h.
#include <memory>
#include <new>

#include "api/call.hpp"
#include "platform/machine.hpp"
#include "platform/signals.hpp"
#include "process/roster.hpp"

using namespace fermata::internal;

namespace {

fermata_status validate(const fermata_options& options) {
  constexpr uint32_t known_flags = FERMATA_NATIVE_ROOTS | FERMATA_STATISTICS | FERMATA_WATCH_LATE_THREADS |
                                   FERMATA_KEEP_EXITED_THREADS | FERMATA_PRECISE_ROOTS;
  constexpr uint32_t last_visibility =
      is_x86_64 ? FERMATA_VISIBILITY_SERIALIZE_PAGE : FERMATA_VISIBILITY_FENCE;
  constexpr uint32_t last_polling = is_x86_64 ? FERMATA_POLLING_GLOBAL_PAGE : FERMATA_POLLING_WORD;
  if (options.visibility > last_visibility || options.polling > last_polling ||
      (options.flags & ~known_flags) != 0 || options.reserved != 0)
    return FERMATA_UNSUPPORTED;
  if (options.preemption_signal != 0 && !is_usable_for_preemption(options.preemption_signal))
    return FERMATA_UNSUPPORTED;
  return options.max_threads > Registry::highest_max_threads ? FERMATA_INVALID_ARGUMENT : FERMATA_OK;
}

}  // namespace

fermata_status fermata_domain_create(const fermata_options* or_null, fermata_domain** out) {
  if (out == nullptr) return FERMATA_INVALID_ARGUMENT;
  *out = nullptr;
  const ErrnoGuard guard;
  fermata_options options;
  fermata_status status = read_sized(or_null, options);
  if (status == FERMATA_OK) status = validate(options);
  if (status != FERMATA_OK) return status;
  std::unique_ptr<Domain> domain(new (std::nothrow) Domain);
  status = domain == nullptr ? FERMATA_OUT_OF_RESOURCES : domain->create(options);
  if (status == FERMATA_OK) status = enroll(*domain);
  if (status == FERMATA_OK) *out = domain.release();
  return status;
}

fermata_status fermata_domain_destroy(fermata_domain* handle) {
  if (!is_enrolled(handle)) return FERMATA_INVALID_ARGUMENT;
  const ErrnoGuard guard;
  Domain& domain = domain_of(handle);
  // Pairs with the end of a DomainUse.
  if (domain.users.load(acquire) != 0 || domain.stops.is_busy() || !domain.registry.is_empty() ||
      domain.fibers.exist())
    return FERMATA_DOMAIN_IN_USE;
  withdraw(domain);
  delete &domain;
  return FERMATA_OK;
}

fermata_status fermata_domain_shutdown(fermata_domain* handle) {
  return call(handle, true, [](Domain& domain) { return domain.stops.shut_down(); });
}

uint32_t fermata_domain_visibility(const fermata_domain* handle) {
  return domain_of(handle).visibility.strategy();
}

fermata_status fermata_visit_statistics(fermata_domain* handle,
                                        void (*visit)(const fermata_statistics*, void*), void* arg) {
  return call(handle, visit != nullptr, [&](Domain& domain) {
    if (!domain.has(FERMATA_STATISTICS)) return FERMATA_UNSUPPORTED;
    domain.stops.statistics().visit(visit, arg);
    return FERMATA_OK;
  });
}
