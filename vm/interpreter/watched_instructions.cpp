#include "interpreter/watched_instructions.hpp"

#include "classfile/bytecode.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

std::atomic_ref<uint8_t> covered_by(const Instruction* instruction, Translation& translation) {
  return std::atomic_ref(translation.covered[instruction - translation.cells.data()]);
}

void end_fusion(Bytes bytecode, Translation& translation) {
  translation.covered.resize(translation.cells.size());
  for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci))
    publish_operation(translation.at(bci), unfused(operation_of(translation.at(bci))));
}

}  // namespace

bool update_watched_instructions(const Method& method, Translation& translation) {
  const InlinedCode* inlined = translation.without_subroutines.get();
  const Code& code = inlined != nullptr ? inlined->code : method.info->code;
  bool has_changed = false;
  for (uint32_t bci = 0; bci < code.bytecode.size(); bci += instruction_length(code.bytecode, bci)) {
    if (inlined != nullptr && inlined->origins[bci].is_added) continue;
    Instruction* const instruction = translation.at(bci);
    const bool is_wanted =
        events.is_watched(method, code, bci, inlined != nullptr ? inlined->origins[bci].bci : bci);
    if (is_wanted == (operation_of(instruction) == Operation::watched)) continue;
    has_changed = true;
    if (translation.covered.empty()) end_fusion(code.bytecode, translation);
    const std::atomic_ref covered = covered_by(instruction, translation);  // No thread is reading it.
    if (is_wanted) covered = instruction->operation;
    publish_operation(instruction, is_wanted ? Operation::watched : static_cast<Operation>(covered.load()));
  }
  return has_changed;
}

Operation own_operation_of(const Method& method, const Instruction* instruction) {
  const Operation operation = operation_of(instruction);
  if (operation != Operation::watched) return operation;
  // Pairs with the store below, so that the operands are seen.
  return static_cast<Operation>(
      covered_by(instruction, translation_of(method)).load(std::memory_order_acquire));
}

void publish_own_operation(const Method& method, Instruction* instruction, Operation operation) {
  if (operation_of(instruction) != Operation::watched) return publish_operation(instruction, operation);
  covered_by(instruction, translation_of(method))
      .store(static_cast<uint8_t>(operation), std::memory_order_release);
}

}  // namespace fermata::vm
