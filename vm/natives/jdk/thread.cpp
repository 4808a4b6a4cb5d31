// java.lang.Thread.
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/stack_trace.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/monitors/monitors.hpp"
#include "safepoints/safepoints.hpp"
#include "support/text.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

Ref current_thread(JavaThread& thread) { return thread.current_object; }

template <int64_t unit_nanoseconds>
void sleep(JavaThread& thread, int64_t count) {
  if (count < 0) throw_new(thread, errors::illegal_argument, "timeout value is negative");
  sleep_thread(thread, count, unit_nanoseconds);
  if (take_interrupt(thread)) throw_new(thread, errors::interrupted, "sleep interrupted");
}

bool holds_lock(JavaThread& thread, Handle object) {
  require_non_null(thread, object);
  return holds_monitor(thread, object);
}

// Native in JDK 17.0.8 and earlier. Later updates read the same field in Java.
bool is_alive(JavaThread&, Handle self) { return record_of(self) != nullptr; }

// With the frames that a Throwable would have.
Ref get_stack_trace(JavaThread& thread, Handle self) {
  const LocalScope keeps_classes(thread);
  std::optional<StackPicture> picture = picture_mounted_stack(thread, self);
  if (!picture) return nullptr;
  picture->drop_hidden_frames();
  std::vector<TraceEntry>& trace = picture->entries;
  if (const size_t most = options.max_stack_trace_depth; most != 0 && trace.size() > most) trace.resize(most);
  return new_stack_trace_elements(thread, trace);
}

// One thread needs only a handshake. Several are seen at the same instant, in one stop.
Ref dump_threads(JavaThread& thread, Handle threads) {
  static constinit KnownClass trace_class{"[Ljava/lang/StackTraceElement;"};
  const LocalScope keeps_classes(thread);
  std::vector<std::optional<std::vector<TraceEntry>>> traces(threads->length);
  if (traces.size() == 1) {
    const Root target(thread, load_element(threads, 0));
    if (auto picture = picture_mounted_stack(thread, target)) traces[0] = std::move(picture->entries);
  } else {
    stop_the_world(thread, "ThreadDump", [&] {
      for (int32_t index = 0; index < threads->length; ++index) {
        const JavaThread* target = thread_fields::record.get(load_element(threads, index));
        if (target != nullptr) traces[index] = capture_stack(thread, *target, SIZE_MAX);
      }
    });
  }
  return new_array_of(thread, trace_class.get(thread), traces.size(), [&](size_t index) {
    return traces[index] ? new_stack_trace_elements(thread, *traces[index]) : Ref();
  });
}

// The JDK draws the ids from this counter, through Unsafe.
int64_t address_of_next_id(JavaThread&) {
  static int64_t next_id = jdk_release().main_thread_id + 1;
  return reinterpret_cast<int64_t>(&next_id);
}

// Like HotSpot on Linux, leaves the kernel's priority alone.
void set_priority(JavaThread&, Unused, int32_t) {}

void stop(JavaThread& thread, Handle self, Handle throwable) {
  require_non_null(thread, throwable);
  if (self.get() == thread.object) throw_object(thread, throwable);
  const auto install = [&](JavaThread& target) {
    throw_asynchronously(target, throwable);
    thread_fields::interrupted.atomic(target.object).store(true);  // Pairs with the load of a waiting thread.
    wake_interrupted_thread(target.object);
  };
  while (!handshake(thread, "InstallAsyncException", self, install)) {
    // Pairs with start_thread: a thread that starts meanwhile either sees this, or is seen here.
    thread_fields::stillborn.atomic(self).store(true);
    if (record_of(self) == nullptr) return;
  }
}

void suspend(JavaThread& thread, Handle self) { suspend_thread(thread, self); }
void resume(JavaThread& thread, Handle self) { resume_thread(thread, self); }

void interrupt(JavaThread&, Handle self) { wake_interrupted_thread(self); }

void set_native_name(JavaThread& thread, Handle self, Handle name) {
  if (self.get() == thread.object) name_current_thread(encode_utf8(to_utf16(name)));
}

void on_spin_wait(JavaThread&) { spin_pause(); }

constexpr Builtin thread_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<current_thread>("currentThread"),
    builtin<keep_argument_alive>("ensureMaterializedForStackWalk"),
    builtin<address_of_next_id>("getNextThreadIdOffset"),
    builtin<yield_thread>("yield"),
    builtin<yield_thread>("yield0"),
    builtin<sleep<1'000'000>>("sleep"),
    builtin<sleep<1>>("sleep0"),
    builtin<sleep<1>>("sleepNanos0"),
    builtin<get_stack_trace>("getStackTrace0"),
    builtin<start_thread>("start0"),
    builtin<is_alive>("isAlive"),
    builtin<holds_lock>("holdsLock"),
    builtin<dump_threads>("dumpThreads"),
    builtin<live_thread_objects>("getThreads"),
    builtin<set_priority>("setPriority0"),
    builtin<stop>("stop0"),
    builtin<suspend>("suspend0"),
    builtin<resume>("resume0"),
    builtin<interrupt>("interrupt0"),
    builtin<do_nothing>("clearInterruptEvent"),
    builtin<set_native_name>("setNativeName"),
    builtin<on_spin_wait>("onSpinWait()V"),
};

}  // namespace

extern const BuiltinClass thread_builtins{"java/lang/Thread", thread_methods};

}  // namespace fermata::vm
