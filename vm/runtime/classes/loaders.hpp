// What the VM knows of a class loader. Nothing here loads a class, or reaches a safepoint.
#pragma once

#include "classfile/class_file.hpp"
#include "objects/loader.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// The record of a java.lang.ClassLoader, made on first use; the boot loader for null.
Loader* loader_of(Ref class_loader);

// The boot or platform loader, whose classes may address the VM through annotations.
bool is_privileged(const Loader* loader);

// What to lock while the loader loads a class: the loader itself, or null if it is parallel capable.
Ref loading_lock_of(const Loader* loader);

// The module that a class of this name belongs to if the loader defines it.
Module* module_of_class(Loader* loader, std::string_view name);

// A class that the loader has defined or initiated; not an array.
Class* find_loaded_class(Loader* loader, std::string_view name);

// Notes that `loader` answers with `klass` for its name, and returns what it answered first. Needs
// metadata_lock. Null if that would break a loader constraint.
Class* record_initiating_loader(Loader* loader, Class* klass);

// The loader of a reflection accessor that the JDK has generated.
bool is_accessor_loader(const Loader* loader);
// Whether classes of this loader are checked, as -Xverify says.
bool is_verified(const Loader* loader);
// For a class of this loader, with every check.
ParseOptions parse_options_for(const Loader* loader, std::string_view name);

}  // namespace fermata::vm
