#include "jit/callbacks/boxes.hpp"

#include <algorithm>

#include "interpreter/slow_paths.hpp"
#include "runtime/allocation/allocation.hpp"

namespace fermata::vm::jit {

Object* box_of(JavaThread& thread, Class* klass, const Class* cache, Slot number) {
  const Field& field = *std::ranges::find(klass->fields, "value", &Field::name);
  const Field& array = *std::ranges::find(cache->fields, "cache", &Field::name);
  Object* boxes = load_reference(cache->mirror_object->slot_at(array.offset));
  const int64_t value = field.type == Type::long_integer ? number.as<int64_t>() : number.as<int32_t>();
  const int64_t least = field.type == Type::character ? 0 : INT8_MIN;
  if (value >= least && value < least + boxes->length)
    return load_element(boxes, static_cast<int32_t>(value - least));
  Object* box = new_instance(thread, klass);
  store_value(field.type, box->address<char>(field.offset), number, false);
  return box;
}

Slot box_number(JavaThread& thread, const Slot* class_cache_and_number) {
  const Slot* arguments = class_cache_and_number;
  return Slot::of(box_of(thread, reinterpret_cast<Class*>(arguments[0].bits),
                         reinterpret_cast<const Class*>(arguments[1].bits), arguments[2]));
}

}  // namespace fermata::vm::jit
