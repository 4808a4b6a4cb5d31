#include "jit/parse/heap_view.hpp"

#include <algorithm>

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm::jit {

Node* HeapView::constant_for(Object* object) {
  if (object == nullptr) return graph_.null();
  const auto known =
      std::ranges::find_if(objects, [&](const ObjectConstant& each) { return each.handle.get() == object; });
  const auto number = known - objects.begin() + 1;
  if (known == objects.end()) {
    keep_alive(object);
    const bool is_fixed = object->klass()->shape == Shape::mirror || is_immovable(object);
    const bool is_immortal = object->klass() == core.klass && class_of_mirror(object)->group->is_root;
    objects.push_back({Handle(thread_.handles.locals.add(object)), is_fixed ? object : nullptr, is_immortal});
  }
  Node* node = graph_.constant(Kind::reference, number);
  node->known_class = object->klass();
  node->is_exact = node->is_non_null = true;
  return node;
}

void HeapView::keep_while_running(const Class* klass) {
  if (!klass->group->is_root && kept_.insert(klass->group).second) constant_for(klass->mirror_object);
}

void HeapView::keep(const Class* klass) {
  if (klass->group->is_root || kept_.contains(klass->group)) return;
  const RunningScope running(thread_);
  keep_while_running(klass);
}

Node* HeapView::mirror_of(const Class* klass) {
  const RunningScope running(thread_);
  return constant_for(klass->mirror_object);
}

Node* HeapView::content_of(const HeapSlot* cell) {
  const RunningScope running(thread_);
  return constant_for(load_reference(cell));
}

Node* HeapView::read(const Node* object, size_t offset, Type type) {
  const RunningScope running(thread_);
  if (type == Type::reference) return constant_for(load_reference(object_of(object)->slot_at(offset)));
  return graph_.constant(kind_of(type),
                         load_primitive(type, object_of(object)->address<char>(offset)).as<int64_t>());
}

uint32_t HeapView::offset_in(const Class* klass, std::string_view field_name) {
  for (;; klass = klass->super) {
    const auto field = std::ranges::find(klass->fields, field_name, &Field::name);
    if (field != klass->fields.end()) return field->offset;
  }
}

Class* HeapView::mirrored_class(const Node* mirror) {
  if (!mirror->is_object() || mirror->known_class != core.klass) return nullptr;
  const RunningScope running(thread_);
  return class_of_mirror(object_of(mirror));
}

Class* HeapView::profiled_class(uint32_t id, const Class* expected) {
  const RunningScope running(thread_);
  if (!is_class_id(id)) return nullptr;
  Class* klass = class_from_id(id);
  if (!(klass->is_array() || (klass->is_initialized() && !klass->is_abstract())) ||
      !klass->is_subtype_of(expected))
    return nullptr;
  keep_while_running(klass);
  return klass;
}

Class* HeapView::loaded_class(const Class* context, std::string_view descriptor) {
  if (descriptor.size() == 2) return primitive_array_class(type_of(descriptor.substr(1)));
  if (descriptor[0] != 'L') return nullptr;
  const RunningScope running(thread_);
  return find_loaded_class(context->loader, descriptor.substr(1, descriptor.size() - 2));
}

}  // namespace fermata::vm::jit
