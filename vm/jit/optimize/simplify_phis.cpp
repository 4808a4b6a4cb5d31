#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

Node* only_input(Node* phi) {
  Node* only = nullptr;
  for (Node* input : phi->inputs) {
    input = current(input);
    if (input == phi || input == only) continue;
    if (only != nullptr) return nullptr;
    only = input;
  }
  return only;
}

}  // namespace

void simplify_phis(Graph& graph) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Block* block : graph.blocks) {
      for (Node* phi : block->phis) {
        if (phi->replacement != nullptr) continue;
        phi->replacement = only_input(phi);
        changed |= phi->replacement != nullptr;
      }
    }
  }
  graph.apply_replacements();
}

}  // namespace fermata::vm::jit
