#include "service/commands/management_agent.hpp"

#include <fmt/core.h>

#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "service/facts/jdk_modules.hpp"
#include "support/plain_text.hpp"
#include "support/text.hpp"

namespace fermata::vm::service {
namespace {

template <typename Result = void, typename... Arguments>
Result call_agent(JavaThread& thread, const char* name, const char* descriptor,
                  const Arguments&... arguments) {
  load_jdk_module(thread, "jdk.management.agent");
  return KnownMethod("jdk/internal/agent/Agent", name, descriptor).call<Result>(thread, arguments...);
}

}  // namespace

std::string start_local_management(JavaThread& thread, const CommandLine&) {
  call_agent(thread, "startLocalManagementAgent", "()V");
  return {};
}

std::string start_remote_management(JavaThread& thread, const CommandLine& line) {
  std::vector<std::string> properties;
  for (const Parameter& parameter : parameters_of(management_agent_syntax)) {
    if (const std::string value = line.value(std::string(parameter.name)); !value.empty())
      properties.push_back(fmt::format("com.sun.management.{}={}", parameter.name, value));
  }
  const Root text(thread, new_string(thread, join(properties, ',')));
  call_agent(thread, "startRemoteManagementAgent", "(Ljava/lang/String;)V", text);
  return {};
}

std::string stop_remote_management(JavaThread& thread, const CommandLine&) {
  call_agent(thread, "stopRemoteManagementAgent", "()V");
  return {};
}

std::string print_management_status(JavaThread& thread, const CommandLine&) {
  return encode_utf8(to_utf16(call_agent<Ref>(thread, "getManagementAgentStatus", "()Ljava/lang/String;"))) +
         '\n';
}

}  // namespace fermata::vm::service
