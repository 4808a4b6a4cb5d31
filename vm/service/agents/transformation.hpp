// The event ClassFileLoadHook, through which agents rewrite a class file before the VM reads it.
#pragma once

#include <optional>
#include <vector>

#include "runtime/loading/class_loading.hpp"

namespace fermata::vm::jvmti {

// None if no agent has changed the bytes. Otherwise what a later retransformation starts from, which is empty
// if that is the changed bytes.
using Untransformed = std::optional<std::vector<uint8_t>>;

Untransformed transform_class_file(JavaThread& thread, const Definition& definition,
                                   std::vector<uint8_t>& bytes);
// In a retransformation, the agents that cannot take part have had their say already.
Untransformed transform_again(JavaThread& thread, Class& klass, bool is_retransformation,
                              std::vector<uint8_t>& bytes);

// Once the start phase has begun.
void catch_up_on_early_transformations(JavaThread& thread);

}  // namespace fermata::vm::jvmti
