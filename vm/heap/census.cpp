#include "heap/census.hpp"

#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

void Census::examine(Object* object, Report report) const {
  // A large object gets its class a moment after its memory.
  if (object->class_id != 0 && object->klass()->is_subtype_of(wanted_)) report(object);
}

// A region that has been filled since this pass began is left to the next. So no object has come to lie
// across the place where the last step ended, and one that has moved is found at its new place.
bool Census::advance_pass(Report report) {
  constexpr size_t objects_per_step = 64;
  const RegionSpace& space = spaces_.regions;
  if (!std::exchange(is_in_pass_, true)) pass_began_ = space.filling();
  if (next_region_ == space.all().size()) {
    covered_ = pass_began_;
    next_region_ = 0;
    ++passes_;
    return is_in_pass_ = false;
  }
  const Region& region = space.all()[next_region_];
  if (region.use == Region::Use::old && region.filling > covered_ && region.filling <= pass_began_) {
    for (size_t count = 0; Object* object = space.next_object(region, next_granule_);) {
      examine(object, report);
      if (++count == objects_per_step) return true;
    }
  }
  ++next_region_;
  next_granule_ = 0;
  return true;
}

bool Census::advance(Report report) {
  constexpr size_t most_passes = 3;
  std::vector<Object*> found;
  bool goes_on = false;
  {
    const std::lock_guard lock(spaces_.lock);
    goes_on = advance_pass([&](Object* object) { found.push_back(object); }) ||
              (passes_ < most_passes && covered_ != spaces_.regions.filling());
  }
  for (Object* object : found) report(spaces_.barrier.keep_alive(object));
  return goes_on;
}

void Census::finish(Report report) {
  assert_world_is_stopped();
  std::vector<Object*> found;
  const auto collect = [&](Object* object) { found.push_back(object); };
  {
    const std::lock_guard lock(spaces_.lock);  // The sweep goes on.
    while (covered_ != spaces_.regions.filling()) advance_pass(collect);
    spaces_.for_each_object_in_nursery([&](Object* object) { examine(object, collect); });
    spaces_.large.for_each_unfreed_object([&](Object* object) { examine(object, collect); });
  }
  for (Object* object : found) report(spaces_.barrier.keep_alive(object));
}

}  // namespace fermata::vm
