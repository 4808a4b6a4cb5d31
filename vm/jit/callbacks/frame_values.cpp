#include "jit/callbacks/frame_values.hpp"

#include "interpreter/slow_paths.hpp"
#include "jit/callbacks/boxes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {

Object* allocate_removed_object(JavaThread& thread, const RemovedObject& removed, Slot number) {
  if (removed.box_cache != nullptr) return box_of(thread, removed.klass, removed.box_cache, number);
  return removed.klass->is_array() ? new_array(thread, removed.klass, removed.length)
                                   : new_instance(thread, removed.klass);
}

// Filling a box changes nothing.
void fill_removed_object(Object* object, const RemovedObject& removed, const Location* parts,
                         FunctionRef<Slot(Location)> value_at) {
  for (const RemovedObject::Part part : removed.parts)
    store_value(part.type, object->address<char>(part.offset), value_at(*parts++), false);
}

// All are allocated before any is filled, since they may refer to each other.
void FrameValues::make_removed_objects() {
  const CompiledMethod& code = frame_.code();
  objects_.resize(code.removed_objects.size());
  code.for_each_removed_object(
      frame_.site(), [&](size_t number, const RemovedObject& removed, const Location* parts) {
        const Slot boxed = removed.box_cache != nullptr ? at(*parts) : Slot{};
        objects_[number] = thread_.handles.locals.add(allocate_removed_object(thread_, removed, boxed));
      });
  code.for_each_removed_object(frame_.site(),
                               [&](size_t number, const RemovedObject& removed, const Location* parts) {
                                 fill_removed_object(*objects_[number], removed, parts,
                                                     [this](Location location) { return at(location); });
                               });
}

bool FrameValues::rebuild_removed_objects() {
  if (frame_.site().removed_count == 0) return true;
  const Root exception(thread_, take_pending_exception(thread_));
  const auto& amendments = thread_.debugging.amendments;
  if (const auto amendment = amendments.find(frame_.return_slot()); amendment != amendments.end()) {
    for (const KeptValue& object : amendment->second.objects)
      objects_.push_back(thread_.handles.locals.add(object.get().as<Object*>()));
  }
  try {
    if (objects_.empty()) make_removed_objects();
  } catch (const JavaException&) {
    return false;
  }
  lock_removed_objects();
  thread_.exceptions.pending = exception.get();
  return true;
}

// No other thread has seen them, unless through a debugger, so this does not wait.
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
