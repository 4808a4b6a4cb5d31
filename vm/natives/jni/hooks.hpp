// What start-up wires into ExecutionHooks to give the VM its JNI.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// As long as the JDK's header has it. Agents may replace its entries.
std::span<void*> jni_function_table();

// The first entry of a native method that is not built in.
Slot bind_and_call_native(JavaThread& thread, Method* method, Slot* arguments);

// Runs the JDK's libverify, for class files without stack maps. Throws the Java error.
void verify_by_inference(JavaThread& thread, Class* klass, const ClassFile& file);

// Opens the JDK's libjava. Throws StartupError.
void load_java_library();

}  // namespace fermata::vm
