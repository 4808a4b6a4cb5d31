#include "service/agents/heap/edges.hpp"

#include <algorithm>

#include "collector/root_sets.hpp"
#include "frames/frame_roots.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "objects/object_slots.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/monitors/monitor_table.hpp"
#include "service/agents/core/posting.hpp"
#include "threads/thread_registry.hpp"
#include "threads/thread_roots.hpp"

namespace fermata::vm::jvmti {
namespace {

using Visit = FunctionRef<void(const Edge&)>;

void visit_unless_null(Visit visit, const Edge& edge) {
  if (edge.target != nullptr) visit(edge);
}

// Null for any other object, and for the mirror of a class that lost a race to be defined.
Class* mirrored_by(Object* object) {
  return object->klass() == core.klass ? class_of_mirror(object) : nullptr;
}

void visit_stack(JavaThread& thread, Visit visit) {
  const jlong id = thread.object != nullptr ? thread_fields::id.get(thread.object) : 0;
  jint depth = 0;
  for (FrameWalk walk(thread.stack); walk; walk.next()) {
    const Frame* frame = walk.uncompiled();
    const Scope* scope =
        frame == nullptr ? &walk.compiled().code().scopes[walk.compiled().site().scope] : nullptr;
    const jvmtiFrameInfo place =
        frame != nullptr ? place_of(frame->method, frame->bci()) : place_of(scope->method, scope->bci);
    visit_frame_variables(walk, [&](Object** root) {
      // Compiled code has no slots, and operands have no numbers.
      const auto slot =
          frame != nullptr ? static_cast<jint>(reinterpret_cast<Slot*>(root) - frame->locals) : -1;
      const jvmtiHeapReferenceInfoStackLocal local{
          0,
          id,
          depth,
          place.method,
          place.location,
          frame != nullptr && slot < frame->method->max_locals ? slot : -1};
      visit_unless_null(visit,
                        {JVMTI_HEAP_REFERENCE_STACK_LOCAL, {.stack_local = local}, *root, thread.object});
    });
    depth += frame != nullptr ? 1 : static_cast<jint>(walk.compiled().method_count());
  }
  thread.handles.locals.visit([&](Object** root) {
    visit({JVMTI_HEAP_REFERENCE_JNI_LOCAL, {.jni_local = {0, id, 0, nullptr}}, *root, thread.object});
  });
  visit_thread_roots(thread, [&](Object** root) {
    if (*root != thread.object && !thread.handles.locals.contains(root))
      visit_unless_null(visit, {JVMTI_HEAP_REFERENCE_OTHER, {}, *root});
  });
}

void visit_constants(const Class& klass, Visit visit) {
  for (jint index = 0; std::cmp_less(index, klass.resolved.size()); ++index) {
    void* const resolved = klass.resolved[index];  // The stop orders it.
    if (resolved == nullptr) continue;
    const Tag tag = klass.constants()[index].tag;
    Object* target = tag == Tag::class_name ? static_cast<Class*>(resolved)->mirror_object
                     : tag == Tag::string   ? load_reference(static_cast<HeapSlot*>(resolved))
                                            : nullptr;
    visit_unless_null(visit, {JVMTI_HEAP_REFERENCE_CONSTANT_POOL, {.constant_pool = {index}}, target});
  }
}

void visit_class(const Class& klass, Visit visit) {
  if (klass.file == nullptr) return;
  const auto refer = [&](jvmtiHeapReferenceKind kind, Object* target) {
    visit_unless_null(visit, {kind, {}, target});
  };
  if (klass.super != nullptr && klass.super != core.object)
    refer(JVMTI_HEAP_REFERENCE_SUPERCLASS, klass.super->mirror_object);
  refer(JVMTI_HEAP_REFERENCE_CLASS_LOADER, klass.loader->object);
  refer(JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN, mirror_fields::protection_domain.get(klass.mirror()));
  refer(JVMTI_HEAP_REFERENCE_SIGNERS, mirror_fields::signers.get(klass.mirror()));
  visit_constants(klass, visit);
  for (const Class* each : klass.interfaces) refer(JVMTI_HEAP_REFERENCE_INTERFACE, each->mirror_object);
}

jint count_visible_fields(const Class& klass) {
  return static_cast<jint>(
      std::ranges::count_if(klass.fields, [](const Field& field) { return field.info != nullptr; }));
}

// The fields of all interfaces come first, and then those of the classes from Object on. The VM's own get -1.
jint number_fields(const Class& klass, jint index, FunctionRef<void(const Field&, jint)> visit) {
  if (klass.super != nullptr) index = number_fields(*klass.super, index, visit);
  for (const Field& field : klass.fields) visit(field, field.info != nullptr ? index++ : -1);
  return index;
}

}  // namespace

bool Edge::has_info() const {
  return kind == JVMTI_HEAP_REFERENCE_FIELD || kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD ||
         kind == JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT || kind == JVMTI_HEAP_REFERENCE_CONSTANT_POOL ||
         kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL || kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL;
}

void for_each_root(Visit visit) {
  strong_global_references.visit([&](Object** root) { visit({JVMTI_HEAP_REFERENCE_JNI_GLOBAL, {}, *root}); });
  for (const auto& group : class_groups) {
    if (!group->is_root) continue;
    for (const auto& klass : group->classes)
      visit_unless_null(visit, {JVMTI_HEAP_REFERENCE_SYSTEM_CLASS, {}, klass->mirror_object});
  }
  visit_inflated_monitors([&](Object** root) {
    visit_unless_null(visit, {JVMTI_HEAP_REFERENCE_MONITOR, {}, *root});
  });
  for_each_thread([&](JavaThread& thread) {
    visit_unless_null(visit, {JVMTI_HEAP_REFERENCE_THREAD, {}, thread.object});
    visit_stack(thread, visit);
  });
}

std::span<const ObjectReader::NumberedField> ObjectReader::fields_of(Object* object) {
  const Class* mirrored = mirrored_by(object);
  const Class& klass = mirrored != nullptr ? *mirrored : *object->klass();
  const auto [entry, is_new] = fields_.try_emplace({&klass, mirrored != nullptr});
  std::vector<NumberedField>& fields = entry->second;
  if (!is_new) return fields;
  jint first = 0;
  for (const InterfaceTable& table : klass.interface_tables) first += count_visible_fields(*table.interface);
  number_fields(klass, first, [&](const Field& field, jint index) {
    if (mirrored != nullptr ? field.is_static() && field.holder == mirrored : !field.is_static())
      fields.push_back({&field, index});
  });
  return fields;
}

void ObjectReader::for_each_edge(Object* object, Visit visit) {
  const Class* mirrored = mirrored_by(object);
  mirrored != nullptr ? visit_class(*mirrored, visit)
                      : visit({JVMTI_HEAP_REFERENCE_CLASS, {}, object->klass()->mirror_object});
  if (object->klass()->shape == Shape::reference_array) {
    for (jint index = 0; index < object->length; ++index)
      visit_unless_null(
          visit, {JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT, {.array = {index}}, load_element(object, index)});
  }
  for (const auto [field, index] : fields_of(object)) {
    if (field->type != Type::reference) continue;
    const jvmtiHeapReferenceKind kind = index < 0             ? JVMTI_HEAP_REFERENCE_OTHER
                                        : mirrored != nullptr ? JVMTI_HEAP_REFERENCE_STATIC_FIELD
                                                              : JVMTI_HEAP_REFERENCE_FIELD;
    visit_unless_null(visit, {kind, {.field = {index}}, load_reference(object->slot_at(field->offset))});
  }
}

}  // namespace fermata::vm::jvmti
