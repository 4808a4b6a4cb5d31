// The event ClassFileLoadHook, through which agents rewrite a class file before the VM reads it.
#pragma once

#include <vector>

#include "runtime/class_loading.hpp"

namespace fermata::vm::jvmti {

// Both change `bytes`. They return what a later retransformation starts from, or nothing if that is `bytes`.

std::vector<uint8_t> transform_class_file(JavaThread& thread, const Definition& definition,
                                          std::vector<uint8_t>& bytes);
// In a retransformation, the agents that cannot take part have had their say already.
std::vector<uint8_t> transform_again(JavaThread& thread, Class& klass, bool is_retransformation,
                                     std::vector<uint8_t>& bytes);

// Once the start phase has begun.
void catch_up_on_early_transformations(JavaThread& thread);

}  // namespace fermata::vm::jvmti
