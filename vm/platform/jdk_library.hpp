// Functions that the VM borrows from the JDK's own shared libraries.
#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>

#include "support/basics.hpp"

namespace fermata::vm {

// The library stays loaded. Throws StartupError.
template <typename Function>
void bind_jdk_function(Function*& function, const std::string& java_home, const char* library,
                       const char* name) {
  void* handle = dlopen(fmt::format("{}/lib/{}", java_home, library).c_str(), RTLD_LAZY);
  function = handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  if (function == nullptr)
    throw StartupError{
        fmt::format("Fermata needs JDK 17, and cannot use this one's {}: {}", library, dlerror())};
}

}  // namespace fermata::vm
