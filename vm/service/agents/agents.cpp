#include "service/agents/agents.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "platform/jdk_library.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/frame_events.hpp"
#include "service/agents/execution/modes.hpp"
#include "service/agents/execution/monitors.hpp"
#include "service/agents/execution/virtual_threads.hpp"
#include "service/agents/execution/watches.hpp"
#include "service/agents/heap/allocation_samples.hpp"
#include "service/agents/heap/tags.hpp"
#include "service/agents/transformation.hpp"
#include "service/facts/jdk_modules.hpp"
#include "support/plain_text.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

// An agent's library, or the process itself if the agent is linked into it.
struct AgentCode {
  void* library;
  std::string suffix;  // Of the functions of a linked agent: "_" and its name.

  template <typename Function>
  Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(dlsym(library, (name + suffix).c_str()));
  }
};

using StartFunction = jint(JavaVM*, char* options, void* reserved);

// One for each time that an agent has started. Under settings_lock.
auto& started = immortal<std::vector<AgentCode>>();

std::vector<AgentCode> started_agents() {
  const std::lock_guard lock(settings_lock);
  return started;
}

// "L" for any path that ends in "libL.so".
std::string name_of(const AgentOption& agent) {
  std::string_view name = agent.library;
  if (!agent.is_path) return agent.library;
  name.remove_prefix(name.rfind('/') + 1);
  take_prefix(name, "lib");
  return std::string(name.substr(0, name.rfind(".so")));
}

// Throws StartupError.
AgentCode find_agent(const AgentOption& agent, const char* start_name) {
  if (AgentCode linked{dlopen(nullptr, RTLD_LAZY), "_" + name_of(agent)};
      linked.find<StartFunction>(start_name))
    return linked;
  const std::string name = agent.is_path ? agent.library : fmt::format("lib{}.so", agent.library);
  void* library = agent.is_path ? nullptr : open_jdk_library(options.java_home, name);
  if (library == nullptr) library = dlopen(name.c_str(), RTLD_LAZY);
  if (library == nullptr)
    throw StartupError{
        fmt::format("Could not find agent library {}, with error: {}", agent.library, dlerror())};
  return {library, ""};
}

// Returns what the agent's start function does. Throws StartupError.
jint start_agent(const AgentOption& agent, const char* function_name) {
  const AgentCode code = find_agent(agent, function_name);
  auto* const start = code.find<StartFunction>(function_name);
  if (start == nullptr)
    throw StartupError{
        fmt::format("Could not find {} function in the agent library {}", function_name, agent.library)};
  // Agents keep the text, and write to it.
  const jint result = start(&jni::java_vm, agent.options ? copy_text(*agent.options) : nullptr, nullptr);
  const std::lock_guard lock(settings_lock);
  if (result == JNI_OK) started.push_back(code);
  return result;
}

void* find_in_agents(const char* symbol) {
  for (const AgentCode& code : started_agents()) {
    if (void* function = dlsym(code.library, symbol)) return function;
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

void report_exhaustion(JavaThread& thread, jint resource, std::string_view message) {
  static thread_local bool is_reporting = false;  // The agent may run out too.
  if (std::exchange(is_reporting, true)) return;
  post<&jvmtiEventCallbacks::ResourceExhausted>(thread, JVMTI_EVENT_RESOURCE_EXHAUSTED,
                                                JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR | resource, nullptr,
                                                std::string(message).c_str());
  is_reporting = false;
}

void announce_thread(JavaThread& thread) {
  adopt_tracing(thread, thread.object);
  post_from_thread<&jvmtiEventCallbacks::ThreadStart>(thread, JVMTI_EVENT_THREAD_START);
}

void announce_end_of_thread(JavaThread& thread) {
  post_from_thread<&jvmtiEventCallbacks::ThreadEnd>(thread, JVMTI_EVENT_THREAD_END);
  update_modes(thread, forget_thread(thread.object));
}

}  // namespace

void load_agents() {
  events.thread_started = announce_thread;
  events.thread_ending = announce_end_of_thread;
  add_virtual_thread_hooks();
  add_frame_event_hooks();
  add_watch_hooks();
  add_monitor_hooks();
  add_collection_hooks();
  add_allocation_hook();
  events.class_file_found = transform_class_file;
  events.class_defined = [](JavaThread& thread, Class* klass) {
    post_from_thread<&jvmtiEventCallbacks::ClassLoad>(thread, JVMTI_EVENT_CLASS_LOAD, klass);
  };
  events.class_linked = [](JavaThread& thread, Class* klass) {
    post_from_thread<&jvmtiEventCallbacks::ClassPrepare>(thread, JVMTI_EVENT_CLASS_PREPARE, klass);
  };
  events.out_of_threads = [](JavaThread& thread, std::string_view message) {
    report_exhaustion(thread, JVMTI_RESOURCE_EXHAUSTED_THREADS, message);
  };
  events.find_in_agents = find_in_agents;
  events.native_method_prefixes = native_method_prefixes;
  for (const AgentOption& agent : options.agents) {
    if (start_agent(agent, "Agent_OnLoad") != JNI_OK)
      throw StartupError{fmt::format("agent library failed to init: {}", agent.library)};
  }
  phase = JVMTI_PHASE_PRIMORDIAL;
}

void enter_early_start_phase(JavaThread& thread) {
  has_started_early = true;
  post<&jvmtiEventCallbacks::VMStart>(thread, JVMTI_EVENT_VM_START);
}

void enter_start_phase(JavaThread& thread) {
  phase = JVMTI_PHASE_START;
  catch_up_on_early_transformations(thread);
  post<&jvmtiEventCallbacks::VMStart>(thread, JVMTI_EVENT_VM_START);
}

void enter_live_phase(JavaThread& thread) {
  phase = JVMTI_PHASE_LIVE;
  update_modes(thread, wanted_events());
  post_from_thread<&jvmtiEventCallbacks::VMInit>(thread, JVMTI_EVENT_VM_INIT);
  announce_thread(thread);
}

void end_agents(JavaThread& thread) {
  if (is_wanted(JVMTI_EVENT_OBJECT_FREE)) report_freed_objects(thread);
  post<&jvmtiEventCallbacks::VMDeath>(thread, JVMTI_EVENT_VM_DEATH);
  phase = JVMTI_PHASE_DEAD;
  for (const AgentCode& code : started_agents()) {
    const NativeScope native(thread);
    if (auto* const unload = code.find<void(JavaVM*)>("Agent_OnUnload")) unload(&jni::java_vm);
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
  for_each_recipient(thread, JVMTI_EVENT_DATA_DUMP_REQUEST, [&](const Recipient& recipient) {
    const CallOut call_out(thread);
    if (const auto callback = recipient.callbacks.DataDumpRequest) callback(recipient.environment);
  });
}

void report_exhausted_memory(JavaThread& thread, std::string_view message) {
  report_exhaustion(thread, message == "Java heap space" ? JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP : 0, message);
}

}  // namespace fermata::vm::jvmti
