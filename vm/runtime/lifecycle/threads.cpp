// Thread.eetop is written with sequential consistency, and pairs with Thread.isAlive and record_of.
#include "runtime/lifecycle/threads.hpp"

#include <fmt/core.h>

#include "options/options.hpp"
#include "platform/internal_thread.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/monitors.hpp"
#include "support/console.hpp"
#include "support/text.hpp"
#include "threads/events.hpp"
#include "threads/recorder_events.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {
namespace {

constexpr const char *thread_name = "java/lang/Thread", *group_name = "java/lang/ThreadGroup";
constexpr int32_t normal_priority = 5, high_priority = 9;

constinit KnownClass thread_class{thread_name};
constinit KnownMethod named_constructor{thread_name, "<init>",
                                        "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"};
constinit KnownMethod unnamed_constructor{thread_name, "<init>",
                                          "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"};
constinit KnownMethod run_method{thread_name, "run", "()V"};
constinit KnownMethod exit_method{thread_name, "exit", "()V"};
constinit KnownMethod dispatch_uncaught{thread_name, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V"};
constinit KnownMethod system_group_constructor{group_name, "<init>", "()V"};
constinit KnownMethod group_constructor{group_name, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"};

Handle system_group, main_group;

struct Launch {
  JavaThread* thread;
  void (*body)(JavaThread&);
  RecorderEvents::Parentage parentage;
};

std::string name_of(const JavaThread& thread) {
  return encode_utf8(to_utf16(thread_fields::name.get(thread.object)));
}

void become_alive(JavaThread& thread, Ref object) {
  thread.object = thread.current_object = object;
  thread_fields::record.atomic(object).store(&thread);
}

void add_to_group(JavaThread& thread, Handle group, Handle object) {
  static constinit KnownMethod add{group_name, "add", "(Ljava/lang/Thread;)V"};
  if (!jdk_release().has_thread_holder) add.call(thread, group, object);
}

// The constructor asks for the current thread and its priority, so both are set before it runs.
void construct_current_thread(JavaThread& thread, Handle group, const char* name) {
  const Root object(thread, new_instance(thread, thread_class.get(thread)));
  thread_fields::priority.set(object, normal_priority);
  become_alive(thread, object);
  if (name == nullptr) {
    unnamed_constructor.call(thread, object, group, nullptr);
  } else {
    const Root text(thread, new_string(thread, name));
    named_constructor.call(thread, object, group, text);
  }
  thread_fields::status.set(object, ThreadStatus::runnable);
}

void report_uncaught_exception(JavaThread& thread, Handle object) {
  const Root exception(thread, take_pending_exception(thread));
  if (exception.is_null()) return;
  try {
    dispatch_uncaught.call(thread, object, exception);
  } catch (const JavaException&) {
    print_at_once(fmt::format("\nException: {} thrown from the UncaughtExceptionHandler in thread \"{}\"\n",
                              take_pending_exception(thread)->klass()->external_name(), name_of(thread)),
                  stderr);
  }
}

// The thread ends all the same if that throws, but a late Thread.stop should not leave it in its group.
void call_exit_method(JavaThread& thread, Handle object) {
  for (int attempts = jdk_release().has_thread_stop ? 3 : 1; attempts > 0; --attempts) {
    try {
      return exit_method.call(thread, object);
    } catch (const JavaException&) {
      take_pending_exception(thread);
    }
  }
}

void end_thread_object(JavaThread& thread) {
  const Root object(thread, thread.object);
  if (thread.listing.is_counted) {
    report_uncaught_exception(thread, object);
    call_exit_method(thread, object);
    events.thread_ending(thread);
    if (RecorderEvents* recorder = active_recorder()) recorder->thread_ending(thread);
  }
  while (!thread.stack.held_monitors.empty()) {
    const HeldMonitor held = thread.stack.held_monitors.back();
    static_cast<void>(exit_monitor(thread, held.object, held.frame));
  }
  const MonitorScope lock(thread, object);
  notify_monitor(thread, object, true);
  // No safepoint follows, so nothing holds a thread that Java has seen end.
  uncount_thread(thread);
  thread_fields::status.set(object, ThreadStatus::terminated);
  thread_fields::record.atomic(object).store(nullptr);
}

void* run_thread(void* argument) {
  const Launch launch = *std::unique_ptr<Launch>(static_cast<Launch*>(argument));
  JavaThread& thread = *launch.thread;
  const fermata_status status = bind_current_thread(thread);
  if (status == FERMATA_SHUT_DOWN) return nullptr;  // A daemon that the end of the VM has overtaken.
  if (status == FERMATA_OUT_OF_RESOURCES) throw std::bad_alloc();
  if (status != FERMATA_OK) fatal("a new thread could not attach to the safepoint domain");
  {
    const std::string name = name_of(thread);
    const BlockedScope blocked(thread);
    name_current_thread(name);
  }
  if (RecorderEvents* recorder = active_recorder()) recorder->thread_started(thread, launch.parentage);
  try {
    events.thread_started(thread);
    launch.body(thread);
  } catch (const JavaException&) {  // NOLINT(bugprone-empty-catch): detaching reports it.
  }
  detach_current_thread(thread);
  return nullptr;
}

bool create_os_thread(JavaThread& parent, Launch launch, size_t stack_size) {
  // For what the program's choice of size does not reckon with: the reserves that bind_current_thread keeps
  // back, and the C library's thread-local storage.
  constexpr size_t stack_overhead = 256 * kib;
  const BlockedScope blocked(parent);
  auto* argument = new Launch(launch);  // run_thread frees it.
  const bool has_started =
      start_detached_thread(align_up(stack_size + stack_overhead, page_size()), run_thread, argument);
  if (!has_started) delete argument;
  return has_started;
}

// Reserving a stack waits for the kernel's lock on the address space.
JavaThread* new_child_record(JavaThread& parent, size_t stack_size) {
  const BlockedScope blocked(parent);
  return new_thread_record(stack_size);
}

}  // namespace

void launch_thread(JavaThread& thread, Handle object, void (*body)(JavaThread&)) {
  const int64_t requested = thread_fields::stack_size.get(object);
  const size_t stack_size = requested > 0 ? static_cast<size_t>(requested) : options.thread_stack_size;
  if (JavaThread* child = new_child_record(thread, stack_size)) {
    child->listing.is_daemon = thread_fields::daemon.get(object);
    thread_fields::status.set(object, ThreadStatus::runnable);
    become_alive(*child, object);
    list_thread(*child);
    const int32_t earlier_peak = count_thread(*child);
    Launch launch{child, body};
    if (RecorderEvents* recorder = active_recorder()) launch.parentage = recorder->starting_thread(thread);
    if (create_os_thread(thread, launch, stack_size)) return;
    uncount_thread(*child);
    forget_failed_start(earlier_peak);
    thread_fields::record.atomic(object).store(nullptr);
    thread_fields::status.set(object, ThreadStatus::fresh);
    unlist_thread(*child);
    recycle_thread_record(*child);
  }
  constexpr std::string_view message =
      "unable to create native thread: possibly out of memory or process/resource limits reached";
  events.out_of_threads(thread, message);
  throw_new(thread, errors::out_of_memory, message);
}

void create_thread_object(JavaThread& thread, Handle group, const char* name, bool daemon) {
  if (group.is_null()) group = main_group;
  construct_current_thread(thread, group, name);
  const Root object(thread, thread.object);
  thread_fields::daemon.set(object, daemon);
  add_to_group(thread, group, object);
  thread.listing.is_daemon = daemon;
  count_thread(thread);
  if (RecorderEvents* recorder = active_recorder()) recorder->thread_started(thread, {});
  events.thread_started(thread);
}

void detach_current_thread(JavaThread& thread) {
  if (thread.object != nullptr) end_thread_object(thread);
  thread.debugging = {};
  unlist_thread(thread);
  unbind_current_thread(thread);
  recycle_thread_record(thread);
}

void start_thread(JavaThread& thread, Handle object) {
  launch_thread(thread, object, [](JavaThread& child) {
    // Pairs with the store in Thread.stop0.
    if (!jdk_release().has_thread_stop || !thread_fields::stillborn.atomic(child.object).load())
      run_method.call_virtual(child, Handle(&child.object));
  });
}

void start_service_thread(JavaThread& thread, std::string_view name, void (*body)(JavaThread&)) {
  const Root text(thread, new_string(thread, name));
  const Root object(thread, named_constructor.construct(thread, system_group, text));
  thread_fields::daemon.set(object, true);
  thread_fields::priority.set(object, high_priority);
  add_to_group(thread, system_group, object);
  launch_thread(thread, object, body);
}

void create_initial_thread(JavaThread& thread) {
  system_group = Handle(strong_global_references.add(system_group_constructor.construct(thread)));
  const Root name(thread, new_string(thread, "main"));
  main_group = Handle(strong_global_references.add(group_constructor.construct(thread, system_group, name)));
  // System.initPhase1 adds this thread to its group.
  construct_current_thread(thread, main_group, "main");
  count_thread(thread);
}

Ref system_thread_group() { return system_group; }

Ref live_thread_objects(JavaThread& thread) {
  static constinit KnownClass thread_array{"[Ljava/lang/Thread;"};
  Class* array_class = thread_array.get(thread);
  const LocalScope scope(thread);
  const std::vector<Handle> objects = counted_thread_objects(thread);
  const Ref array = new_array(thread, array_class, static_cast<int32_t>(objects.size()));
  for (int32_t index = 0; const Handle object : objects) store_element(array, index++, object.get());
  return array;
}

}  // namespace fermata::vm
