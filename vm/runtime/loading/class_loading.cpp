// Finds classes by name, through the boot class path or a loader's loadClass.
#include "runtime/loading/class_loading.hpp"

#include <fmt/core.h>

#include <map>

#include "classfile/descriptor.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/loading/boot_class_path.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> parent_field{"java/lang/ClassLoader", "parent"};
constinit KnownMethod load_class_method{"java/lang/ClassLoader", "loadClass",
                                        "(Ljava/lang/String;)Ljava/lang/Class;"};

auto& boot_package_locations =
    immortal<std::map<std::string, std::string, std::less<>>>();  // Under metadata_lock.

Class* load_from_boot_path(JavaThread& thread, std::string_view name) {
  if (name.find('.') != std::string_view::npos || name.starts_with('/')) return nullptr;
  Module* module = module_of_class(core.boot_loader, name);
  std::optional<FoundClassFile> found;
  {
    const BlockedScope blocked(thread);
    found = find_boot_class_file(module->name, name);
  }
  if (!found) return nullptr;
  define_class(thread, {.loader = core.boot_loader, .name = name, .source = found->source, .may_race = true},
               std::move(found->bytes));
  const std::lock_guard lock(metadata_lock);
  if (!package_of(name).empty() && !boot_package_locations.contains(package_of(name))) {
    boot_package_locations.emplace(package_of(name),
                                   module->is_named() ? "jrt:/" + module->name : found->source);
  }
  return core.boot_loader->classes.at(name);
}

// A call of loadClass that has not returned.
struct PendingRequest {
  const Loader* loader;  // Null if it is parallel capable: HotSpot lets such a loader ask again.
  std::string_view name;
  const PendingRequest* outer;
};

constinit thread_local const PendingRequest* innermost_request = nullptr;

Class* load_through_java(JavaThread& thread, Loader* loader, std::string_view name) {
  const Root object(thread, loader->object);
  const MonitorScope lock(thread, loading_lock_of(loader));
  if (Class* known = find_loaded_class(loader, name)) return known;
  const PendingRequest request{loading_lock_of(loader) != nullptr ? loader : nullptr, name,
                               innermost_request};
  for (const PendingRequest* outer = request.outer; outer != nullptr; outer = outer->outer) {
    if (outer->loader == loader && outer->name == name)
      throw_new(thread, "java/lang/ClassCircularityError", name);
  }
  innermost_request = &request;
  const ScopeExit answered([&] { innermost_request = request.outer; });
  const Root java_name(thread, new_string(thread, external_class_name(name)));
  const Ref mirror = load_class_method.call_virtual<Ref>(thread, object, java_name);
  if (mirror == nullptr || class_of_mirror(mirror)->name != name || class_of_mirror(mirror)->is_primitive())
    return nullptr;
  {
    const std::lock_guard metadata(metadata_lock);
    if (Class* first = record_initiating_loader(loader, class_of_mirror(mirror))) return first;
  }
  throw_constraint_violation(thread, loader, external_class_name(name));
}

Class* load_or_null(JavaThread& thread, Loader* loader, std::string_view name);

Class* load_array_or_null(JavaThread& thread, Loader* loader, std::string_view name) {
  if (!is_valid_class_name(name)) return nullptr;
  const size_t dimensions = name.find_first_not_of('[');
  const std::string_view element = name.substr(dimensions);
  Class* klass = element.size() == 1 ? primitive_class(type_of(element))
                                     : load_or_null(thread, loader, element.substr(1, element.size() - 2));
  for (size_t made = 0; klass != nullptr && made < dimensions; ++made) klass = array_class_of(thread, klass);
  return klass;
}

Class* load_or_null(JavaThread& thread, Loader* loader, std::string_view name) {
  note_possible_safepoint();
  if (name.starts_with('[')) return load_array_or_null(thread, loader, name);
  if (Class* known = find_loaded_class(loader, name)) return known;
  check_native_stack(thread);
  if (loader->is_boot()) return load_from_boot_path(thread, name);
  // A reflection accessor has a loader of its own only so that it can be unloaded.
  if (is_accessor_loader(loader)) {
    return load_or_null(thread, loader_of(parent_field.get(loader->object)), name);
  }
  return load_through_java(thread, loader, name);
}

}  // namespace

Class* load_boot_class_or_null(JavaThread& thread, std::string_view name) {
  return load_or_null(thread, core.boot_loader, name);
}

Class* load_class_by_request(JavaThread& thread, Loader* loader, std::string_view name) {
  if (Class* klass = load_or_null(thread, loader, name)) return klass;
  throw_new(thread, errors::class_not_found, name);
}

Class* load_class(JavaThread& thread, Loader* loader, std::string_view name) {
  Root cause(thread);
  try {
    if (Class* klass = load_or_null(thread, loader, name)) return klass;
  } catch (const JavaException&) {
    if (!is_instance_of(thread.exceptions.pending, errors::class_not_found)) throw;
    cause.set(take_pending_exception(thread));
  }
  throw_new(thread, errors::no_class_definition, name, cause);
}

Class* load_type(JavaThread& thread, Class* context, std::string_view descriptor) {
  if (descriptor.size() == 1) return primitive_class(type_of(descriptor));
  return load_class(thread, context->loader,
                    descriptor[0] == '[' ? descriptor : descriptor.substr(1, descriptor.size() - 2));
}

std::optional<std::string> boot_package_location(std::string_view package) {
  const std::lock_guard lock(metadata_lock);
  const auto entry = boot_package_locations.find(package);
  return entry != boot_package_locations.end() ? std::optional(entry->second) : std::nullopt;
}

std::vector<std::string> boot_package_names() {
  const std::lock_guard lock(metadata_lock);
  std::vector<std::string> names;
  names.reserve(boot_package_locations.size());
  for (const auto& [name, location] : boot_package_locations) names.push_back(name);
  return names;
}

}  // namespace fermata::vm
