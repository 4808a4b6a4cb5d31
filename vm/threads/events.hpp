// What the layers that serve tools and agents want to hear of. Start-up fills these in, before any other
// thread exists. Unless it says otherwise, each is called in the running state and may reach a safepoint.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "threads/handles.hpp"

namespace fermata::vm {

struct Definition;

struct Events {
  // If are_stops_logged(): on the stop's requester, once that is blocked.
  void (*stop_ended)(const fermata_stop_record&) = [](const fermata_stop_record&) {};
  // SIGQUIT has come. True if a tool sent it in order to attach, and no thread dump is wanted.
  bool (*quit_signalled)(JavaThread&) = [](JavaThread&) { return false; };
  void (*out_of_memory)(JavaThread&, std::string_view message) = [](JavaThread&, std::string_view) {};
  // No thread could be started; an OutOfMemoryError follows.
  void (*out_of_threads)(JavaThread&, std::string_view message) = nullptr;
  // Before a full collection and after it, on the thread that asks for it.
  void (*full_collection)(JavaThread&, bool has_collected) = [](JavaThread&, bool) {};
  // The shutdown hooks have run. May be called again, by another thread that halts the VM.
  void (*exiting)(JavaThread&) = [](JavaThread&) {};
  // HotSpotDiagnosticMXBean.dumpHeap. Throws IOException.
  void (*dump_heap)(JavaThread&, const std::string& path, bool collects_first) = nullptr;

  // On the thread itself, while it has its java.lang.Thread.
  void (*thread_started)(JavaThread&) = nullptr;
  void (*thread_ending)(JavaThread&) = nullptr;
  // These four only while reports_virtual_threads, and with the virtual thread as `current_object`.
  void (*virtual_thread_started)(JavaThread&) = nullptr;
  void (*virtual_thread_ending)(JavaThread&) = nullptr;
  // Before its frames are on the stack, with no safepoint in between, and after they have left it.
  void (*virtual_thread_mounting)(JavaThread&) = nullptr;
  void (*virtual_thread_unmounted)(JavaThread&) = nullptr;
  // May change the bytes. If it has, it returns ClassFile::untransformed_bytes.
  std::optional<std::vector<uint8_t>> (*class_file_found)(JavaThread&, const Definition&,
                                                          std::vector<uint8_t>&) = nullptr;
  void (*class_defined)(JavaThread&, Class*) = nullptr;
  void (*class_linked)(JavaThread&, Class*) = nullptr;

  // While watches_instructions: whether agents want to hear before this one runs. `code` is the method's form
  // without subroutines. Reaches no safepoint.
  bool (*is_watched)(const Method&, const Code& code, uint32_t bci, uint32_t bci_in_file) = nullptr;
  // All that follow are about the top frame. This one: it is traced or its instruction is watched, and its
  // operands end at `top`. May throw what the instruction would.
  void (*before_instruction)(JavaThread&, const Slot* top) = nullptr;
  // These two while it is traced. There is no result if an exception is pending.
  void (*method_entered)(JavaThread&) = nullptr;
  void (*method_exiting)(JavaThread&, Slot result) = nullptr;
  // It had the flag reports_exit. One that a debugger drops is only forgotten.
  void (*frame_ending)(JavaThread&, bool is_dropped) = nullptr;
  void (*early_exit_ended)(JavaThread&) = nullptr;
  // These two while reports_exceptions. The first is about the pending exception.
  void (*exception_thrown)(JavaThread&) = nullptr;
  void (*exception_caught)(JavaThread&, Handle exception) = nullptr;
  // Through JNI, for a field that is_watched. `stored` is null for a load.
  void (*field_used)(JavaThread&, const Field&, Handle object, const Slot* stored) = nullptr;

  // While samples_allocations: the program has made this object, outside any fast path.
  void (*may_sample)(JavaThread&, Handle object) = nullptr;

  // These three while reports_monitors.
  void (*monitor_contended)(JavaThread&, Handle object, bool has_entered) = nullptr;
  void (*monitor_waiting)(JavaThread&, Handle object, int64_t milliseconds) = nullptr;
  void (*monitor_waited)(JavaThread&, Handle object, bool has_timed_out) = nullptr;

  // Within the stop of a young or a full collection, before it and after it.
  void (*collecting)(bool has_finished) = [](bool) {};
  // A collection may have cleared weak references: to young objects, or after a marking to any. No safepoint.
  void (*weak_roots_cleared)(bool has_marked) = [](bool) {};

  // A new class has its supertypes, and is not laid out yet. May replace its file by one with more members.
  void (*class_derived)(JavaThread&, Class&) = [](JavaThread&, Class&) {};
  // Just before the class's own initializer, and as if it were a part of that.
  void (*class_initializing)(JavaThread&, Class&) = [](JavaThread&, Class&) {};
  // While allocation_listeners is not 0: the object has not fitted into the thread's buffer. It is the first
  // in a new one of `buffer_size` bytes, or else that is 0. It has its class and length. The caller may go on
  // to fill it without barriers, so this must reach no safepoint.
  void (*allocated_slowly)(JavaThread&, Ref object, size_t size, size_t buffer_size) = nullptr;

  // For linking native methods. The first is for the blocked state. The second gives the prefixes of all
  // agents, in the order in which they were applied.
  void* (*find_in_agents)(const char* symbol) = nullptr;
  std::vector<std::string> (*native_method_prefixes)() = nullptr;
};

// It changes only during stops.
inline constinit bool watches_instructions = false;
// Relaxed: it changes while the compiler is paused, and a thread that is already throwing may miss that.
inline constinit std::atomic<bool> reports_exceptions{false};
// Relaxed: a thread that is already waiting or allocating may miss a change.
inline constinit std::atomic<bool> reports_monitors{false}, samples_allocations{false};
// Relaxed: each is set once, before the VM starts or in a stop that discards all compiled code.
inline constinit std::atomic<bool> reports_virtual_threads{false}, keeps_dead_locals{false};
// Relaxed: a few allocations more or less are reported when it changes.
inline constinit std::atomic<uint32_t> allocation_listeners{0};

inline constinit Events events;

}  // namespace fermata::vm
