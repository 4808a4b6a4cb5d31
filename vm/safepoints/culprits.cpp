#include "safepoints/culprits.hpp"

#include <algorithm>

#include "support/invariants.hpp"

namespace fermata::vm {
namespace {

constexpr size_t kept_culprits = 64;

auto& culprits = immortal<std::vector<Culprit>>();

}  // namespace

void blame(const std::string& place, uint64_t wait) {
  assert_world_is_stopped();
  auto culprit = std::ranges::find(culprits, place, &Culprit::place);
  if (culprit == culprits.end()) {
    if (culprits.size() == kept_culprits)
      culprits.erase(std::ranges::min_element(culprits, {}, &Culprit::total));
    culprit = culprits.insert(culprits.end(), {place});
  }
  ++culprit->stops;
  culprit->total += wait;
  culprit->longest = std::max(culprit->longest, wait);
}

std::vector<Culprit> all_culprits() { return culprits; }

}  // namespace fermata::vm
