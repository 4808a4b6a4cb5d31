#include "runtime/frame_roots.hpp"

#include <unordered_map>

#include "classfile/descriptor.hpp"
#include "classfile/reference_maps.hpp"

namespace fermata::vm {
namespace {

// Kept for each place at which a frame has been seen. Only the thread that runs a stop uses them.
struct ReferenceMaps : MethodAttachment {
  std::unordered_map<uint32_t, ReferenceMap> by_bci;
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

const ReferenceMap& map_of(const Frame& frame) {
  Method& method = *frame.method;
  if (method.reference_maps == nullptr) method.reference_maps = std::make_unique<ReferenceMaps>();
  const auto [entry, is_new] = static_cast<ReferenceMaps&>(*method.reference_maps)
                                   .by_bci.try_emplace(frame.is_native() ? UINT32_MAX : frame.bci());
  if (is_new) {
    entry->second = frame.is_native() ? map_of_arguments(method)
                                      : compute_reference_map(method.holder->constants(), *method.info,
                                                              *method.code, frame.bci());
  }
  return entry->second;
}

}  // namespace

void visit_frame_roots(JavaThread& thread, SlotVisitor visit) {
  const Frame* callee = nullptr;
  const ReferenceMap* map = nullptr;
  for (Frame* frame = thread.top_frame; frame != nullptr; callee = std::exchange(frame, frame->caller)) {
    const bool recurses = callee != nullptr && !frame->is_native() && frame->pc == callee->pc;
    if (!recurses) map = &map_of(*frame);
    for (const uint16_t index : map->locals) visit(frame->locals[index].reference());
    if ((frame->flags & Frame::operands_are_dead) != 0) continue;
    for (const uint16_t index : map->stack) {
      // The arguments of a call in progress are the callee's locals now, and it may have reused them.
      Slot* operand = frame->operands() + index;
      if (callee == nullptr || operand < callee->locals) visit(operand->reference());
    }
  }
}

}  // namespace fermata::vm
