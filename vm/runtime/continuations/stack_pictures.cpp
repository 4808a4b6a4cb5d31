#include "runtime/continuations/stack_pictures.hpp"

#include <algorithm>

#include "frames/frozen_stack.hpp"
#include "frames/stack_walk.hpp"
#include "objects/loader.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/continuation_entry.hpp"
#include "threads/virtual_thread_fields.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

// The target of a handshake may add to the references while the marker reads them.
Handle keep(JavaThread& keeper, Object* object) {
  const std::lock_guard lock(keeper.handles.lock);
  return Handle(keeper.handles.locals.add(object));
}

// It polls, so that a deep stack holds up no stop.
StackPicture paint(JavaThread& keeper, StackWalk frame, Handle awaited) {
  StackPicture picture{.awaited = awaited};
  for (const Class* last_kept = nullptr; frame; frame.next(), JavaThread::current->poll()) {
    frame.for_each_monitor([&](Object* object) {
      // Null if the frame has been thawed meanwhile.
      if (object != nullptr) picture.monitors.push_back({keep(keeper, object), picture.entries.size()});
    });
    picture.entries.push_back(TraceEntry::of(frame.method(), frame.bci()));
    if (const Class* holder = frame.method()->holder; !holder->group->is_root && holder != last_kept)
      keep(keeper, (last_kept = holder)->mirror_object);
  }
  return picture;
}

StackPicture paint_held(JavaThread& keeper, const JavaThread& held, const StackWalk& walk) {
  const ThreadWaits& waits = held.waits;
  StackPicture picture = paint(
      keeper, walk,
      keep(keeper, waits.contended_monitor != nullptr ? waits.contended_monitor : waits.awaited_monitor));
  picture.status = thread_fields::status.get(held.object);
  return picture;
}

ThreadStatus status_of_frozen(VirtualThreadState state) {
  using enum VirtualThreadState;
  switch (state) {
    case parked: return ThreadStatus::parked;
    case timed_parked: return ThreadStatus::timed_parked;
    case blocked: return ThreadStatus::blocked;
    case waiting: return ThreadStatus::waiting;
    case in_timed_wait: return ThreadStatus::timed_waiting;
    default: return ThreadStatus::runnable;
  }
}

}  // namespace

void StackPicture::drop_hidden_frames() {
  const auto is_visible = [](const TraceEntry& entry) { return !entry.method->is_hidden(); };
  size_t passed = 0, visible = 0;
  for (Monitor& monitor : monitors) {
    FERMATA_VM_ASSERT(monitor.depth >= passed);
    for (; passed < monitor.depth; ++passed) visible += is_visible(entries[passed]) ? 1 : 0;
    monitor.depth = visible;
  }
  std::erase_if(entries, std::not_fn(is_visible));
}

bool is_virtual_thread(Ref object) { return is_instance_of(object, virtual_thread_fields::holder); }

// Mounting sets the current thread before the frames come back, and unmounting after they are gone.
Ref mounted_virtual_thread(const JavaThread& carrier) {
  const bool has_frames =
      virtual_thread_entry(carrier.stack) != nullptr && StackWalk::of_current_thread(carrier);
  return has_frames && carrier.current_object != carrier.object ? carrier.current_object : nullptr;
}

std::optional<StackPicture> picture_frozen_stack(JavaThread& thread, Handle continuation) {
  const Ref chunk = continuation_fields::chunk.get(continuation);
  if (chunk == nullptr) return {};
  const bool has_waiter = frozen::details_of(chunk).waiter != nullptr;
  const Handle awaited =
      keep(thread, has_waiter ? load_element(frozen::chunk_fields::references.get(chunk), 0) : Ref());
  const Root root(thread, chunk);
  return paint(thread, StackWalk(root, frozen::frames_of(chunk).position), awaited);
}

std::optional<StackPicture> picture_mounted_stack(JavaThread& thread, Handle target) {
  const bool is_virtual = is_virtual_thread(target);
  const Handle carrier = is_virtual ? keep(thread, virtual_thread_fields::carrier.get(target)) : target;
  const JavaThread* record = carrier.is_null() ? nullptr : attached_record_of(thread, carrier);
  std::optional<StackPicture> picture;
  if (record == nullptr) return picture;
  const auto look = [&](JavaThread& held) {
    if (held.object != carrier.get()) return;  // The record has gone to another thread.
    if (!is_virtual) {
      picture = paint_held(thread, held, StackWalk::of_platform_thread(held));
    } else if (mounted_virtual_thread(held) == target.get()) {
      picture = paint_held(thread, held, StackWalk::of_current_thread(held));
      picture->carrier = carrier;
    }
  };
  record == &thread ? look(thread)
                    : void(handshake(thread, "GetStackTrace", record->carrier.mutator_id, look));
  return picture;
}

// While a virtual thread mounts or unmounts its frames are nowhere, so this tries again.
std::optional<StackPicture> picture_stack(JavaThread& thread, Handle target) {
  if (!is_virtual_thread(target)) return picture_mounted_stack(thread, target);
  const Root continuation(thread, virtual_thread_fields::continuation.get(target));
  for (;; yield_thread(thread)) {
    // Pairs with the JDK's volatile stores. A state that is stale by the time of the picture is harmless.
    const VirtualThreadState state = virtual_thread_fields::state.atomic(target);
    if (state == VirtualThreadState::terminated) return {};
    if (state <= VirtualThreadState::started)
      return StackPicture{.status = state == VirtualThreadState::started ? ThreadStatus::runnable
                                                                         : ThreadStatus::fresh};
    if (std::optional<StackPicture> frozen = picture_frozen_stack(thread, continuation)) {
      frozen->status = status_of_frozen(state);
      return frozen;
    }
    if (std::optional<StackPicture> mounted = picture_mounted_stack(thread, target)) return mounted;
  }
}

}  // namespace fermata::vm
