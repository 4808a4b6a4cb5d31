// Turns a fatal signal into a report, and then into SIGABRT.
#pragma once

namespace fermata::vm::service {

// At start-up, before the handlers that pass on the faults they do not expect. A signal that the host program
// handles stays the host's. `clean_up` is called from the handler.
void install_crash_handler(void (*clean_up)());

}  // namespace fermata::vm::service
