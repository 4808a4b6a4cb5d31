// What every entry point that takes a domain does first and last.
#pragma once

#include <optional>

#include "api/sized.hpp"
#include "protocol/domain.hpp"
#include "protocol/transitions.hpp"

namespace fermata::internal {

// Makes fermata_domain_destroy refuse: for a call in progress, a ticket or a VM thread.
class DomainUse {
 public:
  explicit DomainUse(Domain& domain) : domain_(domain), forks_(domain.forks) {
    domain.users.fetch_add(1, relaxed);
  }
  DomainUse(const DomainUse&) = delete;
  ~DomainUse() {
    // Pairs with the load in fermata_domain_destroy.
    if (!is_inherited()) domain_.users.fetch_sub(1, release);
  }

  // Did it begin in an ancestor of this process? A fork forgets all uses.
  bool is_inherited() const { return forks_ != domain_.forks; }

 private:
  Domain& domain_;
  uint64_t forks_;
};

// Runs `body` with the domain unless the arguments are bad, and keeps errno.
template <typename Body>
fermata_status call(const fermata_domain* handle, bool arguments_are_valid, Body body) {
  if (handle == nullptr || !arguments_are_valid) return FERMATA_INVALID_ARGUMENT;
  const ErrnoGuard guard;
  std::optional<DomainUse> use(std::in_place, domain_of(handle));
  const ScopeExit end_use([&] { use.reset(); });
  return body(domain_of(handle));
}

template <typename Body>
fermata_status call_during_stop(fermata_domain* handle, bool arguments_are_valid, Body body) {
  return call(handle, arguments_are_valid, [&](Domain& domain) {
    if (!domain.stops.is_stopped()) return FERMATA_NOT_STOPPED;
    const ContextScope context(domain.caller());
    return body(domain);
  });
}

}  // namespace fermata::internal
