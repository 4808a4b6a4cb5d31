#include "interpreter/inline_caches.hpp"

#include "classfile/bytecode.hpp"
#include "interpreter/operations.hpp"
#include "interpreter/translator.hpp"
#include "objects/loader.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

// Where the pass goes on. Groups may be removed meanwhile, but then another pass follows.
struct Pass {
  bool is_under_way = false;
  int64_t unloaded_classes = 0;
  size_t group = 0, klass = 0, method = 0;
} pass;

void clear(ReceiverProfile& profile) {
  if (profile.second == ReceiverProfile::many) return;
  if (!is_class_id(profile.second)) profile.second = 0;
  if (!is_class_id(profile.first)) profile = {profile.second, 0};
}

// Returns how many instructions it has looked at.
size_t clear_method(const Method& method) {
  // No partner: the world is stopped.
  if (method.first_instruction.load(std::memory_order_relaxed) == nullptr) return 0;
  const Bytes bytecode = method.code->bytecode;
  size_t count = 0;
  for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci), ++count) {
    const Opcode opcode = opcode_at(bytecode, bci);
    if (opcode == Opcode::invokevirtual || opcode == Opcode::invokeinterface)
      clear(data_cell<ReceiverProfile>(translation_of(method).at(bci), 2));
  }
  return count;
}

}  // namespace

bool may_have_stale_inline_caches() {
  return pass.is_under_way || pass.unloaded_classes != class_counts.unloaded;
}

void clear_some_inline_caches(size_t budget) {
  if (!pass.is_under_way) pass = {true, class_counts.unloaded};
  for (size_t spent = 0; spent < budget && pass.group < class_groups.size(); ++spent) {
    const auto& classes = class_groups[pass.group]->classes;
    if (pass.klass >= classes.size()) {
      ++pass.group;
      pass.klass = pass.method = 0;
    } else if (pass.method >= classes[pass.klass]->methods.size()) {
      ++pass.klass;
      pass.method = 0;
    } else {
      spent += clear_method(classes[pass.klass]->methods[pass.method++]);
    }
  }
  pass.is_under_way = pass.group < class_groups.size();
}

}  // namespace fermata::vm
