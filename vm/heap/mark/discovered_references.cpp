// All the references here are old, and so is whatever is stored into them. So the stores need no barrier.
#include "heap/mark/discovered_references.hpp"

namespace fermata::vm {
namespace {

constexpr size_t references_per_step = 32;

HeapSlot* discovered_slot(Object* reference) {
  return slot_of_field(reference, reference_fields::discovered);
}

Object* take_last(std::deque<Object*>& objects) {
  constexpr size_t prefetch_distance = 8;
  if (objects.size() > prefetch_distance) __builtin_prefetch(objects[objects.size() - prefetch_distance], 1);
  Object* const last = objects.back();
  objects.pop_back();
  return last;
}

}  // namespace

// A listed soft or weak reference has itself in its field `discovered`, which is otherwise null until it is
// notified. The load pairs with the release in `unlist`.
bool DiscoveredReferences::is_listed(Object* reference) const {
  return load_without_barrier<std::memory_order_acquire>(discovered_slot(reference)) == reference;
}

void DiscoveredReferences::unlist(Object* reference) const {
  if (is_listed(reference))
    store_without_barrier<std::memory_order_release>(discovered_slot(reference), nullptr);
}

bool DiscoveredReferences::discover(Object* reference) {
  const Strength strength = reference->klass()->strength;
  if (strength == Strength::strong) return false;
  if (strength == Strength::soft) {
    // The program may be writing it. It publishes nothing.
    const auto* timestamp = reference->address<int64_t>(reference_fields::timestamp.in(reference));
    if (__atomic_load_n(timestamp, __ATOMIC_RELAXED) >= soft_horizon_) return false;
  }
  // A final reference keeps its referent for the finalizer, so `next` tells that it has had its turn.
  if (strength == Strength::final &&
      load_without_barrier(slot_of_field(reference, reference_fields::next)) != nullptr)
    return false;
  if (strength < Strength::final) store_without_barrier(discovered_slot(reference), reference);
  const std::lock_guard lock(lock_);
  (strength < Strength::final ? weak_ : strength == Strength::final ? final_ : phantom_).push_back(reference);
  return true;
}

size_t DiscoveredReferences::undecided_count(Decision decision) const {
  assert_world_is_stopped();
  return decision == Decision::phantom ? phantom_.size() : weak_.size() + final_.size();
}

void DiscoveredReferences::begin(Decision decision) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(!is_deciding());
  decision_.store(decision, std::memory_order_relaxed);  // The stop orders it.
}

void DiscoveredReferences::notify(Object* reference) {
  store_without_barrier<std::memory_order_release>(discovered_slot(reference), first_notified_);
  if (std::exchange(first_notified_, reference) == nullptr) last_notified_ = reference;
}

// A reference that the program has cleared is not notified.
void DiscoveredReferences::clear_if_unreached(Object* reference) {
  HeapSlot* const slot = referent_slot(reference);
  Object* const referent = load_without_barrier(slot);
  if (!spaces_.is_marked(referent) &&
      compare_and_exchange_without_barrier(slot, referent, nullptr) == referent)
    notify(reference);
}

void DiscoveredReferences::finalize_if_unreached(Object* reference) {
  Object* const referent = load_without_barrier(referent_slot(reference));
  if (spaces_.is_marked(referent)) return;
  store_without_barrier(slot_of_field(reference, reference_fields::next), reference);
  notify(reference);
  finalizable_.push_back(referent);
}

void DiscoveredReferences::give_revived() {
  constexpr size_t per_packet = 256;
  finalizable_.insert(finalizable_.end(), revived_.begin(), revived_.end());
  revived_.clear();
  while (!finalizable_.empty()) {
    std::vector<MarkTask> tasks;
    for (; tasks.size() < per_packet && !finalizable_.empty(); finalizable_.pop_back())
      tasks.push_back(MarkTask::to_mark(finalizable_.back()));
    pool_.give(std::move(tasks));
  }
}

bool DiscoveredReferences::decide_some() {
  if (!is_deciding()) return false;
  const std::lock_guard lock(lock_);
  const Decision decision = decision_.load(std::memory_order_relaxed);  // The lock orders it.
  for (size_t count = 0; count < references_per_step && decision != Decision::none; ++count) {
    if (decision == Decision::phantom && !phantom_.empty()) {
      clear_if_unreached(take_last(phantom_));
    } else if (!weak_.empty()) {
      Object* const reference = take_last(weak_);
      clear_if_unreached(reference);
      unlist(reference);
    } else if (!final_.empty()) {
      finalize_if_unreached(take_last(final_));
    } else {
      give_revived();
      decision_.store(Decision::none, std::memory_order_release);  // Pairs with is_deciding.
      break;
    }
  }
  return true;
}

bool DiscoveredReferences::try_put_aside(Object* object) {
  if (!is_deciding()) return false;
  const std::lock_guard lock(lock_);
  if (!is_deciding()) return false;
  revived_.insert(object);
  return true;
}

// If the reference is no longer listed, the caller's load of the referent comes after the decision about it.
void DiscoveredReferences::settle(Object* reference) {
  if (!is_deciding() || !is_listed(reference) ||
      spaces_.is_marked(load_without_barrier(referent_slot(reference))))
    return;
  const std::lock_guard lock(lock_);
  if (is_deciding() && is_listed(reference)) clear_if_unreached(reference);
}

void DiscoveredReferences::end_marking() {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(!is_deciding());
  for (Object* reference : weak_) unlist(reference);
  for (auto* list : {&weak_, &final_, &phantom_}) list->clear();
  if (first_notified_ == nullptr) return;
  store_without_barrier(discovered_slot(last_notified_), spaces_.pending_references);
  spaces_.pending_references = std::exchange(first_notified_, nullptr);
}

}  // namespace fermata::vm
