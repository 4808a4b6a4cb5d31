#include "objects/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "classfile/descriptor.hpp"
#include "objects/inheritance.hpp"
#include "objects/loader.hpp"

namespace fermata::vm {
namespace {

// Longer lists get an index.
constexpr size_t most_members_scanned = 24, most_interfaces_scanned = 128;

using Facts = std::vector<const SubclassFact*>;

// Pairs with the compiler's loads, through the lock that Compiler::note_subclass takes.
void establish(SubclassFact& fact, Facts& established) {
  fact.store(true, std::memory_order_relaxed);
  established.push_back(&fact);
}

struct AddedField {
  std::string_view holder, name, descriptor;
};

// Each is added unless the release declares a field of that name.
constexpr AddedField added_fields[] = {
    {"java/lang/Class", "vm_class", "J"},
    {"java/lang/Class", "protectionDomain", "Ljava/lang/Object;"},
    {"java/lang/Class", "signers", "Ljava/lang/Object;"},
    {"java/lang/ClassLoader", "vm_loader", "J"},
    {"java/lang/Module", "vm_module", "J"},
    {"java/lang/StackFrameInfo", "vm_method", "J"},
    {"java/lang/StackFrameInfo", "vm_place", "J"},
    {"java/lang/invoke/MemberName", "vm_target", "J"},
    {"jdk/internal/vm/StackChunk", "vm_words", "[J"},
    {"jdk/internal/vm/StackChunk", "vm_references", "[Ljava/lang/Object;"},
};

struct SpecialClass {
  std::string_view name;
  Shape shape;
  Strength strength;
};

constexpr SpecialClass special_classes[] = {
    {"java/lang/Class", Shape::mirror, Strength::strong},
    {"java/lang/ClassLoader", Shape::class_loader, Strength::strong},
    {"java/lang/ref/Reference", Shape::reference, Strength::strong},
    {"java/lang/ref/SoftReference", Shape::reference, Strength::soft},
    {"java/lang/ref/WeakReference", Shape::reference, Strength::weak},
    {"java/lang/ref/FinalReference", Shape::reference, Strength::final},
    {"java/lang/ref/PhantomReference", Shape::reference, Strength::phantom},
};

void describe_member(Member& member, Class* holder, std::string_view name, std::string_view descriptor,
                     uint16_t flags) {
  member = {holder, name, descriptor, hash_signature(name, descriptor), flags};
}

void describe_fields(Class& klass) {
  const auto add = [&](std::string_view name, std::string_view descriptor, const FieldInfo* info) {
    Field& field = klass.fields.emplace_back();
    describe_member(field, &klass, name, descriptor, info != nullptr ? info->flags : access::is_private);
    field.info = info;
    field.type = type_of(descriptor);
  };
  klass.fields.reserve(klass.file->fields.size());
  for (const FieldInfo& info : klass.file->fields) add(info.name, info.descriptor, &info);
  if (!klass.loader->is_boot()) return;
  for (const AddedField& added : added_fields) {
    if (added.holder == klass.name && std::ranges::count(klass.fields, added.name, &Field::name) == 0)
      add(added.name, added.descriptor, nullptr);
  }
}

// Takes the widest field that needs no padding each time, which fills the gap after the header or the
// superclass. Returns where the fields end.
uint32_t place_fields(Class& klass, bool statics, uint32_t offset, std::vector<uint32_t>& reference_offsets) {
  std::array<std::vector<Field*>, 4> by_width;  // Indexed by log2 of the size; the first declared comes last.
  size_t remaining = 0;
  for (size_t index = klass.fields.size(); index-- > 0;) {
    Field& field = klass.fields[index];
    if (field.is_static() != statics) continue;
    by_width[std::countr_zero(size_of(field.type))].push_back(&field);
    ++remaining;
  }
  while (remaining > 0) {
    int width = std::countr_zero(offset | 8);
    while (width >= 0 && by_width[width].empty()) --width;
    if (width < 0) {
      ++offset;
      continue;
    }
    Field* field = by_width[width].back();
    by_width[width].pop_back();
    --remaining;
    field->offset = std::exchange(offset, offset + (1 << width));
    const bool is_referent = klass.name == "java/lang/ref/Reference" && field->name == "referent";
    if (field->type == Type::reference && !is_referent) reference_offsets.push_back(field->offset);
  }
  return offset;
}

void lay_out_fields(Class& klass) {
  describe_fields(klass);
  if (klass.fields.size() > most_members_scanned)
    klass.field_index.build(klass.fields, &Field::signature_hash);
  const Class* super = klass.super;
  if (super != nullptr) {
    klass.reference_offsets = super->reference_offsets;
    klass.shape = super->shape;
    klass.strength = super->strength;
  }
  for (const SpecialClass& special : special_classes) {
    if (!klass.loader->is_boot() || special.name != klass.name) continue;
    klass.shape = special.shape;
    klass.strength = special.strength;
  }
  klass.fields_end = place_fields(klass, false, super != nullptr ? super->fields_end : Object::fields_offset,
                                  klass.reference_offsets);
  klass.instance_size = align_up(klass.fields_end, Object::alignment);
  // Relative to the end of java.lang.Class's own fields, until the mirror is made.
  klass.statics_size =
      align_up(place_fields(klass, true, 0, klass.static_reference_offsets), Object::alignment);
}

void describe_methods(Class& klass, MethodEntry interpreted_entry, MethodEntry native_entry) {
  klass.methods = std::vector<Method>(klass.file->methods.size());
  for (size_t index = 0; index < klass.methods.size(); ++index) {
    Method& method = klass.methods[index];
    describe_method(method, &klass, klass.file->methods[index]);
    // No partner: the class is not published yet.
    method.entry.store(method.is_native() ? native_entry : interpreted_entry, std::memory_order_relaxed);
    klass.declares_default_method |= klass.is_interface() && !method.is_abstract() && !method.is_static();
  }
  if (klass.methods.size() > most_members_scanned)
    klass.method_index.build(klass.methods, &Method::signature_hash);
}

// For each virtual method, the nearest one of a superclass with its name and descriptor, or null.
std::vector<Method*> find_nearest_namesakes(Class& klass) {
  std::vector<Method*> nearest(klass.methods.size());
  const auto note = [&](const Method* own, Method* inherited) {
    if (own == nullptr || inherited == nullptr || !own->is_virtual() || !inherited->is_virtual()) return;
    if (inherited->is_final() && can_override(&klass, *inherited)) {
      throw ClassFileError{"java/lang/IncompatibleClassChangeError",
                           fmt::format("class {} overrides final method {}.{}{}", klass.external_name(),
                                       inherited->holder->external_name(), own->name, own->descriptor)};
    }
    if (nearest[own->index()] == nullptr) nearest[own->index()] = inherited;
  };
  for (Class* ancestor = klass.super; ancestor != nullptr; ancestor = ancestor->super) {
    // Either list can be long, so go through the shorter.
    if (klass.methods.size() < ancestor->methods.size()) {
      for (const Method& own : klass.methods) note(&own, ancestor->find_method(own));
    } else {
      for (Method& inherited : ancestor->methods) note(klass.find_method(inherited), &inherited);
    }
  }
  return nearest;
}

void assign_table_indices(Class& klass, Facts& established) {
  const std::vector<Method*> nearest = find_nearest_namesakes(klass);
  for (Method& method : klass.methods) {
    if (!method.is_virtual()) continue;
    if (klass.is_interface()) {
      method.table_index = static_cast<int32_t>(method.index());
      continue;
    }
    // Those further up have been marked for the nearest one's sake.
    Method* inherited = nearest[method.index()];
    if (inherited != nullptr) establish(inherited->is_overridden, established);
    if (method.is_final() || (klass.is_final() && !method.is_abstract())) continue;
    // Two methods share a place only if every receiver selects the same for both. That holds when both are
    // visible to subclasses; package-private methods keep a place each.
    const bool shares =
        inherited != nullptr && inherited->is_visible_to_subclasses() && method.is_visible_to_subclasses();
    method.table_index = shares ? inherited->table_index : static_cast<int32_t>(klass.virtual_table_size++);
  }
}

void note_finalizer(Class& klass, Facts& established) {
  const Method* finalizer = klass.find_method("finalize", "()V");
  if (finalizer != nullptr && !finalizer->is_static()) {
    klass.has_finalizer = finalizer->code->bytecode.size() != 1;  // More than a bare return.
  } else if (klass.super != nullptr) {
    klass.has_finalizer = klass.super->has_finalizer;
  }
  if (!klass.has_finalizer || klass.is_interface()) return;
  for (Class* above = klass.super; above != nullptr && !above->has_finalizer; above = above->super)
    establish(above->has_finalizable_subclass, established);
}

void list_superinterfaces(Class& klass) {
  std::vector<InterfaceTable>& tables = klass.interface_tables;
  std::unordered_set<const Class*> late;  // Those beyond the ones that are scanned.
  const auto add = [&](Class* interface) {
    const std::span early = std::span(tables).first(std::min(tables.size(), most_members_scanned));
    if (std::ranges::find(early, interface, &InterfaceTable::interface) != early.end()) return false;
    if (early.size() == most_members_scanned && !late.insert(interface).second) return false;
    tables.push_back({interface, nullptr});
    return true;
  };
  for (Class* interface : klass.interfaces) {
    if (!add(interface)) continue;
    for (const InterfaceTable& table : interface->interface_tables) add(table.interface);
  }
  if (klass.super != nullptr) {
    for (const InterfaceTable& table : klass.super->interface_tables) add(table.interface);
  }
  klass.has_many_interfaces = tables.size() > most_interfaces_scanned;
  if (klass.has_many_interfaces) {
    klass.interface_index.build(tables, [](const InterfaceTable& table) { return table.interface->id; });
    return;
  }
  klass.first_table = tables.data();
  klass.tables_end = tables.data() + tables.size();
}

void lay_out_tables(Class& klass) {
  std::vector<InterfaceTable>& tables = klass.interface_tables;
  // Nothing is dispatched on a type that has no instances.
  if (klass.is_abstract() && !klass.is_array()) return;

  size_t count = klass.virtual_table_size;
  for (const InterfaceTable& table : tables) count += table.interface->methods.size();
  klass.dispatch_entries = std::vector<DispatchEntry>(count);
  klass.virtual_table = klass.dispatch_entries.data();
  DispatchEntry* next = klass.virtual_table + klass.virtual_table_size;
  for (InterfaceTable& table : tables)
    table.methods = std::exchange(next, next + table.interface->methods.size());
}

uint16_t modifiers_of(const Class& klass) {
  constexpr uint16_t visibility = access::is_public | access::is_protected | access::is_private;
  if (klass.is_array())
    return (klass.component->modifiers & visibility) | access::is_abstract | access::is_final;
  if (klass.file == nullptr) return klass.flags;
  const ClassFile& file = *klass.file;
  const auto own = std::ranges::find_if(file.inner_classes, [&](const InnerClass& entry) {
    return entry.inner != 0 && file.constants.text_of(entry.inner) == file.name();
  });
  return (own != file.inner_classes.end() ? own->flags : klass.flags) &
         ~(access::is_super | access::is_module);
}

void enter_in_display(Class& klass, uint32_t index) {
  klass.display_index = static_cast<uint8_t>(index);
  klass.display[index] = &klass;
}

// Two sorts of array class have a place: Object[], which all arrays of references extend, and those that no
// other extends.
void lay_out_array_display(Class& array) {
  constexpr uint32_t place_of_object_array = 1, place_of_final_array = 2;
  if (array.component == array.super) return enter_in_display(array, place_of_object_array);
  if (array.shape == Shape::reference_array) {
    // Pairs with the store in array_class_of, which makes Object[] before any other array of references.
    array.display[place_of_object_array] = array.super->array_class.load(std::memory_order_acquire);
    FERMATA_VM_ASSERT(array.display[place_of_object_array] != nullptr);
  }
  if (array.element()->is_primitive() || array.element()->is_final())
    enter_in_display(array, place_of_final_array);
}

void lay_out_display(Class& klass) {
  if (const Class* super = klass.super) {
    klass.display = super->display;
    klass.depth = super->depth + 1;
    // Two leaps of one length are joined, as in a skew binary number.
    const Class* far = super->far_ancestor;
    klass.far_ancestor =
        super->depth - far->depth == far->depth - far->far_ancestor->depth ? far->far_ancestor : super;
  }
  if (klass.is_array()) return lay_out_array_display(klass);
  if (!klass.is_interface() && klass.depth < Class::display_size) enter_in_display(klass, klass.depth);
}

}  // namespace

void describe_method(Method& method, Class* holder, const MethodInfo& info) {
  describe_member(method, holder, info.name, info.descriptor, info.flags);
  describe_code(method, info);
}

void describe_code(Method& method, const MethodInfo& info) {
  method.flags = info.flags;
  method.info = &info;
  method.code = &info.code;
  method.argument_slots = info.argument_slots;
  method.max_locals = std::max(info.code.max_locals, info.argument_slots);
  // One operand more than the bytecode needs, for the appendix of a linked call.
  method.frame_slots = method.max_locals + frame_header_slots + info.code.max_stack + 1;
  method.result_type = type_of(result_descriptor(info.descriptor));
  method.result_slots = slot_count(method.result_type);
}

std::vector<const SubclassFact*> lay_out_class(Class& klass, MethodEntry interpreted_entry,
                                               MethodEntry native_entry) {
  Facts established;
  if (klass.super != nullptr) klass.virtual_table_size = klass.super->virtual_table_size;
  if (klass.file != nullptr) {
    klass.resolved = std::vector<std::atomic<void*>>(klass.constants().size());
    klass.major_version = klass.file->major_version;
    lay_out_fields(klass);
    describe_methods(klass, interpreted_entry, native_entry);
    assign_table_indices(klass, established);
    note_finalizer(klass, established);
  }
  klass.modifiers = modifiers_of(klass);
  list_superinterfaces(klass);
  lay_out_tables(klass);
  lay_out_display(klass);
  return established;
}

}  // namespace fermata::vm
