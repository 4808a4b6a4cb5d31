// Native agents, and Java agents through the JDK's library "instrument".
#pragma once

#include <jni.h>

#include "options/options.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::jvmti {

// The life of the VM, in order. The first comes before any thread attaches, and throws StartupError.
void load_agents();
void enter_early_start_phase(JavaThread& thread);  // Before any Java code has run.
void enter_start_phase(JavaThread& thread);
void enter_live_phase(JavaThread& thread);
void end_agents(JavaThread& thread);

struct AttachOutcome {
  bool was_loaded;
  std::string text;  // As the attach protocol has it.
};
AttachOutcome attach_agent(JavaThread& thread, const AgentOption& agent);

void request_data_dump(JavaThread& thread);
void report_exhausted_memory(JavaThread& thread, std::string_view message);

// JNI's GetEnv, for a version of JVMTI.
jint new_environment(void** result, jint version);

}  // namespace fermata::vm::jvmti
