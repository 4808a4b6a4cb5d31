// The parts of a domain, which the other files of the protocol operate on.
#pragma once

#include "protocol/fibers.hpp"
#include "protocol/gate.hpp"
#include "protocol/poll_pages.hpp"
#include "protocol/stop.hpp"
#include "protocol/visibility.hpp"

struct fermata_domain {};

namespace fermata::internal {

struct Domain : fermata_domain {
  Domain() : gate(processors), stops(*this), fibers(*this) {}
  // The options have been validated.
  fermata_status create(const fermata_options& chosen);
  // In the child, where the calling thread is the only one left and may have interrupted any other.
  void reset_after_fork();

  // The calling thread's record, or null.
  Thread* caller() const { return static_cast<Thread*>(current.get()); }
  bool has(uint32_t flag) const { return (options.flags & flag) != 0; }

  // Reports a misuse by a function that has no status to return.
  void report_misuse(Thread& thread, fermata_status status, const char* call) const {
    const ErrnoGuard guard;
    if (options.on_misuse != nullptr) options.on_misuse(&thread, status, call, options.handler_arg);
  }

  fermata_options options{};
  const Processors processors = Processors::of_process();
  uint64_t forks = 0;  // How many lie between the domain's creation and this process.
  ThreadLocal current;
  PollPages poll_pages;
  Visibility visibility;
  Registry registry;
  Gate gate;
  Stops stops;
  alignas(cache_line) Fibers fibers;
  Rivalry rivalry;
  alignas(cache_line) Atomic<uint64_t> users;  // The live instances of DomainUse.
};

inline Domain& domain_of(const fermata_domain* handle) {
  return *static_cast<Domain*>(const_cast<fermata_domain*>(handle));
}

}  // namespace fermata::internal
