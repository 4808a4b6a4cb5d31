// VM operations: work that needs every thread, or one thread, to stand still.
#pragma once

#include "threads/thread_registry.hpp"

namespace fermata::vm {

// At start-up, before any thread attaches. Throws StartupError.
void create_safepoint_domain();

// Runs `operation` on this thread while all others are stopped, and logs it under `name`, a literal. The
// operation must not allocate in the Java heap, call Java or throw.
void stop_the_world(JavaThread& thread, const char* name, FunctionRef<void()> operation);

// Runs `operation`, under the same rules, while the thread of the java.lang.Thread `target` stands still.
// False if that thread is not alive.
bool handshake(JavaThread& thread, const char* name, Handle target, FunctionRef<void(JavaThread&)> operation);

// The same by Carrier::mutator_id, for an operation that adds no local reference to `thread`. It may poll.
bool handshake(JavaThread& thread, const char* name, fermata_thread_id id,
               FunctionRef<void(JavaThread&)> operation);

// The same for every attached thread; the calls may overlap. False if the VM has ended.
bool handshake_all(JavaThread& thread, const char* name, FunctionRef<void(JavaThread&)> operation);

// The record of a java.lang.Thread, once that thread has attached itself. Null unless it is alive.
JavaThread* attached_record_of(JavaThread& thread, Handle target);

// Thread.suspend and Thread.resume. False if the thread is not alive, or is in that state already.
bool suspend_thread(JavaThread& thread, Handle target);
bool resume_thread(JavaThread& thread, Handle target);

// The right to hold other threads, which one thread has at a time. So nobody holds its owner between holding
// a thread and noting that, which nobody could undo.
class Suspender {
 public:
  [[nodiscard]] explicit Suspender(JavaThread& thread);
  ~Suspender();
  Suspender(const Suspender&) = delete;
  Suspender& operator=(const Suspender&) = delete;

  // By Carrier::mutator_id. The thread passes no safepoint until each hold is released. False if it has
  // ended.
  bool hold(fermata_thread_id id);
  void release(fermata_thread_id id);

 private:
  JavaThread& thread_;
};

// While `target` stands still. It throws at its next poll in Java code, never inside the VM or native code.
void throw_asynchronously(JavaThread& target, Ref throwable);

// -XX:+SafepointALot.
void start_safepoint_storm();

}  // namespace fermata::vm
