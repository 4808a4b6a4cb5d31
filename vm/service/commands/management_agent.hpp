// The commands that start and stop the JDK's JMX agent.
#pragma once

#include "service/commands/command_line.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

constexpr std::string_view management_agent_syntax =
    "[config.file=PATH] [jmxremote.host=HOST] [jmxremote.port=N] [jmxremote.rmi.port=N] "
    "[jmxremote.ssl=BOOLEAN] [jmxremote.registry.ssl=BOOLEAN] [jmxremote.authenticate=BOOLEAN] "
    "[jmxremote.password.file=PATH] [jmxremote.access.file=PATH] [jmxremote.login.config=NAME] "
    "[jmxremote.ssl.enabled.cipher.suites=LIST] [jmxremote.ssl.enabled.protocols=LIST] "
    "[jmxremote.ssl.need.client.auth=BOOLEAN] [jmxremote.ssl.config.file=PATH] "
    "[jmxremote.autodiscovery=BOOLEAN] [jdp.port=N] [jdp.address=ADDRESS] [jdp.source_addr=ADDRESS] "
    "[jdp.ttl=N] [jdp.pause=SECONDS] [jdp.name=NAME]";

// JConsole and VisualVM send this, and then connect to the address among the agent properties.
std::string start_local_management(JavaThread& thread, const CommandLine& line);
std::string start_remote_management(JavaThread& thread, const CommandLine& line);
std::string stop_remote_management(JavaThread& thread, const CommandLine& line);
std::string print_management_status(JavaThread& thread, const CommandLine& line);

}  // namespace fermata::vm::service
