// Turns a class file into a class (JVMS 5.3.5).
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "classfile/descriptor.hpp"
#include "frames/compiler.hpp"
#include "logging/log.hpp"
#include "objects/core_classes.hpp"
#include "objects/layout.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/collector.hpp"
#include "runtime/allocation/metaspace.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/classes/origins.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/loading/class_loading.hpp"
#include "runtime/loading/shortcuts.hpp"
#include "runtime/monitors/monitors.hpp"
#include "threads/blocked_output.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

constinit KnownMethod add_class{"java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V"};

std::unique_ptr<ClassFile> parse(JavaThread& thread, const Definition& definition,
                                 std::vector<uint8_t> bytes) {
  ParseOptions parse_options = parse_options_for(definition.loader, definition.name);
  parse_options.trusted = !is_verified(definition.loader);
  parse_options.privileged |= definition.honours_vm_annotations;
  const BlockedScope blocked(thread);
  const ScopeExit count_time(
      [start = monotonic_nanoseconds()] { class_counts.nanoseconds += monotonic_nanoseconds() - start; });
  return parse_class_file(std::move(bytes), parse_options);
}

void check_name(JavaThread& thread, const Definition& definition, std::string_view name) {
  if (!definition.is_hidden && !definition.name.empty() && name != definition.name) {
    throw_new(thread, errors::no_class_definition, fmt::format("{} (wrong name: {})", definition.name, name));
  }
  if (name.starts_with("java/") && !is_privileged(definition.loader)) {
    throw_new(thread, "java/lang/SecurityException",
              "Prohibited package name: " + external_class_name(package_of(name)));
  }
}

bool permits(JavaThread& thread, Class& sealed, const Class& klass) {
  const Pool pool(&sealed);
  if (!pool.file->permitted_subclasses) return true;
  return sealed.module == klass.module && (klass.is_public() || klass.is_in_package_of(&sealed)) &&
         lists_class(thread, pool, *pool.file->permitted_subclasses, klass);
}

[[noreturn]] void refuse_supertype(JavaThread& thread, const char* error, const Class& klass,
                                   std::string_view relation, const Class* super,
                                   std::string_view remark = {}) {
  throw_new(thread, error,
            fmt::format("class {} {} {}{}", klass.external_name(), relation, super->external_name(), remark));
}

Class* load_supertype(JavaThread& thread, Class& klass, uint16_t index, bool as_interface) {
  thread.poll();
  Class* super = load_class(thread, klass.loader, klass.constants().text_of(index));
  if (as_interface && !super->is_interface()) {
    refuse_supertype(thread, errors::incompatible_class_change, klass, "can not implement", super,
                     fmt::format(", because it is not an interface ({})", describe_origin(super)));
  }
  if (!as_interface && super->is_interface())
    refuse_supertype(thread, errors::incompatible_class_change, klass, "has interface", super,
                     " as super class");
  return super;
}

void check_supertype(JavaThread& thread, Class& klass, Class* super) {
  thread.poll();
  const bool as_interface = super->is_interface();
  const char* const incompatible = errors::incompatible_class_change;
  if (super->is_final())
    refuse_supertype(thread, incompatible, klass, "cannot inherit from final class", super);
  if (!permits(thread, *super, klass)) {
    if (jdk_release().has_reworded_supertype_errors) {
      throw_new(
          thread, incompatible,
          fmt::format("Failed listed permitted subclass check: class {} is not a permitted subclass of {}",
                      klass.external_name(), super->external_name()));
    }
    refuse_supertype(thread, incompatible, klass,
                     as_interface ? "cannot implement sealed interface" : "cannot inherit from sealed class",
                     super);
  }
  const bool extends_accessor = is_reflection_accessor(super);
  if (extends_accessor ? !klass.loader->is_boot() && !is_accessor_loader(klass.loader)
                       : !can_access_class(&klass, super)) {
    if (super->is_public() && !extends_accessor) {
      throw_new(thread, errors::illegal_access,
                (as_interface ? "superinterface check failed: " : "superclass access check failed: ") +
                    describe_module_refusal(thread, &klass, super));
    }
    refuse_supertype(thread, errors::illegal_access, klass,
                     as_interface           ? "cannot access its superinterface"
                     : super->is_abstract() ? "cannot access its abstract superclass"
                                            : "cannot access its superclass",
                     super, fmt::format(" ({})", describe_origins(&klass, super)));
  }
}

void load_supertypes(JavaThread& thread, Class& klass) {
  const ClassFile& file = *klass.file;
  const PendingDefinition self{klass.loader, klass.name};
  if (std::ranges::find(thread.pending_definitions, self) != thread.pending_definitions.end()) {
    throw_new(thread, "java/lang/ClassCircularityError", klass.name);
  }
  thread.pending_definitions.push_back(self);
  const ScopeExit done([&] { thread.pending_definitions.pop_back(); });
  klass.interfaces.reserve(file.interfaces.size());
  for (const uint16_t index : file.interfaces)
    klass.interfaces.push_back(load_supertype(thread, klass, index, true));
  if (file.super_class != 0) klass.super = load_supertype(thread, klass, file.super_class, false);
  // In HotSpot's order, which shows when more than one check fails.
  if (klass.super != nullptr) check_supertype(thread, klass, klass.super);
  for (Class* interface : std::views::reverse(klass.interfaces)) check_supertype(thread, klass, interface);
}

void lay_out(JavaThread& thread, Class& klass) {
  std::vector<const SubclassFact*> established;
  {
    const BlockedScope blocked(thread);
    established = lay_out_class(klass, execution_hooks.interpret, execution_hooks.bind_native);
  }
  if (compiler != nullptr) compiler->note_subclass(thread, established);
}

// The class is not published yet, so the stores to its atomics have no partners.
std::unique_ptr<Class> derive_class(JavaThread& thread, const Definition& definition,
                                    std::vector<uint8_t> bytes) {
  std::optional<std::vector<uint8_t>> untransformed = events.class_file_found(thread, definition, bytes);
  std::unique_ptr<ClassFile> file = parse(thread, definition, std::move(bytes));
  if (untransformed) file->untransformed_bytes = std::move(*untransformed);
  check_name(thread, definition, file->name());
  // The JDK makes hidden classes for many packages from one template.
  const std::string_view name = definition.name.empty() ? file->name() : definition.name;
  std::unique_ptr<Class> klass =
      new_class(thread, std::string(name), definition.loader, module_of_class(definition.loader, name));
  klass->flags = file->flags;
  klass->file = std::move(file);
  if (definition.is_hidden) {
    klass->is_hidden = true;
    klass->name += fmt::format("+{:#018x}", reinterpret_cast<uintptr_t>(klass.get()));
    klass->nest_host = definition.nest_host != nullptr ? definition.nest_host : klass.get();
  }
  load_supertypes(thread, *klass);
  events.class_derived(thread, *klass);
  lay_out(thread, *klass);
  // HotSpot maps the classes of java.base from a shared archive, outside the limit. They cannot leak.
  if (!definition.may_race || klass->module != core.java_base) charge_metaspace(thread, *klass);
  klass->resolved[klass->file->this_class] = klass.get();
  if (!klass->loader->is_boot() || definition.is_hidden) return klass;
  execution_hooks.bind_builtins(klass.get());
  const bool is_from_image = !untransformed && definition.source.starts_with("jrt:/");
  if (!is_from_image) forbid_shortcuts_where_changed(thread, *klass);
  return klass;
}

void add_to_group(std::unique_ptr<Class> klass, const Definition& definition) {
  if (definition.is_hidden && !definition.is_strong) {
    klass->group = &class_groups.add();
    klass->group->dependencies.insert(definition.loader->group);
  }
  if (definition.nest_host != nullptr) klass->group->dependencies.insert(definition.nest_host->group);
  class_counts.loaded_bytes += std::ssize(klass->file->bytes);
  klass->group->classes.push_back(std::move(klass));
  class_counts.loaded.fetch_add(1, std::memory_order_relaxed);  // A statistic, with no partner.
}

// Returns the class that the loader now has under the name; null if a constraint forbids this one.
Class* publish(std::unique_ptr<Class> klass, const Definition& definition) {
  const std::lock_guard lock(metadata_lock);
  Class* winner =
      definition.is_hidden ? klass.get() : record_initiating_loader(definition.loader, klass.get());
  if (winner == klass.get()) {
    add_to_group(std::move(klass), definition);
  } else {
    disown_class(std::move(klass));
  }
  return winner;
}

void log_definition(JavaThread& thread, const Class* klass, std::string_view source) {
  if (!is_logged(LogTopic::class_load)) return;
  const std::string line =
      fmt::format("{} source: {}", klass->external_name(), source.empty() ? "__JVM_DefineClass__" : source);
  write_log_blocked(thread, LogTopic::class_load, line);
}

}  // namespace

Ref define_class(JavaThread& thread, const Definition& definition, std::vector<uint8_t> bytes) {
  Loader* const loader = definition.loader;
  const Root loader_object(thread, loader->object);
  if (!loader->is_boot() || definition.is_hidden) collector->note_new_class(thread);
  const MonitorScope lock(thread, definition.is_hidden ? Ref() : loading_lock_of(loader));

  std::unique_ptr<Class> klass;
  try {
    klass = derive_class(thread, definition, std::move(bytes));
  } catch (const ClassFileError& error) {
    throw_class_file_error(thread, error);
  }
  Root mirror(thread);
  if (core.klass != nullptr) {
    mirror.set(create_mirror(thread, klass.get()));
    mirror_fields::protection_domain.set(mirror, definition.protection_domain);
    mirror_fields::class_data.set(mirror, definition.class_data);
  }

  const std::string name = klass->external_name();
  Class* const defined = klass.get();
  Class* const winner = publish(std::move(klass), definition);
  if (winner != defined) {
    if (winner == nullptr) throw_constraint_violation(thread, loader, name);
    if (definition.may_race) return winner->mirror();
    throw_new(thread, errors::linkage,
              fmt::format("loader {} attempted duplicate class definition for {}. ({})",
                          describe_loader(loader), name, describe_origin(winner)));
  }
  if (!loader->is_boot() && !definition.is_hidden) add_class.call_virtual(thread, loader_object, mirror);
  log_definition(thread, defined, definition.source);
  events.class_defined(thread, defined);
  return mirror;
}

}  // namespace fermata::vm
