// Functions that the VM borrows from the JDK's own shared libraries.
#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>

#include "support/basics.hpp"

namespace fermata::vm {

// A library of the JDK's folder lib, which stays loaded. Null if it cannot be; dlerror then says why.
inline void* open_jdk_library(const std::string& java_home, std::string_view library) {
  return dlopen(fmt::format("{}/lib/{}", java_home, library).c_str(), RTLD_LAZY);
}

// Throws StartupError.
template <typename Function>
void bind_jdk_function(Function*& function, const std::string& java_home, const char* library,
                       const char* name) {
  void* handle = open_jdk_library(java_home, library);
  function = handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  if (function == nullptr)
    throw StartupError{fmt::format("Fermata cannot use this JDK's {}: {}", library, dlerror())};
}

}  // namespace fermata::vm
