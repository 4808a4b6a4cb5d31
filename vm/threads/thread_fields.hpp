// The fields of java.lang.Thread that the VM reads and writes.
#pragma once

#include "platform/release.hpp"
#include "references/known_field.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// Thread.threadStatus, in JVMTI's bits.
enum class ThreadStatus : int32_t {
  fresh = 0,
  terminated = 0x2,
  runnable = 0x5,
  sleeping = 0xe1,
  waiting = 0x191,
  timed_waiting = 0x1a1,
  parked = 0x291,
  timed_parked = 0x2a1,
  blocked = 0x401,
};

// A field that only a platform thread needs, and that newer releases keep in Thread.holder. A virtual thread
// has no holder, and neither has one that is being constructed: they read as zero, and ignore a write.
template <typename T>
class PlatformThreadField {
 public:
  constexpr PlatformThreadField(const char* name)
      : in_thread_("java/lang/Thread", name), in_holder_("java/lang/Thread$FieldHolder", name) {}

  // The primitives may be volatile in Java, so these pair with each other and with Java's accesses.
  T get(Ref thread) const {
    const Ref place = place_in(thread);
    if (place == nullptr) return {};
    if constexpr (std::is_same_v<T, Ref>) {
      return field().get(place);
    } else {
      return field().atomic(place).load(std::memory_order_acquire);
    }
  }
  void set(Ref thread, T value) const {
    if (const Ref place = place_in(thread); place != nullptr)
      field().atomic(place).store(value, std::memory_order_release);
  }

 private:
  static Ref place_in(Ref thread) {
    static constinit KnownField<Ref> holder{"java/lang/Thread", "holder"};
    return jdk_release().has_thread_holder ? holder.get(thread) : thread;
  }
  const KnownField<T>& field() const { return jdk_release().has_thread_holder ? in_holder_ : in_thread_; }

  KnownField<T> in_thread_, in_holder_;
};

namespace thread_fields {
inline constinit KnownField<JavaThread*> record{"java/lang/Thread", "eetop"};  // Null unless alive.
inline constinit PlatformThreadField<ThreadStatus> status{"threadStatus"};
inline constinit KnownField<bool> interrupted{"java/lang/Thread", "interrupted"};
// Stopped before it was started, so it never runs. Only where Release::has_thread_stop.
inline constinit KnownField<bool> stillborn{"java/lang/Thread", "stillborn"};
inline constinit PlatformThreadField<Ref> group{"group"};
inline constinit PlatformThreadField<bool> daemon{"daemon"};
inline constinit KnownField<Ref> name{"java/lang/Thread", "name"};
inline constinit KnownField<int64_t> id{"java/lang/Thread", "tid"};
inline constinit PlatformThreadField<int32_t> priority{"priority"};
inline constinit PlatformThreadField<int64_t> stack_size{"stackSize"};
}  // namespace thread_fields

// Null unless the java.lang.Thread is alive. It may end at any moment, but a record is never freed.
inline JavaThread* record_of(Ref object) {
  // Pairs with the stores in runtime/lifecycle/threads.cpp with which a thread starts and ends.
  return object != nullptr ? thread_fields::record.atomic(object).load() : nullptr;
}

}  // namespace fermata::vm
