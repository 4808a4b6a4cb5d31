#include "heap/trace/reference_processor.hpp"

namespace fermata::vm {

bool ReferenceProcessor::discover(Object* reference) {
  const Strength strength = reference->klass()->strength;
  // A final reference keeps its referent for the finalizer, so `next` tells that it has had its turn.
  if (strength == Strength::strong || (strength == Strength::soft && !clear_soft_references_) ||
      (strength == Strength::final &&
       slot_of_field(reference, reference_fields::next)->load_without_barrier() != nullptr)) {
    return false;
  }
  unsorted_.push_back(reference);
  return true;
}

void ReferenceProcessor::adopt(ReferenceProcessor& other) {
  unsorted_.insert(unsorted_.end(), other.unsorted_.begin(), other.unsorted_.end());
}

bool ReferenceProcessor::sort_some(Tracer& tracer, size_t count) {
  const bool had_any = !unsorted_.empty();
  for (; count != 0 && !unsorted_.empty(); --count) {
    Object* reference = unsorted_.back();
    unsorted_.pop_back();
    if (!tracer.is_reached(referent_slot(reference)))
      discovered_[static_cast<size_t>(reference->klass()->strength)].push_back(reference);
  }
  return had_any;
}

std::vector<Object*> ReferenceProcessor::take_unreached(Strength strength, Tracer& tracer) {
  std::vector<Object*> references = std::exchange(discovered_[static_cast<size_t>(strength)], {});
  std::erase_if(references, [&](Object* reference) { return tracer.is_reached(referent_slot(reference)); });
  return references;
}

void ReferenceProcessor::process(Tracer& tracer, const Barrier& barrier, Object*& pending) {
  assert_world_is_stopped();
  const auto notify = [&](Object* reference) {
    barrier.store(slot_of_field(reference, reference_fields::discovered), pending);
    pending = reference;
  };
  const auto clear = [&](Strength strength) {
    for (Object* reference : take_unreached(strength, tracer)) {
      referent_slot(reference)->store_unshared(nullptr);
      notify(reference);
    }
  };
  // What is kept for finalizers may hold further references.
  for (bool kept_any = true; kept_any;) {
    sort_some(tracer, SIZE_MAX);
    clear(Strength::soft);
    clear(Strength::weak);
    const std::vector<Object*> finalizable = take_unreached(Strength::final, tracer);
    for (Object* reference : finalizable) {
      tracer.trace_from(referent_slot(reference));
      barrier.store(slot_of_field(reference, reference_fields::next), reference);
      notify(reference);
    }
    kept_any = !finalizable.empty();
  }
  clear(Strength::phantom);
}

}  // namespace fermata::vm
