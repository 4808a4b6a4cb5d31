// What every entry point that takes a domain does first and last.
#pragma once

#include <algorithm>

#include "protocol/domain.hpp"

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
  const DomainUse use(domain_of(handle));
  return body(domain_of(handle));
}

// Copies a struct that begins with its size, from a caller built against this or any other release.
template <typename Struct>
fermata_status read_sized(const Struct* given_or_null, Struct& out) {
  out = {};
  if (given_or_null == nullptr) return FERMATA_OK;
  // Zero stands for the size in the first release, which this still is.
  const size_t size = given_or_null->size == 0 ? sizeof out : given_or_null->size;
  constexpr size_t implausible_size = 4096;
  if (size < sizeof out || size >= implausible_size) return FERMATA_INVALID_ARGUMENT;
  const auto* bytes = reinterpret_cast<const unsigned char*>(given_or_null);
  if (std::any_of(bytes + sizeof out, bytes + size, [](unsigned char byte) { return byte != 0; }))
    return FERMATA_UNSUPPORTED;
  out = *given_or_null;
  return FERMATA_OK;
}

}  // namespace fermata::internal
