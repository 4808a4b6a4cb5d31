#include "heap/evacuate/young_references.hpp"

namespace fermata::vm {

bool YoungReferences::discover(Object* reference) {
  const Strength strength = reference->klass()->strength;
  if (strength == Strength::strong || strength == Strength::soft) return false;
  listed(strength).push_back(reference);
  return true;
}

void YoungReferences::adopt(YoungReferences& other) {
  for (size_t index = 0; index < by_strength_.size(); ++index) {
    const std::vector<Object*>& theirs = other.by_strength_[index];
    by_strength_[index].insert(by_strength_[index].end(), theirs.begin(), theirs.end());
  }
  other.forget();
}

void YoungReferences::forget() {
  for (std::vector<Object*>& references : by_strength_) references.clear();
}

std::vector<Object*> YoungReferences::take_unreached(Strength strength, Tracer& tracer) {
  std::vector<Object*> references = std::exchange(listed(strength), {});
  std::erase_if(references, [&](Object* reference) { return tracer.is_reached(referent_slot(reference)); });
  return references;
}

Object* YoungReferences::process(Tracer& tracer, Object* pending) {
  assert_world_is_stopped();
  const auto notify = [&](Object* reference) {
    store_unshared(slot_of_field(reference, reference_fields::discovered), std::exchange(pending, reference));
  };
  const auto clear = [&](Strength strength) {
    for (Object* reference : take_unreached(strength, tracer)) {
      store_unshared(referent_slot(reference), nullptr);
      notify(reference);
    }
  };
  // What is kept for finalizers may hold further references.
  for (bool kept_any = true; kept_any;) {
    clear(Strength::weak);
    const std::vector<Object*> finalizable = take_unreached(Strength::final, tracer);
    for (Object* reference : finalizable) {
      tracer.trace_from(referent_slot(reference));
      // A final reference keeps its referent for the finalizer, so `next` tells that it has had its turn.
      store_unshared(slot_of_field(reference, reference_fields::next), reference);
      notify(reference);
    }
    kept_any = !finalizable.empty();
  }
  clear(Strength::phantom);
  return pending;
}

}  // namespace fermata::vm
