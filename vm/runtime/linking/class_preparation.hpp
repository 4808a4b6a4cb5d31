// The last step of linking. Agents are promised that no code of a class has run when they hear of it, so that
// they can set breakpoints there.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Makes the class linked and tells the agents, unless another thread was first.
void finish_linking(JavaThread& thread, Class* klass);

// For a linked class. Returns once no other thread is telling agents of it.
void await_agents(JavaThread& thread, const Class* klass);

}  // namespace fermata::vm
