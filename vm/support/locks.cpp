#include "support/locks.hpp"

#include <fmt/core.h>

#include <bit>

namespace fermata::vm {
namespace {

constexpr std::string_view rank_names[] = {
#define X(name) #name,
    FERMATA_LOCK_RANKS(X)
#undef X
};

// One bit for each rank.
[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t held = 0;
static_assert(std::size(rank_names) <= std::numeric_limits<decltype(held)>::digits);

uint64_t bit_of(LockRank rank) { return uint64_t{1} << static_cast<unsigned>(rank); }
std::string_view name_of_last(uint64_t ranks) { return rank_names[std::bit_width(ranks) - 1]; }
void edge(uint64_t from, std::string_view to) {                                                 // TEMP
  static thread_local uint64_t seen[65];                                                        // TEMP
  uint64_t& s = seen[to == "SAFEPOINT" ? 64 : std::ranges::find(rank_names, to) - rank_names];  // TEMP
  for (uint64_t fresh = from & ~s; fresh; fresh &= fresh - 1)
    if (FILE* f = fopen("/tmp/w/edges", "a")) {
      fmt::print(f, "{} {}\n", rank_names[std::countr_zero(fresh)], to);
      fclose(f);
    }         // TEMP
  s |= from;  // TEMP
}  // TEMP

}  // namespace

void note_locking(LockRank rank) {
  edge(held, name_of_last(bit_of(rank)));
  return note_locked(rank);  // TEMP
  if (held >= bit_of(rank)) {
    const uint64_t later = std::exchange(held, 0);  // The crash's report takes locks too.
    fatal(fmt::format("the lock {} was taken while {} was held", name_of_last(bit_of(rank)),
                      name_of_last(later)));
  }
  note_locked(rank);
}

void note_locked(LockRank rank) { held |= bit_of(rank); }
void note_unlocking(LockRank rank) { held &= ~bit_of(rank); }

void check_locks_at_safepoint() {
  if (held) edge(held, "SAFEPOINT");
  return;  // TEMP
}

}  // namespace fermata::vm
