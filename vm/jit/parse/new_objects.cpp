// Methods of the JDK that make an object, as nodes that escape analysis can see through.
#include <fmt/core.h>

#include <algorithm>

#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {
namespace {

std::vector<const Field*> instance_fields_of(const Class* klass) {
  std::vector<const Field*> fields;
  for (; klass != nullptr; klass = klass->super) {
    for (const Field& field : klass->fields) {
      if (!field.is_static()) fields.push_back(&field);
    }
  }
  return fields;
}

}  // namespace

// Integer.valueOf and its kin. Inlined, their tests would become guards, which outlast a box that is removed.
// The `box` node keeps escape analysis from seeing a new object meet a cached one.
Parser::Intrinsic Parser::make_box(const Method& maker, Node* number) {
  Class* klass = maker.holder;
  if (!is_optimizing() || !maker.is_static() || klass->package_name() != "java/lang" ||
      maker.descriptor[2] != ')' || !klass->is_initialized())
    return {};
  const std::string_view simple_name = std::string_view(klass->name).substr(klass->package_name().size() + 1);
  Class* cache = heap_.loaded_class(klass, fmt::format("L{}${}Cache;", klass->name, simple_name));
  if (cache == nullptr || !cache->is_initialized()) return {};

  for (Class* each = klass; each != nullptr; each = each->super) {
    for (const Method& method : each->methods) {
      if (!method.is_constructor()) continue;
      if (method.forbids_shortcuts) return {};
      heap_.sources.insert(&method);
    }
  }

  const Field& value = *std::ranges::find(klass->fields, "value", &Field::name);
  Node* boxes = heap_.read(heap_.mirror_of(cache), HeapView::offset_in(cache, "cache"), Type::reference);
  Node* place = compute(Op::subtract, number,
                        graph_.constant(number->kind, value.type == Type::character ? 0 : INT8_MIN));
  const auto from_cache = [&] {
    const uint8_t scale = boxes->known_class->element_shift;
    if (place->is_constant())
      return heap_.read(boxes, Object::elements_offset + (place->value << scale), Type::reference);
    Node* index = place->kind == Kind::i32 ? place : add(Op::convert, Kind::i32, {place});
    // The unknown alias keeps the load below the test.
    return access(Op::load, {boxes, Object::elements_offset, Type::reference, alias::unknown, index, scale});
  };
  const auto anew = [&] {
    Node* object = allocate(klass, nullptr);
    write_field(object, value, number);
    fence(MemoryOrder::publication);
    add_resume_point();
    return object;
  };
  Node* count = graph_.constant(place->kind, length_of(boxes)->value);
  // No branch is decided by an unsigned comparison with a negative number.
  const bool is_below_cache = place->is_constant() && place->value < 0;
  Node* box = is_below_cache ? anew() : choose(branch(Condition::below, place, count), from_cache, anew);
  if (box->is_constant()) return box;
  Node* node = graph_.new_node(Op::box, Kind::reference, {box, number});
  node->klass = cache;
  node->known_class = klass;
  node->is_exact = node->is_non_null = true;
  parsing_.has_removable_objects = options.removes_allocations;
  return add(node);
}

// Of an instance with few fields, whose class is known or has always been the same here.
Parser::Intrinsic Parser::clone_instance(Node* original) {
  constexpr size_t most_fields = 12;
  if (original->known_class != nullptr && original->known_class->is_array()) return {};
  original = guess_class(original, core.cloneable);
  Class* klass = original->known_class;
  if (!is_optimizing() || !original->is_exact || klass->shape != Shape::plain || klass->has_finalizer ||
      !klass->is_subtype_of(core.cloneable))
    return {};
  const std::vector<const Field*> fields = instance_fields_of(klass);
  if (fields.size() > most_fields) return {};
  Node* copy = allocate(klass, nullptr);
  for (const Field* field : fields) write_field(copy, *field, read_field(original, *field));
  fence(MemoryOrder::publication);
  return copy;
}

}  // namespace fermata::vm::jit
