// java.lang.ClassLoader and the JDK's other ways to define and find classes.
#include <fmt/core.h>

#include "classfile/descriptor.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/raw_memory.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/member_access.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

std::vector<uint8_t> copy_out(JavaThread& thread, Place from, int32_t length) {
  std::vector<uint8_t> bytes;
  {
    const BlockedScope blocked(thread);  // Zeroing touches fresh pages.
    bytes.resize(length);
  }
  copy_memory(thread, from, Place::at(bytes.data()), length);
  return bytes;
}

std::vector<uint8_t> array_region(JavaThread& thread, Handle array, int32_t offset, int32_t length) {
  require_non_null(thread, array);
  if (length < 0) throw_new(thread, errors::array_index);
  if (offset < 0 || offset > array->length - length) {
    throw_new(thread, errors::array_index,
              fmt::format("Array region {}..{} out of bounds for length {}", offset, int64_t{offset} + length,
                          array->length));
  }
  return copy_out(thread, {array, int64_t{Object::elements_offset} + offset}, length);
}

Ref define(JavaThread& thread, Handle loader, Handle java_name, std::vector<uint8_t> bytes, Handle domain,
           Handle java_source) {
  const std::string name = to_internal_name(java_name), source = text_or_empty(java_source);
  if (!java_name.is_null() && name.empty())
    throw_new(thread, errors::no_class_definition, "Empty class name");
  const Definition definition{
      .loader = loader_of(loader), .name = name, .protection_domain = domain, .source = source};
  return define_class(thread, definition, std::move(bytes));
}

Ref define_from_array(JavaThread& thread, Handle loader, Handle name, Handle array, int32_t offset,
                      int32_t length, Handle domain, Handle source) {
  return define(thread, loader, name, array_region(thread, array, offset, length), domain, source);
}

// The buffer is direct, and the range is its position and what remains.
Ref define_from_buffer(JavaThread& thread, Handle loader, Handle name, Handle buffer, int32_t offset,
                       int32_t length, Handle domain, Handle source) {
  const Place start = Place::at(buffer_fields::address.get(buffer) + offset);
  return define(thread, loader, name, copy_out(thread, start, length), domain, source);
}

Ref define_for_lookup(JavaThread& thread, Unused, Class& lookup, Handle java_name, Handle array,
                      int32_t offset, int32_t length, Handle domain, bool initialize, int32_t flags,
                      Handle class_data) {
  constexpr int32_t nestmate = 1, hidden = 2, strong = 4, vm_annotations = 8;
  const std::string name = to_internal_name(java_name), source = lookup.external_name();
  const Definition definition{
      .loader = lookup.loader,
      .name = name,
      .protection_domain = domain,
      .source = source,
      .is_hidden = (flags & hidden) != 0,
      .is_strong = (flags & strong) != 0,
      .honours_vm_annotations = (flags & vm_annotations) != 0,
      .nest_host = (flags & nestmate) != 0 ? nest_host_of(thread, &lookup) : nullptr,
      .class_data = class_data,
  };
  const Root mirror(thread, define_class(thread, definition, array_region(thread, array, offset, length)));
  Class* klass = class_of_mirror(mirror.get());
  if ((!definition.is_hidden || definition.nest_host != nullptr) && !klass->is_in_package_of(&lookup)) {
    throw_new(thread, errors::illegal_argument, "Lookup class and defined class are in different packages");
  }
  if (initialize) {
    initialize_class(thread, klass);
  } else {
    link_class(thread, klass);
  }
  return mirror;
}

Class* find_bootstrap_class(JavaThread& thread, Handle java_name) {
  const std::string name = to_internal_name(java_name);
  return is_valid_class_name(name) ? load_boot_class_or_null(thread, name) : nullptr;
}

Class* find_loaded(JavaThread&, Handle self, Handle name) {
  return find_loaded_class(loader_of(self), to_internal_name(name));
}

constexpr Builtin class_loader_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<define_for_lookup>("defineClass0"),
    builtin<define_from_array>("defineClass1"),
    builtin<define_from_buffer>("defineClass2"),
    builtin<find_bootstrap_class>("findBootstrapClass"),
    builtin<find_loaded>("findLoadedClass0"),
};

Ref define_unsafely(JavaThread& thread, Unused, Handle name, Handle array, int32_t offset, int32_t length,
                    Handle loader, Handle domain) {
  return define_from_array(thread, loader, name, array, offset, length, domain, {});
}

constexpr Builtin unsafe_methods[] = {builtin<define_unsafely>("defineClass0")};

// Class data sharing is off, so there is never anything in an archive. The JDK calls the natives that write
// one only after these have answered true.
bool is_off(JavaThread&) { return false; }
int32_t no_features(JavaThread&) { return 0; }
bool needs_barrier(JavaThread&, Unused) { return false; }
int64_t no_seed(JavaThread&) { return 0; }
void initialize_from_archive(JavaThread&, Unused) {}
void dump_archive(JavaThread& thread, Unused) {
  throw_new(thread, errors::unsupported_operation, "Fermata has no class data sharing");
}

constexpr Builtin sharing_methods[] = {
    builtin<is_off>("isDumpingClassList0"),
    builtin<is_off>("isDumpingArchive0"),
    builtin<is_off>("isSharingEnabled0"),
    builtin<no_features>("getCDSConfigStatus"),
    builtin<needs_barrier>("needsClassInitBarrier0"),
    builtin<no_seed>("getRandomSeedForDumping"),
    builtin<initialize_from_archive>("initializeFromArchive"),
    builtin<dump_archive>("dumpClassList"),
    builtin<dump_archive>("dumpDynamicArchive"),
};

}  // namespace

extern const BuiltinClass class_loader_builtins{"java/lang/ClassLoader", class_loader_methods};
extern const BuiltinClass unsafe_definition_builtins{"jdk/internal/misc/Unsafe", unsafe_methods};
extern const BuiltinClass class_data_sharing_builtins{"jdk/internal/misc/CDS", sharing_methods};

}  // namespace fermata::vm
