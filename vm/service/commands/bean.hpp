// The DiagnosticCommand bean, whose operations are the commands of commands.hpp.
#pragma once

namespace fermata::vm::service {

// At start-up.
void serve_diagnostic_command_bean();

}  // namespace fermata::vm::service
