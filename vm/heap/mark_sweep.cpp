// The collection of the old generation, which also decides which classes stay loaded.
#include "heap/reference_processor.hpp"
#include "heap/spaces.hpp"

namespace fermata::vm {
namespace {

class Marker final : ReferenceProcessor::Tracer {
 public:
  Marker(Spaces& spaces, bool clear_soft_references) : spaces_(spaces), references_(clear_soft_references) {}

  void run(Roots& roots) {
    for (const auto& group : class_groups) group->is_marked = false;
    for (const auto& group : class_groups) {
      if (group->is_root) mark(group.get());
    }
    roots.visit_strong([this](Object** slot) { mark(*slot); });
    roots.visit_active_classes([this](Class* klass) { mark(klass->group); });
    mark(spaces_.pending_references);
    drain();
    references_.process(*this, spaces_.pending_references);
    roots.update_weak([this](Object** slot) { *slot = is_reached(slot) ? *slot : nullptr; }, true);
  }

 private:
  void mark(Object* object) {
    if (object == nullptr) return;
    const bool is_new = spaces_.large.contains(object)
                            ? !std::exchange(LargeSpace::header_of(object).is_marked, true)
                            : spaces_.blocks.mark(object);
    if (is_new) unscanned_.push_back(object);
  }

  void mark(ClassGroup* group) {
    if (group->is_marked) return;
    group->is_marked = true;
    unscanned_groups_.push_back(group);
  }

  void scan(const ClassGroup& group) {
    if (group.loader != nullptr) mark(group.loader->object);
    for (const auto& klass : group.classes) mark(klass->mirror_object);
    for (Object* array : group.cell_arrays) mark(array);
    for (ClassGroup* dependency : group.dependencies) mark(dependency);
  }

  void scan(Object* object) {
    const Class* klass = object->klass();
    mark(klass->group);
    for_each_strong_slot(object, [this](Object** slot) { mark(*slot); });
    if (klass->shape == Shape::reference) {
      if (!references_.discover(object)) mark(*referent_slot(object));
    } else if (klass->shape == Shape::mirror) {
      if (const Class* mirrored = class_of_mirror(object)) mark(mirrored->group);
    } else if (klass->shape == Shape::class_loader) {
      if (const Loader* loader = *object->address<Loader*>(loader_record_offset.in(object)))
        mark(loader->group);
    }
  }

  void drain() {
    for (;;) {
      while (!unscanned_.empty()) {
        Object* object = unscanned_.back();
        unscanned_.pop_back();
        scan(object);
      }
      if (unscanned_groups_.empty()) return;
      for (const ClassGroup* group : std::exchange(unscanned_groups_, {})) scan(*group);
    }
  }

  bool is_reached(Object** slot) override {
    return spaces_.large.contains(*slot) ? LargeSpace::header_of(*slot).is_marked
                                         : spaces_.blocks.is_marked(*slot);
  }

  void trace_from(Object** slot) override {
    mark(*slot);
    drain();
  }

  Spaces& spaces_;
  std::vector<Object*> unscanned_;
  std::vector<ClassGroup*> unscanned_groups_;
  ReferenceProcessor references_;
};

}  // namespace

void mark_and_sweep(Spaces& spaces, Roots& roots, bool clear_soft_references) {
  Marker(spaces, clear_soft_references).run(roots);
  spaces.blocks.sweep();
  spaces.large.sweep_old();
  roots.forget_dead_classes();
  std::erase_if(class_groups, [](const auto& group) { return !group->is_marked; });
}

void compact(Spaces& spaces, Roots& roots) {
  spaces.blocks.evacuate_sparse_blocks();
  const auto update = [&](Object** slot) {
    if (spaces.blocks.contains(*slot) && (*slot)->is_forwarded()) *slot = (*slot)->forwardee();
  };
  spaces.for_each_old_object([&](Object* object) { for_each_slot(object, update); });
  spaces.visit_own_roots(update);
  roots.visit_strong(update);
  roots.update_weak(update, true);
}

}  // namespace fermata::vm
