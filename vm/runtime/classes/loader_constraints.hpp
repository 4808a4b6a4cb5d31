// Loader constraints (JVMS 5.3.4): two loaders whose classes exchange a type must mean the same by its name.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// For every class that the descriptor of `member` names. Throws LinkageError.
void constrain_loaders(JavaThread& thread, Class* user, const Member& member);
// Between the methods of a class that is being linked and those that they override or implement (JVMS 5.4.2).
void constrain_inherited_methods(JavaThread& thread, Class* klass);

// Whether `loader` may answer with `klass`; if so, that binds the loaders constrained with it. Needs
// metadata_lock.
bool satisfy_loader_constraints(Loader* loader, Class* klass);

[[noreturn]] void throw_constraint_violation(JavaThread& thread, const Loader* loader,
                                             std::string_view class_name);

// During a stop.
void forget_constraints_of_dead_loaders();

}  // namespace fermata::vm
