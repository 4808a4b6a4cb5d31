// Turns what the lower layers announce through RecorderEvents into events.
#pragma once

namespace fermata::vm::recorder {

void listen_to_vm(bool listens);

}  // namespace fermata::vm::recorder
