// java.lang.System, Runtime and Shutdown, and the JDK's other questions about the process as a whole.
#include <cstdlib>

#include "collector/generational_collector.hpp"
#include "natives/builtin.hpp"
#include "natives/jni/platform_text.hpp"
#include "options/options.hpp"
#include "platform/processors.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/array_copy.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "safepoints/safepoints.hpp"
#include "support/clocks.hpp"
#include "support/host_hooks.hpp"
#include "support/plain_text.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

int64_t current_time_millis(JavaThread&) { return milliseconds_since_epoch(); }

int64_t nano_time(JavaThread&) { return monotonic_nanoseconds(); }

int32_t identity_hash_code(JavaThread& thread, Handle object) {
  return object.is_null() ? 0 : identity_hash(thread, object);
}

constexpr Builtin system_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<current_time_millis>("currentTimeMillis"),
    builtin<nano_time>("nanoTime"),
    builtin<copy_array>("arraycopy"),
    builtin<identity_hash_code>("identityHashCode"),
};

int32_t count_processors(JavaThread& thread, Unused) {
  const BlockedScope blocked(thread);
  return available_processors();
}

int64_t max_memory(JavaThread&, Unused) { return options.max_heap_size; }
int64_t total_memory(JavaThread&, Unused) { return java_heap->statistics().committed(); }

int64_t free_memory(JavaThread&, Unused) {
  const HeapStatistics heap = java_heap->statistics();
  return heap.committed() - heap.used();
}

void collect(JavaThread& thread, Unused) {
  if (!options.disable_explicit_gc) java_collector.collect_on_request(thread, "System.gc()");
}

constexpr Builtin runtime_methods[] = {
    builtin<count_processors>("availableProcessors"),
    builtin<max_memory>("maxMemory"),
    builtin<total_memory>("totalMemory"),
    builtin<free_memory>("freeMemory"),
    builtin<collect>("gc"),
};

// Inside a stop, so that no Java code runs while the libraries' destructors do.
void halt(JavaThread& thread, int32_t status) {
  events.exiting(thread);
  stop_the_world(thread, "Exit", [&] {
    JavaThread::current = nullptr;  // A destructor that asks for its JNIEnv gets none.
    if (host_hooks.exit != nullptr) host_hooks.exit(status);
    std::exit(status);
  });
}

constexpr Builtin shutdown_methods[] = {builtin<do_nothing>("beforeHalt"), builtin<halt>("halt0")};

// The wall clock in nanoseconds after `offset` seconds, or -1 if that is more than 2^32 seconds away.
int64_t get_nano_time_adjustment(JavaThread&, int64_t offset) {
  constexpr int64_t limit = int64_t{1} << 32, second = 1'000'000'000;
  const int64_t now = read_clock(CLOCK_REALTIME);
  if (offset <= now / second - limit || offset >= now / second + limit) return -1;
  return (now / second - offset) * second + now % second;
}

Ref get_runtime_arguments(JavaThread& thread) { return new_platform_string_array(thread, options.arguments); }

constexpr Builtin vm_methods[] = {
    builtin<do_nothing>("initialize"),
    builtin<get_nano_time_adjustment>("getNanoTimeAdjustment"),
    builtin<get_runtime_arguments>("getRuntimeArguments"),
};

// Keys and values in turn.
Ref vm_properties(JavaThread& thread) {
  std::vector<std::string> texts;
  for (const auto& [key, value] : options.properties) texts.insert(texts.end(), {key, value});
  return new_platform_string_array(thread, texts);
}

constexpr Builtin system_properties_methods[] = {builtin<vm_properties>("vmProperties")};

Ref init_agent_properties(JavaThread& thread, Handle properties) {
  static constinit KnownMethod set_property{"java/util/Properties", "setProperty",
                                            "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;"};
  const auto set = [&](std::string_view key, const std::string& value) {
    const Root java_key(thread, new_string(thread, key)),
        java_value(thread, new_platform_string(thread, value));
    set_property.call_virtual<Ref>(thread, properties, java_key, java_value);
  };
  if (const std::string* command = options.property("sun.java.command")) set("sun.java.command", *command);
  set("sun.jvm.args", join(options.arguments, ' '));
  set("sun.jvm.flags", "");
  return properties;
}

// Tools look for a VM's files here, whatever java.io.tmpdir says.
Ref get_temporary_directory(JavaThread& thread) { return new_string(thread, "/tmp"); }

constexpr Builtin vm_support_methods[] = {
    builtin<init_agent_properties>("initAgentProperties"),
    builtin<get_temporary_directory>("getVMTemporaryDirectory"),
};

int64_t milliseconds_since_full_collection(JavaThread&) {
  return to_milliseconds(monotonic_nanoseconds() - java_heap->statistics().last_full_at);
}

constexpr Builtin rmi_collector_methods[] = {
    builtin<milliseconds_since_full_collection>("maxObjectInspectionAge")};

}  // namespace

extern const BuiltinClass system_builtins{"java/lang/System", system_methods};
extern const BuiltinClass runtime_builtins{"java/lang/Runtime", runtime_methods};
extern const BuiltinClass shutdown_builtins{"java/lang/Shutdown", shutdown_methods};
extern const BuiltinClass vm_builtins{"jdk/internal/misc/VM", vm_methods};
extern const BuiltinClass system_properties_builtins{"jdk/internal/util/SystemProps$Raw",
                                                     system_properties_methods};
extern const BuiltinClass vm_support_builtins{"jdk/internal/vm/VMSupport", vm_support_methods};
extern const BuiltinClass rmi_collector_builtins{"sun/rmi/transport/GC", rmi_collector_methods};

}  // namespace fermata::vm
