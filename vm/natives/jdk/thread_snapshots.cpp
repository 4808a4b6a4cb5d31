// jdk.internal.vm.ThreadSnapshot, from which the JDK writes the dump of `jcmd Thread.dump_to_file`.
#include <algorithm>

#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm {
namespace {

constexpr const char *snapshot_name = "jdk/internal/vm/ThreadSnapshot",
                     *lock_name = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

// The ordinals of ThreadSnapshot.BlockerLockType.
enum class Blocker : int32_t { parked_on, entering, waiting_on };

Ref new_locks(JavaThread& thread, StackPicture& picture) {
  static constinit KnownClass lock_class{lock_name};
  static constinit KnownField<int32_t> depth{lock_name, "depth"};
  static constinit KnownField<Ref> object{lock_name, "obj"};
  // A compiled frame lists the monitor that it is still entering. One that waits is listed on HotSpot too.
  std::erase_if(picture.monitors, [&](const StackPicture::Monitor& each) {
    return each.object.get() == picture.awaited.get() && !picture.entries.front().method->is_native();
  });
  return new_array_of(thread, lock_class.get(thread), picture.monitors.size(), [&](size_t index) {
    const Ref lock = new_instance(thread, lock_class.get(thread));
    depth.set(lock, static_cast<int32_t>(picture.monitors[index].depth));
    object.set(lock, picture.monitors[index].object);
    return lock;
  });
}

Ref create(JavaThread& thread, Handle target) {
  static constinit KnownClass snapshot_class{snapshot_name};
  static constinit KnownField<Ref> name{snapshot_name, "name"}, carrier{snapshot_name, "carrierThread"},
      trace{snapshot_name, "stackTrace"}, locks{snapshot_name, "locks"},
      blocker{snapshot_name, "blockerObject"}, park_blocker{"java/lang/Thread", "parkBlocker"};
  static constinit KnownField<ThreadStatus> status{snapshot_name, "threadStatus"};
  static constinit KnownField<Blocker> blocker_type{snapshot_name, "blockerTypeOrdinal"};
  static constinit KnownMethod choose_formats{
      "java/lang/StackTraceElement", "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;"};
  require_non_null(thread, target);
  const LocalScope scope(thread);
  std::optional<StackPicture> picture = picture_stack(thread, target);
  if (!picture) return nullptr;
  picture->drop_hidden_frames();
  const Root snapshot(thread, new_instance(thread, snapshot_class.get(thread)));
  name.set(snapshot, thread_fields::name.get(target));
  status.set(snapshot, picture->status);
  carrier.set(snapshot, picture->carrier);
  const Root elements(thread, new_stack_trace_elements(thread, picture->entries));
  trace.set(snapshot, choose_formats.call<Ref>(thread, elements));
  locks.set(snapshot, new_locks(thread, *picture));
  const bool is_at_monitor = !picture->awaited.is_null();
  blocker.set(snapshot, is_at_monitor ? picture->awaited.get() : park_blocker.get(target));
  blocker_type.set(snapshot, !is_at_monitor                             ? Blocker::parked_on
                             : picture->status == ThreadStatus::blocked ? Blocker::entering
                                                                        : Blocker::waiting_on);
  return snapshot;
}

constexpr Builtin snapshot_methods[] = {builtin<create>("create")};

}  // namespace

extern const BuiltinClass thread_snapshot_builtins{snapshot_name, snapshot_methods};

}  // namespace fermata::vm
