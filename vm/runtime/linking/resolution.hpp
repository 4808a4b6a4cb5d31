// Resolving symbolic references (JVMS 5.4.3). A result is kept, and so is a LinkageError.
#pragma once

#include "objects/pool.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// `index` is a constant of the right kind in the pool.
Class* resolve_class(JavaThread& thread, const Pool& pool, uint16_t index);
Field* resolve_field(JavaThread& thread, const Pool& pool, uint16_t index);
Method* resolve_method(JavaThread& thread, const Pool& pool, uint16_t index);
// The cell that holds a string, method type, method handle or dynamic constant. Primitives are boxed.
HeapSlot* resolve_constant_cell(JavaThread& thread, const Pool& pool, uint16_t index);
// Any loadable constant. Primitives are boxed.
Ref resolve_constant(JavaThread& thread, const Pool& pool, uint16_t index);

// Throws IncompatibleClassChangeError unless a method reference of this kind may name the class.
void check_kind_of_class(JavaThread& thread, const Class* referenced, bool as_interface_method);

// Likewise unless the method is static exactly if the call is. The message of a virtual call is its own.
void check_kind_of_method(JavaThread& thread, const Method& method, bool is_static_call,
                          bool is_virtual_call);

// Resolution by name. A null accessor skips access checks and loader constraints.
Field* resolve_field(JavaThread& thread, Class* accessor, Class* referenced, NameAndType member);
Method* resolve_method(JavaThread& thread, Class* accessor, Class* referenced, NameAndType member,
                       bool as_interface_method);

}  // namespace fermata::vm
