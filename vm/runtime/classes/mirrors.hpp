// Making the records of classes, and the mirrors that stand for them in Java.
#pragma once

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// Throws IllegalArgumentException for void, and past 255 dimensions.
Class* array_class_of(JavaThread& thread, Class* component);

namespace mirror_fields {
inline constinit KnownField<Ref> module{"java/lang/Class", "module"};
inline constinit KnownField<Ref> class_loader{"java/lang/Class", "classLoader"};
inline constinit KnownField<Ref> class_data{"java/lang/Class", "classData"};
inline constinit KnownField<Ref> protection_domain{"java/lang/Class", "protectionDomain"};
inline constinit KnownField<Ref> signers{"java/lang/Class", "signers"};
}  // namespace mirror_fields

// The record of a named java.lang.Module; null in an unnamed one, whose record is its loader's.
inline constinit KnownField<Module*> module_record{"java/lang/Module", "vm_module"};

// A class that is not yet laid out. Throws OutOfMemoryError when the class space is full.
std::unique_ptr<Class> new_class(JavaThread& thread, std::string name, Loader* loader, Module* module);

// The java.lang.Module, even before the class has a mirror. Null until Java has defined it.
Ref module_object_of(const Class* klass);
// The caller keeps the result alive until the class is in its group.
Ref create_mirror(JavaThread& thread, Class* klass);
// Destroys a class that lost a race, and leaves its mirror standing for none.
void disown_class(std::unique_ptr<Class> klass);
// Gives the classes loaded so far their module, once core.java_base->object is set.
void fill_in_early_modules();

}  // namespace fermata::vm
