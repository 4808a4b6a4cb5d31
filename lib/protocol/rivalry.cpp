// None of this runs in a stop that gets its turn at once and reaches its threads without sleeping.
#include "protocol/rivalry.hpp"

#include "protocol/absence.hpp"
#include "protocol/directory.hpp"
#include "protocol/domain.hpp"

namespace fermata::internal {
namespace {

uint64_t next_seniority() {
  static uint64_t last;
  // Orders nothing: the numbers need only differ.
  return Atomic<uint64_t&>(last).fetch_add(1, relaxed) + 1;
}

Domain* domain_nested_in(Domain& domain) {
  const uint64_t epoch = domain.rivalry.nesting_epoch.load(seq_cst);
  return epoch != 0 && epoch == domain.gate.epoch() ? domain.rivalry.nested_domain.load(seq_cst) : nullptr;
}

// `max_links` ends the walk round a circle of other threads, one of which is about to be refused.
bool waits_for_caller(Domain& domain, uint32_t max_links) {
  Domain* next = domain_nested_in(domain);
  if (next == nullptr || max_links == 0) return false;
  if (next->stops.epoch_requested_by_caller() != 0) return true;
  // Read again, because only a wait for a domain that is stuck is sure to last.
  return waits_for_caller(*next, max_links - 1) && domain_nested_in(domain) == next;
}

}  // namespace

template <typename Visit>
void Contender::for_each_domain_held_up(Visit visit) {
  for_each_membership(*membership_, [&](Thread& thread) {
    if (&thread.domain != &domain_ && !thread.is_outside() && !is_part_of_stop(thread)) visit(thread);
  });
}

bool Contender::enter() {
  membership_ = domain_.caller();
  if (membership_ == nullptr) membership_ = find_membership();
  if (membership_ == nullptr) return false;
  bool is_inside_elsewhere = false;
  bool can_give_way = true;
  for_each_domain_held_up([&](Thread& thread) {
    is_inside_elsewhere = true;
    can_give_way = can_give_way && may_step_out(thread);
  });
  if (!is_inside_elsewhere) return false;
  // One that cannot give way is senior to all that can.
  constexpr uint64_t flexible = uint64_t{1} << 63;
  if (seniority_ == 0) seniority_ = next_seniority() | (can_give_way ? flexible : 0);
  domain_.rivalry.seniority.store(seniority_, seq_cst);
  return true;
}

bool Contender::has_senior_rival() {
  for_each_domain_held_up([&](Thread& thread) {
    const uint64_t rival = thread.domain.rivalry.seniority.load(seq_cst);
    if (rival == 0 || rival > seniority_ || verdict_ == Verdict::cannot_give_way) return;
    verdict_ = may_step_out(thread) ? Verdict::gives_way : Verdict::cannot_give_way;
  });
  return verdict_ != Verdict::carries_on;
}

void Contender::leave() { domain_.rivalry.seniority.store(0, seq_cst); }

TurnWait::TurnWait(Domain& wanted) {
  if (!has_several_domains()) return;
  const DirectoryReader directory;
  bool is_nested = false;
  directory.for_each([&](Domain& domain) {
    const uint64_t epoch = domain.stops.epoch_requested_by_caller();
    if (epoch == 0 || &domain == &wanted) return;
    domain.rivalry.nested_domain.store(&wanted, seq_cst);
    domain.rivalry.nesting_epoch.store(epoch, seq_cst);
    is_nested = true;
  });
  if (!is_nested) return;
  exit_.arm();
  would_deadlock_ = waits_for_caller(wanted, directory.slots());
}

void TurnWait::end() {
  DirectoryReader().for_each([](Domain& domain) {
    if (domain.stops.epoch_requested_by_caller() != 0) domain.rivalry.nesting_epoch.store(0, seq_cst);
  });
}

}  // namespace fermata::internal
