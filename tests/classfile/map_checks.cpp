#include "map_checks.hpp"

#include <algorithm>

#include "classfile/reference_maps.hpp"
#include "classfile/stack_map.hpp"
#include "classfile/syntax.hpp"

namespace fermata::vm {
namespace {

[[noreturn]] void report_wrong_map(const MethodInfo& method, uint32_t bci) {
  refuse(wrong_reference_map, "{}{} at offset {}", method.name, method.descriptor, bci);
}

std::vector<bool> find_reachable(const Code& code) {
  std::vector<bool> is_reachable(code.bytecode.size());
  std::vector<uint32_t> pending;
  std::vector<ExceptionHandler> unreached_handlers = code.handlers;
  const auto reach = [&](uint32_t bci) {
    if (!is_reachable[bci]) pending.push_back(bci);
    is_reachable[bci] = true;
  };
  for (reach(0); !pending.empty();) {
    const uint32_t bci = pending.back();
    pending.pop_back();
    for_each_branch_target(code.bytecode, bci, reach);
    if (falls_through(code.bytecode, bci)) reach(bci + instruction_length(code.bytecode, bci));
    std::erase_if(unreached_handlers, [&](const ExceptionHandler& handler) {
      if (covers(handler, bci)) reach(handler.target);
      return covers(handler, bci);
    });
  }
  return is_reachable;
}

}  // namespace

void compare_maps_with_frames(const ClassFile& file, const MethodInfo& method) {
  const std::vector<bool> is_reachable = find_reachable(method.code);
  const InstructionStarts starts(method.code.bytecode);
  const StackMap stack_map(file, method, starts);
  for (const StackMapFrame& frame : stack_map.frames()) {
    if (!is_reachable[frame.bci]) continue;
    const ReferenceMap map = compute_reference_map(file.constants, method, method.code, frame.bci);
    const auto compare = [&](const std::vector<uint16_t>& slots, uint32_t slot, const SlotType& type) {
      if (type.kind != SlotType::top &&
          type.is_any_reference() != std::binary_search(slots.begin(), slots.end(), slot))
        report_wrong_map(method, frame.bci);
    };
    if (map.stack_depth != frame.stack_depth) report_wrong_map(method, frame.bci);
    stack_map.for_each_local(frame,
                             [&](uint32_t slot, const SlotType& type) { compare(map.locals, slot, type); });
    for (uint32_t slot = 0; slot < frame.stack_depth; ++slot)
      compare(map.stack, slot, stack_map.stack_of(frame)[slot]);
  }
}

void compare_maps_with_loads(const MethodInfo& method, const Code& code) {
  for (uint32_t bci = 0; bci < code.bytecode.size(); bci += instruction_length(code.bytecode, bci)) {
    const auto local = local_access_at(code.bytecode, bci);
    if (!local || local->kind != LocalAccess::load) continue;
    const std::vector<uint16_t> slots = compute_reference_map(*code.constants, method, code, bci).locals;
    if ((local->type == 'A') != std::binary_search(slots.begin(), slots.end(), local->slot))
      report_wrong_map(method, bci);
  }
}

}  // namespace fermata::vm
