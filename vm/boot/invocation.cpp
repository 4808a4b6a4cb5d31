// JNI's invocation API: creating and destroying the VM, and attaching threads that C code started.
#include <dlfcn.h>
#include <jvmti.h>

#include <cstdlib>
#include <cstring>

#include "boot/start.hpp"
#include "natives/jni/entry.hpp"
#include "options/option_parser.hpp"
#include "platform/float_mode.hpp"
#include "platform/java_home.hpp"
#include "platform/machine.hpp"
#include "platform/module_image.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "service/agents/agents.hpp"
#include "support/console.hpp"
#include "support/host_hooks.hpp"
#include "support/startup_errors.hpp"

namespace fermata::vm {
namespace {

using namespace jni;

// A process gets one VM. Only a refused option leaves it free to try again.
enum class Life : uint8_t { unborn, alive, ended };
// Its accesses are sequentially consistent, and pair with each other.
std::atomic<Life> life{Life::unborn};
thread_local bool is_creating_vm = false;

// The JDK that holds the library with this address `levels` names down, if there is one. The library's own
// link is not followed, or a JDK-shaped folder of links would turn into the JDK that it borrows from.
std::optional<std::string> jdk_around(void* address, int levels) {
  Dl_info library{};
  if (address == nullptr || dladdr(address, &library) == 0) return std::nullopt;
  std::string path = library.dli_fname;
  path.erase(path.rfind('/') + 1);
  for (int level = 1; level < levels; ++level) path += "../";
  return as_java_home(path);
}

std::string locate_java_home() {
  if (auto home = jdk_around(dlsym(RTLD_DEFAULT, "JLI_Launch"), 2)) return *home;  // lib/libjli.so
  if (auto home = jdk_around(&life, 3)) return *home;                              // lib/server/libjvm.so
  return find_java_home();
}

jint get_env(JavaVM*, void** env, jint version) {
  *env = nullptr;
  if (life != Life::alive) return JNI_EDETACHED;
  if ((version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI)
    return jvmti::new_environment(env, version);
  if (JavaThread::current == nullptr) return JNI_EDETACHED;
  if (!is_supported_version(version)) return JNI_EVERSION;
  *env = JavaThread::current;
  return JNI_OK;
}

template <bool is_daemon>
jint attach(JavaVM*, void** env, void* raw_arguments) {
  if (life != Life::alive) return JNI_ERR;
  *env = JavaThread::current;
  if (*env != nullptr) return JNI_OK;
  // Agent_OnLoad would wait for itself.
  if (is_creating_vm || !await_class_library()) return JNI_ERR;
  JavaVMAttachArgs arguments{};
  if (const auto* given = static_cast<JavaVMAttachArgs*>(raw_arguments);
      given && is_supported_version(given->version)) {
    arguments = *given;
  }
  JavaThread* thread = attach_current_thread(options.thread_stack_size);
  if (thread == nullptr) return JNI_ERR;
  try {
    create_thread_object(*thread, handle_of(arguments.group), arguments.name, is_daemon);
  } catch (const JavaException&) {
    take_pending_exception(*thread);
    detach_current_thread(*thread);
    return JNI_ERR;
  }
  enter_native(*thread);
  *env = thread;
  return JNI_OK;
}

jint detach(JavaVM*) {
  if (life != Life::alive) return JNI_ERR;
  JavaThread* thread = JavaThread::current;
  if (thread == nullptr) return JNI_OK;
  if (thread->stack.top_frame != nullptr) return JNI_ERR;
  leave_native(*thread);
  detach_current_thread(*thread);
  return JNI_OK;
}

jint destroy(JavaVM* vm) {
  char name[] = "DestroyJavaVM";
  JavaVMAttachArgs arguments{JNI_VERSION_10, name, nullptr};
  void* env = nullptr;
  if (life != Life::alive || attach<false>(vm, &env, &arguments) != JNI_OK) return JNI_ERR;
  JavaThread& thread = *JavaThread::current;
  if (thread.stack.top_frame != nullptr) return JNI_ERR;
  leave_native(thread);
  take_pending_exception(thread);
  end_vm(thread);
  life = Life::ended;
  return JNI_OK;
}

constexpr JNIInvokeInterface_ invocation_functions{nullptr,       nullptr, nullptr, destroy,
                                                   attach<false>, detach,  get_env, attach<true>};

// Version 1.1 had another structure of arguments.
bool has_modern_arguments(jint version) {
  return version != JNI_VERSION_1_1 && is_supported_version(version);
}

void note_hook(const JavaVMOption& option) {
  const auto take = [&]<typename Hook>(std::string_view name, Hook& hook) {
    if (option.optionString == name) hook = reinterpret_cast<Hook>(option.extraInfo);
  };
  take("vfprintf", host_hooks.print);
  take("exit", host_hooks.exit);
  take("abort", host_hooks.abort);
}

void configure(const JavaVMInitArgs& arguments) {
  host_hooks = {};
  std::vector<std::string> texts;
  texts.reserve(arguments.nOptions);
  for (const JavaVMOption& option : std::span(arguments.options, arguments.nOptions)) {
    note_hook(option);
    texts.emplace_back(option.optionString);
  }
  const std::string home = locate_java_home();
  refuse_other_releases(home);
  open_module_image(home);
  OptionDraft draft =
      read_options(home, texts, arguments.ignoreUnrecognized != JNI_FALSE, options_in_image());
  if (draft.raises_file_limit) raise_open_file_limit();
  adopt_options(std::move(draft));
}

jint refuse(const StartupError& error, Life afterwards, jint answer) {
  print_at_once(error.message + "\n", stderr);
  life = afterwards;
  return answer;
}

// Where HotSpot ends the process. A host that has not asked to hear of that gets an error instead.
jint give_up(const StartupError& error, Life afterwards) {
  refuse(error, afterwards, JNI_ERR);
  if (host_hooks.abort == nullptr) return JNI_ERR;
  run_abort_hook();
  std::exit(1);
}

jint create(const JavaVMInitArgs& arguments) {
  const JavaFloatScope float_mode;
  is_creating_vm = true;
  const ScopeExit done([] { is_creating_vm = false; });
  try {
    configure(arguments);
  } catch (const UnknownOption& error) {
    return refuse(error, Life::unborn, JNI_ERR);
  } catch (const ImpossibleHeap& error) {
    return give_up(error, Life::unborn);
  } catch (const StartupError& error) {
    return refuse(error, Life::unborn, JNI_EINVAL);
  }
  try {
    enter_native(start_vm());
    return JNI_OK;
  } catch (const StartupError& error) {
    // No stop may wait for this thread, and it must not take itself for attached.
    if (JavaThread* thread = std::exchange(JavaThread::current, nullptr)) enter_native(*thread);
    return give_up(error, Life::ended);
  }
}

}  // namespace
}  // namespace fermata::vm

using namespace fermata::vm;

jint JNI_CreateJavaVM(JavaVM** vm, void** env, void* raw_arguments) {
  const auto& arguments = *static_cast<const JavaVMInitArgs*>(raw_arguments);
  // The results may point to where the host keeps the VM that it has.
  if (life == Life::alive) return JNI_EEXIST;
  *vm = nullptr;
  *env = nullptr;
  if (!has_modern_arguments(arguments.version)) return JNI_EVERSION;
  if (arguments.nOptions < 0) return JNI_EINVAL;
  // Before JNI_GetCreatedJavaVMs can hand it out.
  [[maybe_unused]] static const auto* const functions = jni::java_vm.functions = &invocation_functions;
  if (Life before = Life::unborn; !life.compare_exchange_strong(before, Life::alive)) {
    return before == Life::alive ? JNI_EEXIST : JNI_ERR;
  }
  if (const jint error = create(arguments); error != JNI_OK) return error;
  *vm = &jni::java_vm;
  *env = JavaThread::current;
  return JNI_OK;
}

jint JNI_GetCreatedJavaVMs(JavaVM** vms, jsize capacity, jsize* count) {
  const bool exists = life == Life::alive;
  if (exists && capacity > 0) vms[0] = &jni::java_vm;
  if (count != nullptr) *count = exists ? 1 : 0;
  return JNI_OK;
}

jint JNI_GetDefaultJavaVMInitArgs(void* raw_arguments) {
  const jint version = static_cast<JavaVMInitArgs*>(raw_arguments)->version;
  if (version == JNI_VERSION_1_1) {
    // The launcher still asks this way how large the main thread's C stack should be.
    constexpr size_t stack_size_offset = 24;
    constexpr jint stack_size = 8 * mib;
    std::memcpy(static_cast<char*>(raw_arguments) + stack_size_offset, &stack_size, sizeof stack_size);
  }
  return has_modern_arguments(version) ? JNI_OK : JNI_ERR;
}
