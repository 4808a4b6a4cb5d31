#include "objects/class.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "objects/class_history.hpp"
#include "objects/loader.hpp"
#include "platform/address_space.hpp"
#include "support/text.hpp"

namespace fermata::vm {

char* class_space_base = nullptr;
Mutex<LockRank::metadata> metadata_lock;
ClassGroups& class_groups = immortal<ClassGroups>();

namespace {

constexpr size_t class_space_size = gib;
constexpr size_t class_stride = align_up(sizeof(Class), 64);
static_assert((class_stride & Object::forwarded_tag) == 0);

Mutex<LockRank::class_space> class_space_lock;
constinit GrowingMemory class_space;
size_t class_space_used = class_stride;  // No class has id 0.
void* vacant_classes = nullptr;          // Each holds the address of the next.

template <typename T>
T* find_member(std::vector<T>& members, const HashIndex& index, const Member& like) {
  return index.find(members, like.signature_hash,
                    [&](const T& member) { return member.has_signature_of(like); });
}

}  // namespace

void reserve_class_space() {
  class_space_base = reserve_addresses(class_space_size);
  if (class_space_base == nullptr) throw StartupError{"Could not reserve 1 GiB of address space for classes"};
  class_space.initialize(class_space_base, class_space_size, mib);
}

bool is_class_id(uint32_t id) {
  return id != 0 && id < class_space_used && id % class_stride == 0 && class_from_id(id)->id == id;
}

void* Class::operator new(size_t) noexcept {
  const std::lock_guard lock(class_space_lock);
  if (vacant_classes != nullptr) return std::exchange(vacant_classes, *static_cast<void**>(vacant_classes));
  if (!class_space.commit(class_space_used + class_stride)) return nullptr;
  return class_space_base + std::exchange(class_space_used, class_space_used + class_stride);
}

void Class::operator delete(void* memory) {
  const std::lock_guard lock(class_space_lock);
  std::memset(memory, 0, class_stride);
  *static_cast<void**>(memory) = std::exchange(vacant_classes, memory);
}

Class::Class() : id(static_cast<uint32_t>(reinterpret_cast<char*>(this) - class_space_base)) {}
Class::~Class() = default;

void Class::unload() {
  assert_world_is_stopped();
  id = 0;  // A profile may still have it, and asks is_class_id.
  for (Method& method : methods) method.id.give_up();
  history = nullptr;  // Its obsolete methods have numbers too.
  if (file != nullptr) file->metaspace_charge = {};
  metaspace_charge = {};
  class_space_charge = {};
}

bool Class::is_record() const {
  return is_final() && file != nullptr && file->record_components && super->name == "java/lang/Record";
}

const InterfaceTable* Class::find_interface_table(const Class* interface) const {
  return interface_index.find(interface_tables, interface->id,
                              [&](const InterfaceTable& table) { return table.interface == interface; });
}

bool Class::is_subtype_by_search(const Class* other) const {
  if (other->is_interface()) return find_interface_table(other) != nullptr;
  if (other->is_array()) return is_array() && component->is_subtype_of(other->component);
  const Class* ancestor = this;
  while (ancestor->depth > other->depth)
    ancestor = ancestor->far_ancestor->depth >= other->depth ? ancestor->far_ancestor : ancestor->super;
  return ancestor == other;
}

Class* Class::element() { return is_array() ? component->element() : this; }

std::string_view Class::package_name() const {
  return is_array() ? component->package_name() : package_of(name);
}

bool Class::is_in_package_of(const Class* other) const {
  return loader == other->loader && package_name() == other->package_name();
}

std::string Class::external_name() const {
  std::string result = replace_all(name, '/', '.');
  const Class* innermost = this;
  while (innermost->is_array()) innermost = innermost->component;
  if (innermost->is_hidden) result[result.rfind('+')] = '/';
  return result;
}

std::string Class::descriptor() const {
  if (is_primitive()) return {static_cast<char>(type)};
  return is_array() ? name : fmt::format("L{};", name);
}

Method* Class::find_method(std::string_view method_name, std::string_view method_descriptor) {
  return find_method(signature_of(method_name, method_descriptor));
}

Field* Class::find_field(std::string_view field_name, std::string_view field_descriptor) {
  return find_field(signature_of(field_name, field_descriptor));
}

Method* Class::find_method(const Member& like) { return find_member(methods, method_index, like); }

Field* Class::find_field(const Member& like) {
  Field* field = find_member(fields, field_index, like);
  return field != nullptr && field->info != nullptr ? field : nullptr;
}

uint32_t FieldOffset::find(const Class* klass) const {
  for (; klass != nullptr; klass = klass->super) {
    if (klass->name != class_name_) continue;
    const auto field = std::ranges::find(klass->fields, name_, &Field::name);
    if (field == klass->fields.end()) break;
    offset_.store(field->offset, std::memory_order_relaxed);  // Pairs with the load in in().
    return field->offset;
  }
  fatal(fmt::format("the object has no field {}.{}", class_name_, name_));
}

Module::Module() {
  static std::atomic<uint64_t> next_id{1};
  id = next_id.fetch_add(1, std::memory_order_relaxed);  // Pairs only with itself.
}

}  // namespace fermata::vm
