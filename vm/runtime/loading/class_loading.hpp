// Finding and defining classes (JVMS 5.3). Names are internal ones, with slashes, and may name arrays.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/classes/loaders.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {

// Null if the boot loader has no such class.
Class* load_boot_class_or_null(JavaThread& thread, std::string_view name);
// For Class.forName: a missing class gives ClassNotFoundException.
Class* load_class_by_request(JavaThread& thread, Loader* loader, std::string_view name);
// For linking and JNI: a missing class gives NoClassDefFoundError.
Class* load_class(JavaThread& thread, Loader* loader, std::string_view name);
// The type that a field descriptor, or "V", names in `context`.
Class* load_type(JavaThread& thread, Class* context, std::string_view descriptor);

struct Definition {
  Loader* loader = nullptr;
  std::string_view name;  // Empty to take the name in the file.
  Handle protection_domain{};
  std::string_view source{};  // For the log.
  bool may_race = false;      // If another thread defines the class first, return that one.

  // Lookup.defineHiddenClass.
  bool is_hidden = false;
  bool is_strong = false;
  bool honours_vm_annotations = false;
  Class* nest_host = nullptr;
  Handle class_data{};
};

// Returns the mirror, which is all that keeps a weak hidden class.
Ref define_class(JavaThread& thread, const Definition& definition, std::vector<uint8_t> bytes);

// Where the boot loader found classes of the package: "jrt:/module" or a path. Empty if it has loaded none.
std::optional<std::string> boot_package_location(std::string_view package);
std::vector<std::string> boot_package_names();

// Statistics, whose accesses have no partners.
struct ClassCounts {
  std::atomic<int64_t> loaded{0}, unloaded{0};
  std::atomic<int64_t> loaded_bytes{0}, unloaded_bytes{0};  // Of class files.
  std::atomic<int64_t> nanoseconds{0};                      // Spent parsing them.
};
inline constinit ClassCounts class_counts;

}  // namespace fermata::vm
