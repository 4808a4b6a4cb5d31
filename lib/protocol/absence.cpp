// Coming back is like taking several locks in no fixed order: wait for one while holding none, then try
// the rest, and if one fails, begin again with that one.
#include "protocol/absence.hpp"

#include "protocol/directory.hpp"
#include "protocol/domain.hpp"

namespace fermata::internal {

void link_membership(Thread& thread) {
  Thread* other = find_membership();
  thread.next_membership = other == nullptr ? &thread : std::exchange(other->next_membership, &thread);
  thread.absences = 0;
}

void unlink_membership(Thread& thread) {
  Thread* previous = &thread;
  while (previous->next_membership != &thread) previous = previous->next_membership;
  previous->next_membership = thread.next_membership;
}

Thread* find_membership() {
  if (!has_several_domains()) return nullptr;
  const Domain* domain = DirectoryReader().find([](const Domain& any) { return any.caller() != nullptr; });
  return domain == nullptr ? nullptr : domain->caller();
}

bool may_step_out(Thread& thread) {
  const uint32_t state = thread.own_state();
  return (state == state::running || state == state::runtime) && thread.forbid_depth == 0;
}

template <typename Visit>
void Absence::for_each_member(Visit visit) {
  for_each_membership(*member_, [&](Thread& thread) {
    if ((thread.absences & mark_) != 0) visit(thread);
  });
}

void Absence::begin(Thread* own_or_null, Own role) {
  Thread* first = own_or_null != nullptr ? own_or_null : find_membership();
  if (first == nullptr) return;
  // A callback that runs while the thread comes back may wait in turn, so absences nest.
  uint64_t marks_in_use = 0;
  for_each_membership(*first, [&](Thread& thread) {
    marks_in_use |= thread.absences;
    if (&thread != own_or_null && may_step_out(thread)) member_ = &thread;
  });
  if (member_ == nullptr) return;
  mark_ = ~marks_in_use & (marks_in_use + 1);
  if (role == Own::is_held) held_ = own_or_null;
  for_each_membership(*first, [&](Thread& thread) {
    if (&thread != held_ && !may_step_out(thread)) return;
    thread.absences |= mark_;
    if (&thread != held_) step_out(thread);
  });
  exit_.arm();
}

void Absence::step_out(Thread& thread) {
  if (thread.is_outside()) return;
  if (&thread == held_)
    enter_blocked_with_same_context(thread);
  else
    enter_blocked(thread, registers_, Frame::lasts);
}

// Gives null, or the record that would have held the thread, which is then outside everywhere.
Thread* Absence::try_to_return() {
  Thread* obstacle = nullptr;
  for_each_member([&](Thread& thread) {
    if (obstacle == nullptr && thread.is_outside() && !try_leave_blocked(thread)) obstacle = &thread;
  });
  if (obstacle != nullptr) for_each_member([&](Thread& thread) { step_out(thread); });
  return obstacle;
}

bool Absence::try_end() { return !is_in_effect() || try_to_return() == nullptr; }

void Absence::end() {
  ScopeExit carry_on_after_unwinding([this] { end(); });
  while (Thread* obstacle = try_to_return()) leave_blocked(*obstacle);
  carry_on_after_unwinding.dismiss();
  for_each_member([this](Thread& thread) { thread.absences &= ~mark_; });
}

}  // namespace fermata::internal
