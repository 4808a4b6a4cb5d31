#include "boot/start.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "collector/generational_collector.hpp"
#include "interpreter/interpreter.hpp"
#include "jit/execute/jit.hpp"
#include "natives/builtin.hpp"
#include "natives/jdk/signals.hpp"
#include "natives/jni/hooks.hpp"
#include "objects/core_classes.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "runtime/continuations/mounting.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/throwables.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/loading/boot_class_path.hpp"
#include "runtime/loading/bootstrap.hpp"
#include "runtime/monitors/monitors.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/agents.hpp"
#include "service/service.hpp"
#include "threads/events.hpp"
#include "threads/host_signals.hpp"

namespace fermata::vm {
namespace {

constexpr const char* system_class = "java/lang/System";
constinit KnownMethod phase_1{system_class, "initPhase1", "()V"};
constinit KnownMethod phase_2{system_class, "initPhase2", "(ZZ)I"};
constinit KnownMethod phase_3{system_class, "initPhase3", "()V"};
constinit KnownMethod print_stack_trace{"java/lang/Throwable", "printStackTrace", "()V"};
constinit KnownMethod shutdown{"java/lang/Shutdown", "shutdown", "()V"};

struct ClassLibrary {
  enum : uint32_t { starting, usable, failed };
};
// A futex. Its accesses pair with each other.
constinit std::atomic<uint32_t> class_library{ClassLibrary::starting};

void settle_class_library(uint32_t outcome) {
  class_library = outcome;
  futex_wake(class_library);
}

void initialize(JavaThread& thread, std::initializer_list<const char*> names) {
  for (const char* name : names) KnownClass(name).get(thread);
}

// Its initializer sets placeholders, which the VM overwrites.
void fill_in_unsafe_constants(JavaThread& thread) {
  Class* klass = KnownClass("jdk/internal/misc/UnsafeConstants").get(thread);
  const auto set = [&]<typename T>(std::string_view name, T value) {
    *klass->mirror()->address<T>(klass->find_field(name, sizeof(T) == 1 ? "Z" : "I")->offset) = value;
  };
  set("ADDRESS_SIZE0", int32_t{sizeof(void*)});
  set("PAGE_SIZE", static_cast<int32_t>(page_size()));
  set("BIG_ENDIAN", std::endian::native == std::endian::big);
  set("UNALIGNED_ACCESS", true);
}

// As on HotSpot, any of its properties asks for the JDK's JMX agent.
void start_management_agent(JavaThread& thread) {
  static constinit KnownMethod start{"jdk/internal/agent/Agent", "startAgent", "()V"};
  const auto configures_it = [](const auto& entry) { return entry.first.starts_with("com.sun.management"); };
  if (std::ranges::any_of(options.properties, configures_it)) start.call(thread);
}

// The JDK's launcher leaves the guard page of the main thread's stack to the VM.
void guard_main_stack() {
  const std::string* launcher = options.property("sun.java.launcher");
  if (launcher != nullptr && *launcher == "SUN_STANDARD") mprotect(own_stack().first, page_size(), PROT_NONE);
}

void boot_class_library(JavaThread& thread) {
  load_core_classes(thread);
  jvmti::enter_early_start_phase(thread);
  initialize(thread, {"java/lang/String", system_class, "java/lang/Class", "java/lang/ThreadGroup"});
  fill_in_unsafe_constants(thread);
  create_initial_thread(thread);
  initialize(thread, {"java/lang/Module"});
  prepare_emergency_errors(thread);
  initialize(thread, {"java/lang/reflect/Method", "java/lang/ref/Finalizer"});
  phase_1.call(thread);
  start_signal_dispatcher(thread);
  // In this order, or their initializers could deadlock when two threads first use them.
  initialize(thread, {"java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName",
                      "java/lang/invoke/MethodHandleNatives"});
  // The JDK has printed the reason.
  if (phase_2.call<int32_t>(thread, false, false) != 0)
    throw StartupError{"Could not start the module system"};
  settle_class_library(ClassLibrary::usable);
  jvmti::enter_start_phase(thread);
  phase_3.call(thread);
  service::start(thread);
}

[[noreturn]] void report_boot_failure(JavaThread& thread) {
  const Root failure(thread, take_pending_exception(thread));
  try {
    print_stack_trace.call_virtual(thread, failure);
  } catch (const JavaException&) {
    take_pending_exception(thread);  // There is no System.err yet.
  }
  throw StartupError{
      fmt::format("Error occurred during initialization of VM\n{}", describe_throwable(failure))};
}

// Off the process's first thread, glibc makes a system call for each page by which malloc grows, and loading
// the first classes would make 1,400. It never makes that call twice for a page, so growing once in large
// steps spares them.
void stretch_malloc_arena() {
  constexpr size_t below_mmap_threshold = 120 * kib, total = 10 * mib;
  std::array<void* volatile, total / below_mmap_threshold> blocks{};
  for (void* volatile& block : blocks) block = std::malloc(below_mmap_threshold);
  for (void* block : blocks) std::free(block);
}

}  // namespace

JavaThread& start_vm() {
  bool has_started = false;
  const ScopeExit release_waiters([&] {
    if (!has_started) settle_class_library(ClassLibrary::failed);
  });
  execution_hooks = {interpret,           bind_and_call_native,   bind_builtins,
                     verify_by_inference, initialized_boot_class, resume_after_instruction};
  unmounting = {unmount_to_enter, unmount_to_wait};
  throwable_makers = {new_throwable, new_stack_overflow_error, new_out_of_memory_error};
  collector = &java_collector;
  jni_functions_of_new_threads = jni_function_table().data();
  service::report_crashes();
  guard_main_stack();
  reserve_class_space();
  create_java_heap();
  stretch_malloc_arena();
  create_safepoint_domain();
  install_signal_handlers();
  jit::start_compiler();
  register_with_libjsig();
  load_java_library();
  open_boot_class_path();
  service::prepare();
  JavaThread* thread = attach_current_thread(options.thread_stack_size);
  if (thread == nullptr) throw StartupError{"Could not reserve the main thread's stack; try a smaller -Xss"};
  if (options.safepoint_a_lot) start_safepoint_storm();
  try {
    boot_class_library(*thread);
    start_management_agent(*thread);
  } catch (const JavaException&) {
    report_boot_failure(*thread);
  }
  if (options.mark_a_lot) java_collector.cycle_thread().wake_if_needed(*thread);
  has_started = true;
  return *thread;
}

bool await_class_library() {
  while (class_library == ClassLibrary::starting) futex_wait(class_library, ClassLibrary::starting);
  return class_library == ClassLibrary::usable;
}

void end_vm(JavaThread& thread) {
  await_other_non_daemon_threads(thread);
  try {
    shutdown.call(thread);
  } catch (const JavaException&) {
    take_pending_exception(thread);  // The hooks report their own failures.
  }
  events.exiting(thread);
  detach_current_thread(thread);
  fermata_domain_shutdown(safepoint_domain);
}

}  // namespace fermata::vm
