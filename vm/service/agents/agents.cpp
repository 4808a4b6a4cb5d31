#include "service/agents/agents.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "runtime/events.hpp"
#include "service/agents/posting.hpp"
#include "service/agents/stepping.hpp"
#include "service/agents/transformation.hpp"
#include "service/jdk_modules.hpp"

namespace fermata::vm::jvmti {
namespace {

using StartFunction = jint (*)(JavaVM*, char* options, void* reserved);

auto& libraries = immortal<std::vector<void*>>();  // Under settings_lock.

std::vector<void*> loaded_libraries() {
  const std::lock_guard lock(settings_lock);
  return libraries;
}

// Returns what the agent's start function does. Throws StartupError.
jint start_agent(const AgentOption& agent, const char* function_name) {
  const std::string name = agent.is_path ? agent.library : fmt::format("lib{}.so", agent.library);
  void* library =
      agent.is_path ? nullptr : dlopen(fmt::format("{}/lib/{}", options.java_home, name).c_str(), RTLD_LAZY);
  if (library == nullptr) library = dlopen(name.c_str(), RTLD_LAZY);
  if (library == nullptr)
    throw StartupError{
        fmt::format("Could not find agent library {}, with error: {}", agent.library, dlerror())};
  const auto start = reinterpret_cast<StartFunction>(dlsym(library, function_name));
  if (start == nullptr)
    throw StartupError{
        fmt::format("Could not find {} function in the agent library {}", function_name, agent.library)};
  // Agents keep the text, and write to it.
  const jint result =
      start(&jni::java_vm, agent.options.empty() ? nullptr : copy_text(agent.options), nullptr);
  const std::lock_guard lock(settings_lock);
  if (result == JNI_OK && std::ranges::find(libraries, library) == libraries.end())
    libraries.push_back(library);
  return result;
}

void* find_in_agents(const char* symbol) {
  for (void* library : loaded_libraries()) {
    if (void* function = dlsym(library, symbol)) return function;
  }
  return nullptr;
}

std::vector<std::string> native_method_prefixes() {
  const std::lock_guard lock(settings_lock);
  std::vector<std::string> prefixes;
  for (const Environment* environment : environments)
    std::ranges::copy(environment->native_prefixes, std::back_inserter(prefixes));
  return prefixes;
}

template <auto callback>
void post_about_thread(JavaThread& thread, jvmtiEvent event) {
  if (!is_wanted(event)) return;
  const LocalScope scope(thread);
  post<callback>(thread, event, jni::new_local(thread, thread.object));
}

template <auto callback>
void post_about_class(JavaThread& thread, jvmtiEvent event, Class* klass) {
  if (!is_wanted(event)) return;
  const LocalScope scope(thread);
  post<callback>(thread, event, jni::new_local(thread, thread.object), jni::new_local_class(thread, klass));
}

void announce_thread(JavaThread& thread) {
  adopt_stepping(thread);
  post_about_thread<&jvmtiEventCallbacks::ThreadStart>(thread, JVMTI_EVENT_THREAD_START);
}

void announce_end_of_thread(JavaThread& thread) {
  post_about_thread<&jvmtiEventCallbacks::ThreadEnd>(thread, JVMTI_EVENT_THREAD_END);
  if (forget_thread(thread)) update_stepping(thread);
}

}  // namespace

void load_agents() {
  events.thread_started = announce_thread;
  events.thread_ending = announce_end_of_thread;
  events.class_file_found = transform_class_file;
  events.class_defined = [](JavaThread& thread, Class* klass) {
    post_about_class<&jvmtiEventCallbacks::ClassLoad>(thread, JVMTI_EVENT_CLASS_LOAD, klass);
  };
  events.class_linked = [](JavaThread& thread, Class* klass) {
    post_about_class<&jvmtiEventCallbacks::ClassPrepare>(thread, JVMTI_EVENT_CLASS_PREPARE, klass);
  };
  events.before_instruction = report_step;
  events.find_in_agents = find_in_agents;
  events.native_method_prefixes = native_method_prefixes;
  for (const AgentOption& agent : options.agents) {
    if (start_agent(agent, "Agent_OnLoad") != JNI_OK)
      throw StartupError{fmt::format("agent library failed to init: {}", agent.library)};
  }
  phase = JVMTI_PHASE_PRIMORDIAL;
}

void enter_start_phase(JavaThread& thread) {
  phase = JVMTI_PHASE_START;
  post<&jvmtiEventCallbacks::VMStart>(thread, JVMTI_EVENT_VM_START);
}

void enter_live_phase(JavaThread& thread) {
  phase = JVMTI_PHASE_LIVE;
  if (is_wanted(JVMTI_EVENT_SINGLE_STEP)) update_stepping(thread);
  post_about_thread<&jvmtiEventCallbacks::VMInit>(thread, JVMTI_EVENT_VM_INIT);
  announce_thread(thread);
}

void end_agents(JavaThread& thread) {
  post<&jvmtiEventCallbacks::VMDeath>(thread, JVMTI_EVENT_VM_DEATH);
  phase = JVMTI_PHASE_DEAD;
  for (void* library : loaded_libraries()) {
    const NativeScope native(thread);
    if (const auto unload = reinterpret_cast<void (*)(JavaVM*)>(dlsym(library, "Agent_OnUnload")))
      unload(&jni::java_vm);
  }
}

AttachOutcome attach_agent(JavaThread& thread, const AgentOption& agent) {
  if (!options.enable_dynamic_agents)
    return {
        false,
        "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.\n"};
  if (agent.library == "instrument") service::load_jdk_module(thread, "java.instrument");
  try {
    const CallOut call_out(thread);
    return {true, fmt::format("return code: {}\n", start_agent(agent, "Agent_OnAttach"))};
  } catch (const StartupError& error) {
    return {false, fmt::format("{} was not loaded.\n{}\n", agent.library, error.message)};
  }
}

void request_data_dump(JavaThread& thread) {
  for (const Recipient& recipient : recipients_of(thread, JVMTI_EVENT_DATA_DUMP_REQUEST)) {
    const CallOut call_out(thread);
    if (const auto callback = recipient.callbacks.DataDumpRequest) callback(recipient.environment);
  }
}

void report_exhausted_memory(JavaThread& thread, std::string_view message) {
  static thread_local bool is_reporting = false;  // The agent may run out too.
  if (std::exchange(is_reporting, true)) return;
  const jint kind = JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR |
                    (message == "Java heap space" ? JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP : 0);
  post<&jvmtiEventCallbacks::ResourceExhausted>(thread, JVMTI_EVENT_RESOURCE_EXHAUSTED, kind, nullptr,
                                                std::string(message).c_str());
  is_reporting = false;
}

}  // namespace fermata::vm::jvmti
