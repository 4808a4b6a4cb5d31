#include "service/recorder/natives.hpp"

#include <sys/sysinfo.h>
#include <unistd.h>

#include "logging/log.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "options/flags.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/monitors/monitors.hpp"
#include "service/recorder/allocation_samples.hpp"
#include "service/recorder/constants.hpp"
#include "service/recorder/descriptions.hpp"
#include "service/recorder/event.hpp"
#include "service/recorder/event_classes.hpp"
#include "service/recorder/event_writer.hpp"
#include "service/recorder/output.hpp"
#include "service/recorder/periodic_events.hpp"
#include "service/recorder/retransformation.hpp"
#include "service/recorder/sampler.hpp"
#include "service/recorder/storage.hpp"
#include "service/recorder/vm_events.hpp"
#include "support/plain_text.hpp"
#include "threads/blocked_output.hpp"

extern "C" uint8_t JVM_IsContainerized();  // NOLINT(readability-identifier-naming): the JDK's name.

namespace fermata::vm::recorder {
namespace {

// Starting and ending.

void wake_rotation(JavaThread& thread) {
  Class* holder = KnownClass(natives_class).get(thread);
  const Field* field = holder->find_field("CHUNK_ROTATION_MONITOR", "Ljava/lang/Object;");
  if (field == nullptr) return;  // The JDK then looks within a second.
  const Root monitor(thread, load_reference(holder->mirror()->slot_at(field->offset)));
  const MonitorScope lock(thread, monitor);
  notify_monitor(thread, monitor, true);
}

// The JDK flushes once a second, or never if there is no disk. This thread has it flush when that is too
// late.
void flush_when_needed(JavaThread& thread) {
  constexpr const char* repository = "jdk/jfr/internal/MetadataRepository";
  static constinit KnownMethod instance{repository, "getInstance", "()Ljdk/jfr/internal/MetadataRepository;"},
      flush{repository, "flush", "()V"};
  set_excluded(thread_fields::id.get(thread.object), true);
  for (;;) {
    {
      const BlockedScope blocked(thread);
      storage_alarm().await(no_deadline);
    }
    try {
      flush.call(thread, Root(thread, instance.call<Ref>(thread)));
      if (is_chunk_full()) wake_rotation(thread);
    } catch (const JavaException&) {
      take_pending_exception(thread);  // The heap is full. The next alarm tries again.
    }
  }
}

bool is_available(JavaThread& /*thread*/) {
  const Flag flag = *find_flag("FlightRecorder");
  return !flag.was_given || std::get<bool>(flag.value);
}

bool create(JavaThread& thread, bool simulates_failure) {
  static std::atomic<bool> has_thread{false};  // Pairs with itself.
  if (simulates_failure || !is_available(thread))
    throw_new(thread, errors::illegal_state, "Flight Recorder is turned off by -XX:-FlightRecorder");
  if (!has_thread.exchange(true)) start_service_thread(thread, "JFR Recorder Thread", flush_when_needed);
  return true;
}

void begin_recording(JavaThread& /*thread*/) {
  if (settings.is_recording.exchange(true)) return;
  listen_to_vm(true);
  review_allocation_settings();
}

bool is_recording(JavaThread& /*thread*/) { return settings.is_recording; }

[[noreturn]] void abort_vm(JavaThread& /*thread*/, Handle message) {
  fatal("Flight Recorder: " + text_or_empty(message));
}

// Settings.

EventSettings& settings_of(JavaThread& thread, int64_t type_id) {
  if (static_cast<uint64_t>(type_id) >= settings.events.size())
    throw_new(thread, errors::illegal_argument, "Not an event of the VM");
  return settings.events[type_id];
}

void set_enabled(JavaThread& thread, int64_t type_id, bool is_enabled) {
  settings_of(thread, type_id).is_enabled = is_enabled;
  review_allocation_settings();
}

void set_stack_trace(JavaThread& thread, int64_t type_id, bool has_one) {
  settings_of(thread, type_id).has_stack_trace = has_one;
}

bool set_threshold(JavaThread& thread, int64_t type_id, int64_t ticks) {
  settings_of(thread, type_id).threshold = ticks;
  return true;
}

bool set_throttle(JavaThread& thread, int64_t type_id, int64_t most_events, int64_t milliseconds) {
  settings_of(thread, type_id).most_events = most_events;
  settings_of(thread, type_id).period = milliseconds;
  return true;
}

template <std::atomic<size_t> Settings::*size, int64_t least, int64_t most, typename Number = int64_t>
void set_size(JavaThread& /*thread*/, Number wanted) {
  settings.*size = std::clamp<int64_t>(wanted, least, most);
}

template <bool excludes>
void set_exclusion(JavaThread& thread, Handle object) {
  require_non_null(thread, object);
  set_excluded(thread_fields::id.get(object), excludes);
}

bool is_thread_excluded(JavaThread& thread, Handle object) {
  require_non_null(thread, object);
  return is_excluded(thread_fields::id.get(object));
}

// The JDK only stores and shows it, under its own lock.
std::string& dump_path = immortal<std::string>();

void set_dump_path(JavaThread& /*thread*/, Handle path) { dump_path = text_or_empty(path); }
Ref get_dump_path(JavaThread& thread) { return new_string(thread, dump_path); }

Ref refuse_method_filters(JavaThread& thread, Handle classes, Unused, Unused, Unused) {
  if (classes->length != 0)
    write_log_blocked(thread, LogTopic::recorder_warning,
                      "jdk.MethodTiming and jdk.MethodTrace are not supported");
  return nullptr;
}

// Ids.

// The methods that the stack traces of some events start below. A filter without a method takes its whole
// class.
struct StackFilters {
  using Filter = std::vector<std::pair<std::string, std::string>>;
  Mutex<LockRank::recorder_settings> lock;
  std::vector<const Filter*> all;  // Only the JDK's own events have them, so they are few, and stay.
};
StackFilters& stack_filters = immortal<StackFilters>();

int64_t add_stack_filter(JavaThread& /*thread*/, Handle classes, Handle methods) {
  auto* filter = new StackFilters::Filter;
  for (int32_t index = 0; index < classes->length; ++index)
    filter->emplace_back(to_internal_name(load_element(classes, index)),
                         text_or_empty(load_element(methods, index)));
  const std::lock_guard lock(stack_filters.lock);
  stack_filters.all.push_back(filter);
  return std::ssize(stack_filters.all) - 1;
}

bool is_filtered(const Method& method, int64_t filter_id) {
  if (filter_id < 0) return false;
  const std::lock_guard lock(stack_filters.lock);
  return std::ranges::any_of(*stack_filters.all.at(filter_id), [&](const auto& filtered) {
    return method.holder->name == filtered.first &&
           (filtered.second.empty() || method.name == filtered.second);
  });
}

int64_t filtered_stack_trace_id(JavaThread& thread, int32_t skipped, int64_t filter_id) {
  StackWalk walk = StackWalk::of_current_thread(thread);
  while (walk && (skipped-- > 0 || is_filtered(*walk.method(), filter_id))) walk.next();
  StackTrace trace;
  trace.add(walk);
  return static_cast<int64_t>(trace.describe());
}

int64_t stack_trace_id(JavaThread& thread, int32_t skipped) {
  return filtered_stack_trace_id(thread, skipped, -1);
}

int64_t thread_id(JavaThread& /*thread*/, Handle object) {
  return static_cast<int64_t>(describe_thread(object));
}
int64_t class_id(JavaThread& /*thread*/, Class* klass) { return static_cast<int64_t>(describe_class(klass)); }

int64_t named_type_id(JavaThread& /*thread*/, Handle name) {
  const uint64_t id = vm_type_id(text_or_empty(name));
  return id != 0 ? static_cast<int64_t>(id) : -1;
}

bool add_string(JavaThread& thread, int64_t id, Handle text) {
  const std::u16string characters = to_utf16(text);
  const BlockedScope blocked(thread);
  add_string_constant(vm_type("java.lang.String"), id, characters);
  return true;
}

// Output.

void store_descriptor(JavaThread& thread, Handle bytes) {
  store_metadata(thread, std::string(bytes->elements<char>(), bytes->length));
}

void set_output_path(JavaThread& thread, Handle path) {
  set_output(thread, path.is_null() ? std::nullopt : std::optional(encode_utf8(to_utf16(path))));
}

void note_data_loss(JavaThread& /*thread*/, int64_t bytes) { note_lost_bytes(bytes); }

// Logging. The JDK's first tag is "jfr" alone, and all the others go to "jfr+system".

constexpr int32_t info_level = 3, warning_level = 4;

LogTopic topic_of(int32_t tag, int32_t level) {
  return level >= warning_level ? LogTopic::recorder_warning
         : tag == 0             ? LogTopic::recorder
                                : LogTopic::recorder_system;
}

void subscribe_log_level(JavaThread& /*thread*/, Handle tag, int32_t id) {
  static constinit KnownField<int32_t> least_level{"jdk/jfr/internal/LogTag", "tagSetLevel"};
  least_level.set(tag, is_logged(topic_of(id, info_level)) ? info_level : warning_level);
}

void log_message(JavaThread& thread, int32_t tag, int32_t level, Handle message) {
  if (message.is_null()) return;
  const std::string text = encode_utf8(to_utf16(message));
  for (const std::string_view line : split(text, "\n")) write_log_blocked(thread, topic_of(tag, level), line);
}

void log_event(JavaThread& thread, int32_t level, Handle lines, bool /*is_of_system*/) {
  for (int32_t index = 0; index < lines->length; ++index)
    log_message(thread, 1, level, Root(thread, load_element(lines, index)));
}

void log_uncaught_exception(JavaThread& thread, Unused, Handle throwable) {
  write_log_blocked(thread, LogTopic::recorder_warning,
                    "The shutdown hook has failed: " + describe_throwable(throwable));
}

// Facts.

int64_t ticks_now(JavaThread& /*thread*/) { return uptime_nanoseconds(); }
int64_t nanoseconds_since_epoch(JavaThread& /*thread*/) { return read_clock(CLOCK_REALTIME); }
int64_t get_chunk_start(JavaThread& /*thread*/) { return chunk_start(); }
bool should_rotate(JavaThread& /*thread*/) { return is_chunk_full(); }
Ref process_id(JavaThread& thread) { return new_string(thread, std::to_string(getpid())); }

bool is_containerized(JavaThread& thread) {
  const BlockedScope blocked(thread);
  return JVM_IsContainerized() != 0;
}

template <auto sysinfo::*amount>
int64_t host_memory(JavaThread& /*thread*/) {
  struct sysinfo host {};
  sysinfo(&host);
  return static_cast<int64_t>(host.*amount * host.mem_unit);
}

template <auto answer, typename... Parameters>
auto always(JavaThread& /*thread*/, Parameters... /*unused*/) -> decltype(answer) {
  return answer;
}
double one_tick_per_nanosecond(JavaThread& /*thread*/) { return 1; }

template <typename... Parameters>
void ignore(JavaThread& /*thread*/, Parameters... /*unused*/) {}

// One release declares a method static and another does not, so each function gets both entries.
struct Native {
  Builtin as_static, with_receiver;
};

template <auto function>
struct WithReceiver;

template <typename Result, typename... Parameters, Result (*function)(JavaThread&, Parameters...)>
struct WithReceiver<function> {
  static Result call(JavaThread& thread, Unused, Parameters... arguments) {
    return function(thread, arguments...);
  }
};

// Overloads are told apart by the number of their arguments, or else by a descriptor after the name.
template <auto function>
constexpr Native native(std::string_view name) {
  return {builtin<function>(name), builtin<WithReceiver<function>::call>(name)};
}

constexpr Native natives[] = {
    native<ignore<>>("registerNatives"),
    native<is_available>("isAvailable"),
    native<create>("createJFR"),
    native<always<true>>("destroyJFR"),
    native<begin_recording>("beginRecording"),
    native<is_recording>("isRecording"),
    native<end_recording>("endRecording"),
    native<abort_vm>("abort"),

    native<set_enabled>("setEnabled"),
    native<set_stack_trace>("setStackTraceEnabled"),
    native<set_threshold>("setThreshold"),
    native<set_throttle>("setThrottle"),
    native<set_sampling_period>("setMethodSamplingPeriod"),
    native<set_sampling_period>("setMethodSamplingInterval"),
    native<set_size<&Settings::stack_depth, 1, 2048, int32_t>>("setStackDepth"),
    native<set_size<&Settings::memory_size, mib, INT64_MAX>>("setMemorySize"),
    native<set_size<&Settings::thread_buffer_size, 4 * kib, mib>>("setThreadBufferSize"),
    native<set_size<&Settings::chunk_size, mib, INT64_MAX>>("setFileNotification"),
    native<set_exclusion<true>>("exclude"),
    native<set_exclusion<false>>("include"),
    native<is_thread_excluded>("isExcluded(Ljava/lang/Thread;)Z"),
    native<set_dump_path>("setDumpPath"),
    native<get_dump_path>("getDumpPath"),
    native<refuse_method_filters>("setMethodTraceFilters"),

    // These concern HotSpot's own buffers, or events that this VM does not have.
    native<ignore<int64_t>>("setGlobalBufferCount"),
    native<ignore<int64_t>>("setGlobalBufferSize"),
    native<ignore<bool>>("setSampleThreads"),
    native<ignore<Unused>>("setRepositoryLocation"),
    native<always<true, int64_t, int64_t>>("setCutoff"),
    native<ignore<int64_t, int64_t>>("setMiscellaneous"),
    native<ignore<int64_t, bool, bool>>("emitOldObjectSamples"),
    native<ignore<double>>("setCPURate"),
    native<ignore<int64_t>>("setCPUPeriod"),
    native<always<static_cast<Class*>(nullptr)>>("drainStaleMethodTracerIds"),

    native<type_id_of>("getTypeId(Ljava/lang/Class;)J"),
    native<named_type_id>("getTypeId(Ljava/lang/String;)J"),
    native<is_class_excluded>("isExcluded(Ljava/lang/Class;)Z"),
    native<set_configuration>("setHandler"),
    native<set_configuration>("setConfiguration"),
    native<get_configuration>("getHandler"),
    native<get_configuration>("getConfiguration"),
    native<all_event_classes>("getAllEventClasses"),
    native<count_unloaded_event_classes>("getUnloadedEventClassCount"),
    // A class is instrumented only by retransformation, of which the JDK keeps track itself.
    native<retransform_classes>("retransformClasses"),
    native<always<true>>("getAllowedToDoEventRetransforms"),
    native<always<false, Unused>>("isInstrumented"),
    native<ignore<bool>>("setForceInstrumentation"),

    native<get_event_writer>("getEventWriter"),
    native<new_event_writer>("newEventWriter"),
    native<flush_event_writer>("flush"),
    native<commit_event>("commit"),
    native<stack_trace_id>("getStackTraceId"),
    native<filtered_stack_trace_id>("getStackTraceId"),
    native<add_stack_filter>("registerStackFilter"),
    native<ignore<int64_t>>("unregisterStackFilter"),
    native<thread_id>("getThreadId"),
    native<class_id>("getClassId"),
    native<add_string>("addStringConstant"),
    native<emit_periodic_event>("emitEvent"),

    native<store_descriptor>("storeMetadataDescriptor"),
    native<set_output_path>("setOutput"),
    native<flush_output>("flush"),
    native<mark_chunk_final>("markChunkFinal"),
    native<should_rotate>("shouldRotateDisk"),
    native<get_chunk_start>("getChunkStartNanos"),
    native<note_data_loss>("emitDataLoss"),

    native<subscribe_log_level>("subscribeLogLevel"),
    native<log_message>("log"),
    native<log_event>("logEvent"),
    native<log_uncaught_exception>("uncaughtException"),

    native<ticks_now>("counterTime"),
    native<always<int64_t{1'000'000'000}>>("getTicksFrequency"),
    native<one_tick_per_nanosecond>("getTimeConversionFactor"),
    native<nanoseconds_since_epoch>("nanosNow"),
    native<process_id>("getPid"),
    native<always<true>>("isProduct"),
    native<is_containerized>("isContainerized"),
    native<host_memory<&sysinfo::totalram>>("hostTotalMemory"),
    native<host_memory<&sysinfo::totalswap>>("hostTotalSwapMemory"),
};

}  // namespace

void bind_natives(JavaThread& thread, Class& klass) {
  {
    const BlockedScope blocked(thread);
    // The JDK then takes the recorder for unavailable.
    if (!load_vm_type_ids()) return;
  }
  for (Method& method : klass.methods) {
    for (const Native& each : natives) {
      const Builtin& builtin = method.is_static() ? each.as_static : each.with_receiver;
      // Relaxed: the end of the class's initialization publishes it.
      if (builtin.is_for(method, method.name) && builtin.argument_slots == method.argument_slots)
        method.entry.store(builtin.entry, std::memory_order_relaxed);
    }
  }
}

void end_recording(JavaThread& thread) {
  if (!settings.is_recording.exchange(false)) return;
  listen_to_vm(false);
  review_allocation_settings();
  end_output(thread);
}

}  // namespace fermata::vm::recorder
