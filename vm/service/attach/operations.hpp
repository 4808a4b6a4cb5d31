// The requests of the attach protocol.
#pragma once

#include <array>
#include <string>

#include "runtime/java_thread.hpp"

namespace fermata::vm::service {

using Arguments = std::array<std::string, 3>;

struct Reply {
  static constexpr int failed = -1;
  int status = 0;
  std::string text{};
};

// Throws nothing: a failure is a reply.
Reply run_attach_operation(JavaThread& thread, std::string_view name, const Arguments& arguments);

}  // namespace fermata::vm::service
