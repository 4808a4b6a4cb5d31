// The JFR.* commands of jcmd, and the two options that do the same at start-up. The JDK carries them out.
#pragma once

#include <string>

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// For a command such as "JFR.start", which this release has. Each gives the output, and throws Java
// exceptions. A mistake in the arguments is answered in the output too, as on HotSpot.
std::string run_command(JavaThread& thread, std::string_view name, std::string_view arguments);
std::string explain_command(JavaThread& thread, std::string_view name);

// -XX:FlightRecorderOptions and -XX:StartFlightRecording. Throws StartupError.
void apply_options(JavaThread& thread);

}  // namespace fermata::vm::recorder
