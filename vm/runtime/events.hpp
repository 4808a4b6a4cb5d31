// What the layers that serve tools and agents want to hear of. Start-up fills these in, before any other
// thread exists. Unless it says otherwise, each is called in the running state and may reach a safepoint.
#pragma once

#include <vector>

#include "runtime/java_thread.hpp"

namespace fermata::vm {

struct Events {
  // If are_stops_logged(): on the stop's requester, once that is blocked.
  void (*stop_ended)(const fermata_stop_record&) = [](const fermata_stop_record&) {};
  // SIGQUIT has come. True if a tool sent it in order to attach, and no thread dump is wanted.
  bool (*quit_signalled)(JavaThread&) = [](JavaThread&) { return false; };
  void (*out_of_memory)(JavaThread&, std::string_view message) = [](JavaThread&, std::string_view) {};
  // The shutdown hooks have run. May be called again, by another thread that halts the VM.
  void (*exiting)(JavaThread&) = [](JavaThread&) {};
};

inline constinit Events events;

}  // namespace fermata::vm
