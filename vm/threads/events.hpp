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

  // For linking native methods. The first is for the blocked state. The second gives the prefixes of all
  // agents, in the order in which they were applied.
  void* (*find_in_agents)(const char* symbol) = nullptr;
  std::vector<std::string> (*native_method_prefixes)() = nullptr;
};

// Relaxed: it is set only during stops, and a stale true costs only time.
inline constinit std::atomic<bool> reports_instructions{false};
// Relaxed: it is set once, before the VM starts or in a stop that discards all compiled code.
inline constinit std::atomic<bool> reports_virtual_threads{false};

inline constinit Events events;

}  // namespace fermata::vm
