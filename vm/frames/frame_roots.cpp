#include "frames/frame_roots.hpp"

#include "classfile/descriptor.hpp"
#include "classfile/reference_maps.hpp"
#include "frames/compiled_code.hpp"

namespace fermata::vm {
namespace {

// Kept for each place at which a frame has been seen. The lists only grow: each acquire load here pairs with
// the compare-and-exchange that published the entry, or the table.
struct ReferenceMaps : MethodAttachment {
  struct Entry {
    Entry* next;
    uint32_t place;
    ReferenceMap map;
  };
  // A hash table by place, which fills one cache line together with the pointer to the virtual functions.
  static constexpr size_t list_count = 7;
  std::array<std::atomic<Entry*>, list_count> lists{};

  ~ReferenceMaps() override {
    for (Entry* entry : lists) {
      while (entry != nullptr) delete std::exchange(entry, entry->next);
    }
  }
};

ReferenceMap map_of_arguments(const Method& method) {
  ReferenceMap map;
  uint16_t slot = 0;
  if (!method.is_static()) map.locals.push_back(slot++);
  for (const std::string_view parameter : split_method_descriptor(method.descriptor).parameters) {
    if (type_of(parameter) == Type::reference) map.locals.push_back(slot);
    slot += slot_count(type_of(parameter));
  }
  return map;
}

ReferenceMaps& maps_of(Method& method) {
  MethodAttachment* maps = method.reference_maps.pointer.load(std::memory_order_acquire);
  if (maps == nullptr) [[unlikely]] {
    auto fresh = std::make_unique<ReferenceMaps>();
    if (method.reference_maps.pointer.compare_exchange_strong(maps, fresh.get())) maps = fresh.release();
  }
  return static_cast<ReferenceMaps&>(*maps);
}

const ReferenceMap& map_of(const Frame& frame) {
  Method& method = *frame.method;
  const uint32_t place = frame.is_native() ? UINT32_MAX : frame.bci();
  auto& lists = maps_of(method).lists;
  auto& list = lists[place % lists.size()];
  ReferenceMaps::Entry* first = list.load(std::memory_order_acquire);
  for (const auto* entry = first; entry != nullptr; entry = entry->next) {
    if (entry->place == place) return entry->map;
  }
  auto* entry = new ReferenceMaps::Entry{
      first, place,
      frame.is_native() ? map_of_arguments(method)
                        : compute_reference_map(*method.code->constants, *method.info, *method.code, place)};
  while (!list.compare_exchange_weak(entry->next, entry)) {
  }
  return entry->map;
}

// Running code keeps its objects. Their slots are shared by all threads, and are updated with the weak ones.
void visit_code_roots(const CompiledMethod& code, RootVisitor visit) {
  for (Object* const& slot : code.objects) {
    Object* copy = slot;
    visit(&copy);
  }
}

}  // namespace

void visit_frame_roots(const FrameWalk& walk, RootVisitor visit) {
  if (const CompiledFrame& compiled = walk.compiled()) {
    compiled.visit_references(visit);
    if (!walk.repeats_code()) visit_code_roots(compiled.code(), visit);
    return;
  }
  Frame& frame = *walk.uncompiled();
  const ReferenceMap& map = map_of(frame);
  for (const uint16_t index : map.locals) visit(frame.locals[index].reference());
  if ((frame.flags & Frame::operands_are_dead) != 0) return;
  for (const uint16_t index : map.stack) {
    // The arguments of a call in progress are the callee's locals now, and it may have reused them.
    Slot* operand = frame.operands() + index;
    if (walk.callee() == nullptr || operand < walk.callee()->locals) visit(operand->reference());
  }
}

void visit_stack_roots(const ExecutionStack& stack, RootVisitor visit) {
  for (FrameWalk walk(stack); walk; walk.next()) visit_frame_roots(walk, visit);
}

}  // namespace fermata::vm
