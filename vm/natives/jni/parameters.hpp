// Walking the parameters of a method descriptor, for calls that cross between C and Java.
#pragma once

#include <string_view>

#include "objects/slot.hpp"

namespace fermata::vm::jni {

// The descriptor has passed the format check.
template <typename Visit>
void for_each_parameter(std::string_view descriptor, Visit visit) {
  for (size_t at = 1; descriptor[at] != ')'; ++at) {
    visit(type_of(descriptor.substr(at)));
    while (descriptor[at] == '[') ++at;
    if (descriptor[at] == 'L') at = descriptor.find(';', at);
  }
}

}  // namespace fermata::vm::jni
