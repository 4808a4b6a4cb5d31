#include "jit/callbacks/frame_values.hpp"

#include "interpreter/slow_paths.hpp"
#include "jit/callbacks/boxes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {

template <typename Visit>
void FrameValues::for_each_removed_object(Visit visit) const {
  const Location* next = frame_.first_value();
  for_each_scope(frame_, [&](const Scope&, std::span<const Location> values) { next += values.size(); });
  for (size_t left = frame_.site().removed_count; left > 0; --left) {
    const RemovedObject& removed = frame_.code().removed_objects[next->index];
    visit(next->index, removed, next + 1);
    next += 1 + removed.parts.size();
  }
}

// All are allocated before any is filled, since they may refer to each other. Filling a box changes nothing.
bool FrameValues::rebuild_removed_objects() {
  if (frame_.site().removed_count == 0) return true;
  const Root exception(thread_, take_pending_exception(thread_));
  objects_.resize(frame_.code().removed_objects.size());
  try {
    for_each_removed_object([&](size_t number, const RemovedObject& removed, const Location* values) {
      Object* object = nullptr;
      if (removed.box_cache != nullptr) {
        object = box_of(thread_, removed.klass, removed.box_cache, at(*values));
      } else {
        object = removed.klass->is_array() ? new_array(thread_, removed.klass, removed.length)
                                           : new_instance(thread_, removed.klass);
      }
      objects_[number] = thread_.handles.locals.add(object);
    });
  } catch (const JavaException&) {
    return false;
  }
  for_each_removed_object([&](size_t number, const RemovedObject& removed, const Location* values) {
    for (const RemovedObject::Part part : removed.parts)
      store_value(part.type, (*objects_[number])->address<char>(part.offset), at(*values++), false);
  });
  lock_removed_objects();
  thread_.exceptions.pending = exception.get();
  return true;
}

// No other thread has seen them, so this never waits.
void FrameValues::lock_removed_objects() const {
  for_each_scope(frame_, [&](const Scope& scope, std::span<const Location> values) {
    for (const Location lock : values.last(scope.lock_count)) {
      if (lock.kind == Location::removed) acquire_monitor(thread_, *objects_[lock.index]);
    }
  });
}

Slot FrameValues::at(Location location) const {
  return location.kind == Location::removed ? Slot::of(*objects_[location.index]) : frame_.value_at(location);
}

}  // namespace fermata::vm::jit
