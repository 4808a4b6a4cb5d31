// What the layers that serve tools and agents want to hear of. Start-up fills these in, before any other
// thread exists. Unless it says otherwise, each is called in the running state and may reach a safepoint.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "threads/java_thread.hpp"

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
  // While reports_instructions: the thread's top frame is about to run a bytecode.
  void (*before_instruction)(JavaThread&) = nullptr;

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

// Relaxed: it is set only during stops, and a stale true costs only time.
inline constinit std::atomic<bool> reports_instructions{false};
// Relaxed: it is set once, before the VM starts or in a stop that discards all compiled code.
inline constinit std::atomic<bool> reports_virtual_threads{false};
// Relaxed: a few allocations more or less are reported when it changes.
inline constinit std::atomic<uint32_t> allocation_listeners{0};

inline constinit Events events;

}  // namespace fermata::vm
