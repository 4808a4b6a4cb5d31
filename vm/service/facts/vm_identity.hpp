// How the VM was started, as tools show it.
#pragma once

#include <string>

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Empty if it was not set at start-up.
std::string initial_property(std::string_view name);
// The VM's options, with spaces between them.
std::string vm_arguments();
// Of the class library, once that has started.
std::string java_version(JavaThread& thread);

}  // namespace fermata::vm::service
