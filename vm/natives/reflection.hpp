// The objects of java.lang.reflect that stand for methods and fields. Their `slot` is the member's index in
// Class::methods or Class::fields.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// A Method or a Constructor. These load the types that the member names.
Ref new_reflected_method(JavaThread& thread, Method* method);
Ref new_reflected_field(JavaThread& thread, Field* field);

Method* method_of_reflected(Ref executable);
Field* field_of_reflected(Ref field);
// The Class[] of a Method or a Constructor.
Ref reflected_parameter_types(Ref executable);

// Initializes the class and makes an instance without running a constructor. Throws InstantiationException.
Ref allocate_instance(JavaThread& thread, Class* klass);

}  // namespace fermata::vm
