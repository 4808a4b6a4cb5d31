#include "runtime/linking/resolution.hpp"

#include <fmt/core.h>

#include "classfile/descriptor.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/cells.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/throwables.hpp"
#include "runtime/linking/link_records.hpp"
#include "runtime/linking/member_access.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

constinit KnownClass system_class{"java/lang/System"};

template <typename T, typename Resolve>
T* resolve_once(JavaThread& thread, const Pool& pool, uint16_t index, Resolve resolve) {
  note_possible_safepoint();
  // The acquire loads pair with the store of the thread that resolved first.
  std::atomic<void*>& entry = pool.resolved[index];
  const auto is_published = [&] { return entry.load(std::memory_order_acquire) != nullptr; };
  if (!is_published()) {
    void* result = nullptr;
    const auto attempt = [&] { result = resolve(); };
    const auto publish = [&] {
      if (!is_published()) entry.store(result, std::memory_order_release);
    };
    resolve_remembering_failure(thread, pool.klass, pool.key(index), {attempt, publish, is_published});
  }
  return static_cast<T*>(entry.load(std::memory_order_acquire));
}

// Needs metadata_lock.
Ref recorded_failure(Class* klass, uint64_t key) {
  if (klass->link_records == nullptr) return nullptr;
  const auto& failures = link_records_of(klass).failures;
  const auto entry = failures.find(key);
  return entry != failures.end() ? load_reference(entry->second) : nullptr;
}

void repeat_recorded_failure(JavaThread& thread, Class* klass, uint64_t key) {
  Root failure(thread);
  {
    const std::lock_guard lock(metadata_lock);
    failure.set(recorded_failure(klass, key));
  }
  if (failure.is_null()) return;
  const Root message(thread, throwable_message.get(failure));
  Root cause(thread, throwable_cause.get(failure));
  if (cause.get() == failure.get()) cause.set(nullptr);
  throw_new(thread, failure->klass(), message, cause);
}

void consult_security_manager(JavaThread& thread, Class* accessor, Class* target) {
  if (accessor->loader->is_boot() || !jdk_release().has_security_manager) return;
  Class* system = system_class.get(thread);
  static const uint32_t manager_offset =
      system->find_field("security", "Ljava/lang/SecurityManager;")->offset;
  if (load_reference(system->mirror()->slot_at(manager_offset)) == nullptr) return;
  check_package_access(thread, accessor->loader, accessor, target);
}

Ref make_constant(JavaThread& thread, const Pool& pool, uint16_t index) {
  const ConstantPool& constants = pool.constants();
  switch (constants[index].tag) {
    case Tag::string: return intern(thread, constants.text_of(index));
    case Tag::method_type: return make_method_type(thread, pool.klass, constants.text_of(index));
    case Tag::method_handle: return make_method_handle(thread, pool, index);
    default: return make_dynamic_constant(thread, pool, index);
  }
}

}  // namespace

LinkRecords& link_records_of(Class* klass) {
  if (klass->link_records == nullptr) klass->link_records = std::make_unique<LinkRecords>();
  return static_cast<LinkRecords&>(*klass->link_records);
}

void resolve_remembering_failure(JavaThread& thread, Class* klass, uint64_t key, const Resolver& resolver) {
  repeat_recorded_failure(thread, klass, key);
  try {
    resolver.attempt();
    const std::lock_guard lock(metadata_lock);
    if (recorded_failure(klass, key) == nullptr) return resolver.publish();
  } catch (const JavaException&) {
    if (!is_instance_of(thread.exceptions.pending, errors::linkage)) throw;
    const Root failure(thread, take_pending_exception(thread));
    HeapSlot* cell = new_cell(thread, klass->group, failure);
    const std::lock_guard lock(metadata_lock);
    const bool has_succeeded = resolver.is_published();
    if (!has_succeeded && link_records_of(klass).failures.emplace(key, cell).second)
      throw_object(thread, failure);
    free_cell(klass->group, cell);
    if (has_succeeded) return;
  }
  repeat_recorded_failure(thread, klass, key);
}

Class* resolve_class(JavaThread& thread, const Pool& pool, uint16_t index) {
  return resolve_once<Class>(thread, pool, index, [&] {
    const std::string_view name = pool.constants().text_of(index);
    Class* target = name == pool.file->name() ? pool.klass : load_class(thread, pool.klass->loader, name);
    consult_security_manager(thread, pool.klass, target);
    check_class_access(thread, pool.klass, target);
    return target;
  });
}

Field* resolve_field(JavaThread& thread, const Pool& pool, uint16_t index) {
  return resolve_once<Field>(thread, pool, index, [&] {
    Class* referenced = resolve_class(thread, pool, pool.constants()[index].first);
    return resolve_field(thread, pool.klass, referenced, pool.constants().name_and_type_of(index));
  });
}

Method* resolve_method(JavaThread& thread, const Pool& pool, uint16_t index) {
  return resolve_once<Method>(thread, pool, index, [&] {
    const Constant& constant = pool.constants()[index];
    return resolve_method(thread, pool.klass, resolve_class(thread, pool, constant.first),
                          pool.constants().name_and_type_of(index), constant.tag == Tag::interface_method);
  });
}

HeapSlot* resolve_constant_cell(JavaThread& thread, const Pool& pool, uint16_t index) {
  HeapSlot* cell = nullptr;
  // Another thread may be first, and would be again with each redefinition of the class.
  const ScopeExit free_if_lost([&] {
    // Relaxed: only this thread can have stored this cell.
    if (cell == nullptr || pool.resolved[index].load(std::memory_order_relaxed) == cell) return;
    const std::lock_guard lock(metadata_lock);
    free_cell(pool.klass->group, cell);
  });
  return resolve_once<HeapSlot>(thread, pool, index, [&] {
    check_native_stack(thread);  // A dynamic constant may depend on itself.
    const Root value(thread, make_constant(thread, pool, index));
    return cell = new_cell(thread, pool.klass->group, value);
  });
}

Ref resolve_constant(JavaThread& thread, const Pool& pool, uint16_t index) {
  const Constant& constant = pool.constants()[index];
  switch (constant.tag) {
    case Tag::int_value: return box(thread, {Type::integer, {constant.bits}});
    case Tag::float_value: return box(thread, {Type::single_float, {constant.bits}});
    case Tag::long_value: return box(thread, {Type::long_integer, {constant.bits}});
    case Tag::double_value: return box(thread, {Type::double_float, {constant.bits}});
    case Tag::class_name: return resolve_class(thread, pool, index)->mirror();
    default: return load_reference(resolve_constant_cell(thread, pool, index));
  }
}

void check_kind_of_class(JavaThread& thread, const Class* referenced, bool as_interface_method) {
  if (referenced->is_interface() != as_interface_method) {
    throw_new(thread, errors::incompatible_class_change,
              as_interface_method
                  ? fmt::format("Found class {}, but interface was expected", referenced->external_name())
                  : fmt::format("Found interface {}, but class was expected", referenced->external_name()));
  }
}

void check_kind_of_method(JavaThread& thread, const Method& method, bool is_static_call,
                          bool is_virtual_call) {
  if (method.is_static() == is_static_call) return;
  const char* for_instance = is_virtual_call ? "Expecting non-static" : "Expected instance not static";
  throw_new(thread, errors::incompatible_class_change,
            fmt::format("{} method '{}'", is_static_call ? "Expected static" : for_instance,
                        method.external_name()));
}

Field* resolve_field(JavaThread& thread, Class* accessor, Class* referenced, NameAndType member) {
  Field* field = lookup_field(thread, referenced, member.name, member.descriptor);
  if (field == nullptr) {
    if (!jdk_release().describes_missing_field) throw_new(thread, errors::no_such_field, member.name);
    throw_new(thread, errors::no_such_field,
              fmt::format("Class {} does not have member field '{} {}'", referenced->external_name(),
                          external_type_name(member.descriptor), member.name));
  }
  if (accessor != nullptr) {
    check_member_access(thread, accessor, referenced, *field);
    constrain_loaders(thread, accessor, *field);
  }
  return field;
}

Method* resolve_method(JavaThread& thread, Class* accessor, Class* referenced, NameAndType member,
                       bool as_interface_method) {
  check_kind_of_class(thread, referenced, as_interface_method);
  Method* polymorphic = find_signature_polymorphic(referenced, member.name);
  Method* method = polymorphic != nullptr ? polymorphic
                                          : lookup_method(thread, referenced, member.name, member.descriptor);
  if (method == nullptr) {
    throw_new(thread, errors::no_such_method,
              fmt::format("'{}'",
                          external_method_name(referenced->external_name(), member.name, member.descriptor)));
  }
  if (accessor != nullptr) {
    check_member_access(thread, accessor, referenced, *method);
    constrain_loaders(thread, accessor, *method);
  }
  Method* linker = polymorphic != nullptr ? linker_method(polymorphic, member.descriptor) : nullptr;
  return linker != nullptr ? linker : method;
}

}  // namespace fermata::vm
