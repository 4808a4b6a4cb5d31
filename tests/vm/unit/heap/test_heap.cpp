#include "test_heap.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "objects/layout.hpp"

namespace fermata::vm {

constexpr std::string_view any_object = "Ljava/lang/Object;";

TestHeap::TestHeap(const HeapSettings& settings) : heap(settings, barrier, class_groups) {
  if (class_space_base == nullptr) reserve_class_space();
  boot_group_.is_root = true;
  boot_group_.loader = std::make_unique<Loader>();
  boot_group_.loader->group = &boot_group_;

  object_class = define_class("java/lang/Object", nullptr, {});
  mirror_class_ = define_class("java/lang/Class", object_class, {});
  node_class = define_class(
      "Node", object_class,
      {{"count", "I"}, {"left", any_object}, {"number", "J"}, {"right", any_object}, {"flag", "B"}});
  object_array_class = define_array_class("[Ljava/lang/Object;", Type::reference);
  byte_array_class = define_array_class("[B", Type::byte);
  Class* reference =
      define_class("java/lang/ref/Reference", object_class,
                   {{"referent", any_object}, {"next", any_object}, {"discovered", any_object}});
  reference_classes_ = {
      {Strength::soft, define_class("java/lang/ref/SoftReference", reference, {{"timestamp", "J"}})},
      {Strength::weak, define_class("java/lang/ref/WeakReference", reference, {})},
      {Strength::final, define_class("java/lang/ref/FinalReference", reference, {})},
      {Strength::phantom, define_class("java/lang/ref/PhantomReference", reference, {})}};
}

Class* TestHeap::add_class(const char* name, Class* super, ClassGroup* group) {
  Class* klass = group->classes.emplace_back(std::make_unique<Class>()).get();
  klass->name = name;
  klass->super = super;
  klass->loader = boot_group_.loader.get();
  klass->group = group;
  return klass;
}

Class* TestHeap::define_class(const char* name, Class* super, std::initializer_list<FieldText> fields,
                              ClassGroup* group) {
  Class* klass = add_class(name, super, group != nullptr ? group : &boot_group_);
  klass->file = std::make_shared<ClassFile>();
  for (const FieldText& text : fields) {
    FieldInfo& info = klass->file->fields.emplace_back();
    info.name = text.name;
    info.descriptor = text.descriptor;
    info.flags = text.flags;
  }
  lay_out_class(*klass, nullptr, nullptr);
  return klass;
}

Class* TestHeap::define_array_class(const char* name, Type element) {
  Class* klass = add_class(name, object_class, &boot_group_);
  klass->shape = element == Type::reference ? Shape::reference_array : Shape::primitive_array;
  klass->element_shift = std::countr_zero(size_of(element));
  lay_out_class(*klass, nullptr, nullptr);
  return klass;
}

Object* TestHeap::try_allocate(const Class* klass, size_t size, bool pinned) {
  pinned |= size > large_object_threshold && klass->shape != Shape::primitive_array;
  Allocation allocation{pinned ? nullptr : buffer.try_allocate(size), true};
  if (allocation.object == nullptr) allocation = heap.allocate(buffer, size, pinned);
  if (allocation.object == nullptr) return nullptr;
  if (!allocation.is_zeroed) std::fill_n(allocation.object->address<char>(0), size, 0);
  allocation.object->class_id = klass->id;
  return allocation.object;
}

Object* TestHeap::allocate(const Class* klass, size_t size, bool pinned) {
  Object* object = try_allocate(klass, size, pinned);
  if (object == nullptr) throw std::runtime_error("the test's heap must be collected first");
  return object;
}

Object* TestHeap::new_instance(const Class* klass, bool pinned) {
  return allocate(klass, klass->instance_size, pinned);
}

Object* TestHeap::new_array(const Class* klass, int32_t length) {
  Object* array = allocate(klass, klass->array_size(length), false);
  array->length = length;
  return array;
}

Object* TestHeap::new_node(int64_t number, Object* left, Object* right) {
  Object* node = new_instance(node_class);
  number_of(node) = number;
  set(node, "left", left);
  set(node, "right", right);
  return node;
}

Object* TestHeap::new_reference(Strength strength, Object* referent) {
  Object* reference = new_instance(reference_classes_.at(strength));
  set(reference, "referent", referent);
  return reference;
}

Object* TestHeap::new_mirror(Class* klass) {
  const uint32_t statics_start = mirror_class_->instance_size;
  for (Field& field : klass->fields) field.offset += field.is_static() ? statics_start : 0;
  for (uint32_t& offset : klass->static_reference_offsets) offset += statics_start;
  Object* mirror = allocate(mirror_class_, statics_start + klass->statics_size, true);
  *mirror->address<Class*>(mirrored_class_offset.in(mirror)) = klass;
  return klass->mirror_object = mirror;
}

uint32_t TestHeap::offset_of(const Class* klass, std::string_view field) {
  const auto found = std::ranges::find(klass->fields, field, &Field::name);
  return found != klass->fields.end() ? found->offset : offset_of(klass->super, field);
}

HeapSlot* TestHeap::slot_of(Object* object, std::string_view field) {
  return object->slot_at(offset_of(object->klass(), field));
}

int64_t& TestHeap::number_of(Object* node) {
  return *node->address<int64_t>(offset_of(node->klass(), "number"));
}

void TestHeap::during_stop(FunctionRef<void()> operation) {
  const StoppedWorldScope stopped;
  buffer.retire();
  operation();
}

void TestHeap::collect(CollectionKind kind) {
  during_stop([&] { heap.collect(kind, *this); });
}

void TestHeap::begin_marking() {
  during_stop([&] {
    heap.collect(CollectionKind::tenuring, *this);
    heap.begin_marking(*this);
  });
}

bool TestHeap::try_to_finish_marking() {
  during_stop([&] { heap.try_to_finish_marking(*this); });
  return !barrier.is_marking();
}

void TestHeap::finish_marking() {
  while (barrier.is_marking()) {
    heap.mark();
    try_to_finish_marking();
  }
}

void TestHeap::run_cycle() {
  begin_marking();
  finish_marking();
  sweep();
}

void TestHeap::begin_defragmenting(bool gives_memory_back) {
  const std::vector<Region*> regions = heap.choose_sparse_regions(gives_memory_back);
  if (regions.empty()) return;
  during_stop([&] { heap.begin_defragmenting(regions); });
  for (Object*& string : strings_) heap.note_lasting_root(&string);
}

void TestHeap::defragment_some() {
  heap.search_for_references();
  during_stop([&] {
    heap.collect(CollectionKind::tenuring, *this);
    if (heap.is_defragmenting()) heap.defragment_some(*this);
  });
}

std::vector<Object*> TestHeap::take_pending_references() {
  std::vector<Object*> references;
  for (Object* next = std::exchange(heap.pending_references(), nullptr); next != nullptr;) {
    Object* reference = references.emplace_back(next);
    next = get(reference, "discovered");
    set(reference, "discovered", nullptr);
  }
  return references;
}

void TestHeap::visit_thread(size_t index, RootVisitor visit) {
  for (; index < thread_roots_.size(); index += thread_count) visit(&thread_roots_[index]);
}

bool TestHeap::visit_young_of_thread(size_t index, size_t& deep_frames, RootVisitor visit) {
  if (index == 0) {
    const size_t visited = std::min(deep_frames, new_deep_frames);
    deep_frames -= visited;
    new_deep_frames -= visited;
    if (new_deep_frames != 0) return false;
  }
  visit_thread(index, visit);
  return true;
}

std::vector<Object*> TestHeap::pinned_arrays() {
  std::ranges::sort(pinned_);
  return pinned_;
}

void TestHeap::update_weak(RootVisitor update, bool /*include_old*/) {
  for (Object*& root : weak_roots_) update(&root);
}

bool TestHeap::clean_some_strings() {
  for (Object*& string : strings_) string = heap.is_dead(string) ? nullptr : string;
  return false;
}

void TestHeap::visit_strings(RootVisitor visit) {
  for (Object*& string : strings_) visit(&string);
}

void TestHeap::forget_dead_classes() {
  for (const auto& group : class_groups) {
    if (group->is_marked) continue;
    for (const auto& klass : group->classes) unloaded_classes.push_back(klass->name);
  }
}

// The VM's threads show their roots later, but before they change them.
void TestHeap::tell_threads_about_marking() {
  for (Object* object : thread_roots_) barrier.keep_alive(object);
}

void TestHeap::share_work(size_t helpers, FunctionRef<void()> work) {
  std::vector<std::jthread> threads(helpers);
  for (std::jthread& thread : threads) thread = std::jthread([&] { work(); });
  work();
}

}  // namespace fermata::vm
