#include "service/recorder/event_classes.hpp"

#include "natives/java_values.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/initialization.hpp"
#include "service/recorder/descriptions.hpp"
#include "service/recorder/dialect.hpp"
#include "service/recorder/event.hpp"
#include "service/recorder/event_members.hpp"

namespace fermata::vm::recorder {
namespace {

constexpr std::string_view public_root = "jdk/jfr/Event", internal_root = "jdk/internal/event/Event";

struct Registry {
  Mutex<LockRank::event_classes> lock;   // Taken only in the running state.
  std::map<uint64_t, int64_t> type_ids;  // By identity_of.
  int64_t last_type_id = first_class_type_id;
  struct Configured {
    Object** mirror;  // A weak global reference.
    uint64_t identity;
  };
  std::vector<Configured> configured;
  int64_t unloaded = 0;

  void forget_unloaded() {
    unloaded += static_cast<int64_t>(std::erase_if(configured, [this](Configured each) {
      if (*each.mirror != nullptr) return false;
      weak_global_references.remove(each.mirror);
      type_ids.erase(each.identity);
      return true;
    }));
  }
};
Registry& registry = immortal<Registry>();

bool is_named(const Class* klass, std::string_view name) {
  return klass != nullptr && klass->name == name && klass->loader->is_boot();
}

// By the display, in which Object comes first, then the internal root, and then the public one.
bool is_or_extends(const Class* klass, std::string_view root) {
  return klass != nullptr && is_named(klass->display[root == internal_root ? 1 : 2], root);
}

// The events of java.base cannot name a class of jdk.jfr.
NameAndType configuration_field_for(const Class& klass) {
  return {dialect().event_class_field,
          is_or_extends(klass.super, public_root) ? dialect().event_class_field_type : "Ljava/lang/Object;"};
}

const Field* configuration_field(Class& klass) {
  const auto [name, descriptor] = configuration_field_for(klass);
  const Field* field = klass.find_field(name, descriptor);
  return field != nullptr && field->is_static() && (field->flags & access::is_synthetic) != 0 ? field
                                                                                              : nullptr;
}

// Empty if the file is to stay as it is.
std::optional<std::vector<uint8_t>> completed(const Class& klass, const ClassFile& file) {
  if (is_named(&klass, public_root)) return with_overridable_methods(file);
  // Only a file that javac would not write can do that. As on HotSpot, the JDK then refuses to register it.
  const bool overrides = is_or_extends(klass.super, public_root) && declares_event_method(file);
  return klass.is_abstract() || overrides ? std::nullopt
                                          : with_event_members(file, configuration_field_for(klass));
}

}  // namespace

void complete_event_class(JavaThread& thread, Class& klass) {
  if (!is_or_extends(klass.super, internal_root)) return;
  const BlockedScope blocked(thread);
  ParseOptions how = parse_options_for(klass.loader, klass.name);
  std::optional<std::vector<uint8_t>> bytes = completed(klass, *klass.file), original;
  if (!bytes) return;
  // An agent's retransformation starts from these, and must come to the same members.
  if (!klass.file->untransformed_bytes.empty())
    original = completed(klass, *parse_class_file(klass.file->untransformed_bytes, how));
  how.trusted = true;  // The rest has been checked.
  klass.file = parse_class_file(std::move(*bytes), how);
  if (original) klass.file->untransformed_bytes = std::move(*original);
}

void register_event_class(JavaThread& thread, Class& klass) {
  static constinit KnownMethod register_class{"jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V"};
  if (!is_or_extends(&klass, public_root) || configuration_field(klass) == nullptr) return;
  std::optional<bool> is_registered;
  for (const Class* each = &klass; each != nullptr && !is_registered; each = each->super)
    is_registered = registered_annotation(*each->file);
  if (is_registered.value_or(true)) register_class.call(thread, Root(thread, klass.mirror()));
}

int64_t type_id_of(JavaThread& /*thread*/, Class& klass) {
  // The types of fields, such as String and Thread, are the VM's.
  if (const uint64_t id = klass.loader->is_boot() && !is_or_extends(&klass, internal_root)
                              ? vm_type_id(klass.external_name())
                              : 0)
    return static_cast<int64_t>(id);
  const std::lock_guard lock(registry.lock);
  int64_t& id = registry.type_ids[identity_of(klass)];
  if (id == 0) id = ++registry.last_type_id;
  return id;
}

bool is_class_excluded(JavaThread& /*thread*/, Class& klass) {
  return !klass.is_abstract() && configuration_field(klass) == nullptr;
}

bool set_configuration(JavaThread& /*thread*/, Class& klass, Handle configuration) {
  const Field* field = configuration_field(klass);
  if (field == nullptr) return false;
  HeapSlot* const slot = klass.mirror()->slot_at(field->offset);
  const std::lock_guard lock(registry.lock);
  if (load_reference(slot) == nullptr)
    registry.configured.push_back({weak_global_references.add(klass.mirror()), identity_of(klass)});
  store_reference_volatile(slot, configuration.get());
  return true;
}

Ref get_configuration(JavaThread& thread, Class& klass) {
  const Field* field = configuration_field(klass);
  if (field == nullptr) return nullptr;
  const HeapSlot* const slot = klass.mirror()->slot_at(field->offset);
  // That registers it. To wait for one that is registered already could deadlock, as the caller holds a lock.
  if (load_reference_volatile(slot) == nullptr) initialize_class(thread, &klass);
  return load_reference_volatile(slot);
}

Ref all_event_classes(JavaThread& thread) {
  static constinit KnownMethod as_list{"java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;"};
  const LocalScope keeps_classes(thread);
  std::vector<Class*> classes;
  {
    const std::lock_guard lock(registry.lock);
    registry.forget_unloaded();
    for (const auto& each : registry.configured)
      classes.push_back(class_of_mirror(*thread.handles.locals.add(Handle(each.mirror).get())));
  }
  const Root array(thread, new_class_array(thread, classes));
  return as_list.call<Ref>(thread, array);
}

int64_t count_unloaded_event_classes(JavaThread& /*thread*/) {
  const std::lock_guard lock(registry.lock);
  registry.forget_unloaded();
  return registry.unloaded;
}

}  // namespace fermata::vm::recorder
