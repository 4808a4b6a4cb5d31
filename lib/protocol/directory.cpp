// A fixed table, so that a reader never meets one that is being moved.
#include "protocol/directory.hpp"

#include <climits>

#include "platform/atomic.hpp"
#include "platform/system.hpp"

namespace fermata::internal {
namespace {

// Each domain takes two thread-local keys, so there can be no more than this.
constexpr size_t max_domains = PTHREAD_KEYS_MAX / 2;

// Zero-filled rather than constructed, so that a host's static initializer may already create a domain.
struct Directory {
  alignas(cache_line) uint32_t readers;
  alignas(cache_line) uint32_t count;
  uint32_t slots_used;
  Domain* domains[max_domains];
} directory;

Atomic<uint32_t&> readers() { return Atomic<uint32_t&>(directory.readers); }
// These two are relaxed: whoever has a domain's handle is already ordered after its creation.
Atomic<uint32_t&> domain_count() { return Atomic<uint32_t&>(directory.count); }
Atomic<uint32_t&> slots_used() { return Atomic<uint32_t&>(directory.slots_used); }
Atomic<Domain*&> entry(size_t slot) { return Atomic<Domain*&>(directory.domains[slot]); }

}  // namespace

bool add_to_directory(Domain& domain) {
  uint32_t slot = 0;
  while (slot < max_domains && entry(slot).load(relaxed) != nullptr) ++slot;
  if (slot == max_domains) return false;
  // Pairs with DirectoryReader::at.
  entry(slot).store(&domain, release);
  if (slot == slots_used().load(relaxed)) slots_used().store(slot + 1, relaxed);
  domain_count().fetch_add(1, relaxed);
  return true;
}

void remove_from_directory(Domain& domain) {
  for (uint32_t slot = 0; slot < slots_used().load(relaxed); ++slot)
    if (entry(slot).load(relaxed) == &domain) entry(slot).store(nullptr, seq_cst);
  domain_count().fetch_sub(1, relaxed);
  constexpr uint64_t pause_ns = 10'000;
  // Pairs with a reader's beginning: either this waits for it, or it finds the slot empty.
  while (readers().load(seq_cst) != 0) sleep_ns(pause_ns);
}

bool has_several_domains() { return domain_count().load(relaxed) > 1; }
void reset_directory_after_fork() { readers().store(0, relaxed); }

// These three pair with remove_from_directory().
DirectoryReader::DirectoryReader() : slots_(slots_used().load(relaxed)) { readers().fetch_add(1, seq_cst); }
DirectoryReader::~DirectoryReader() { readers().fetch_sub(1, release); }
Domain* DirectoryReader::at(uint32_t slot) { return entry(slot).load(seq_cst); }

}  // namespace fermata::internal
