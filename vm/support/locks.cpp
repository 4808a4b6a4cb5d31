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

[[noreturn]] void fail_while_holding(const std::string& message) {
  held = 0;  // The crash's report takes locks too.
  fatal(message);
}

}  // namespace

void note_locking(LockRank rank) {
  if (held >= bit_of(rank)) {
    fail_while_holding(fmt::format("the lock {} was taken while {} was held", name_of_last(bit_of(rank)),
                                   name_of_last(held)));
  }
  note_locked(rank);
}

void note_locked(LockRank rank) { held |= bit_of(rank); }
void note_unlocking(LockRank rank) { held &= ~bit_of(rank); }

void check_locks_at_safepoint() {
  if (held != 0)
    fail_while_holding(fmt::format("the lock {} was held at a possible safepoint", name_of_last(held)));
}

}  // namespace fermata::vm
