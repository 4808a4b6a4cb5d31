// The values of a loop's counter for which some of its checks cannot fail. The unrolled loop runs only within
// that range, and does without those checks. Nothing is speculated, since the old loop does all other rounds.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

inline bool usually_holds(const Node& branch) {
  return branch.block->successors[0]->frequency > branch.block->successors[1]->frequency;
}

class SafeRange {
 public:
  // What it computes goes before the end of the loop's preheader.
  SafeRange(Graph& graph, const Loop& loop, Node* counter);

  // Narrows the range so that the node needs no care, if it can. That is a guard which then holds, a branch
  // which then goes its usual way, or a conversion to long whose int then does not wrap around.
  bool include(Node* node);
  bool includes(const Node* node) const { return included_.contains(node); }

  // Both are longs, less than 2^34 from zero, and within the range unless it is empty.
  Node* least() const { return least_; }
  Node* most() const { return most_; }

  // An int. It is 0 if the range is empty after all, because of a test that is the same in all rounds.
  Node* is_open() const { return is_open_; }

  // How far an int moves when the counter moves by one. Empty unless that is the same in all rounds.
  std::optional<int64_t> slope_of(Node* value);

 private:
  // slope * counter + offset, as ints.
  struct Linear {
    int64_t slope;
    Node* offset;
  };

  std::optional<Linear> linear_form_of(Node* value);
  std::optional<Linear> analyze(Node* value);
  Node* invariant_copy_of(Node* value);
  bool include_invariant_test(const Node& conditional, bool holds);
  bool include_branch(const Node& branch);
  bool include_guard(const Node& guard);
  bool confine(Node* value, Node* least, Node* most);
  Node* divide_down(Node* dividend, int64_t divisor);
  Node* emit(Op op, Node* left, Node* right);
  Node* widened(Node* value, int64_t addend = 0);

  Graph& graph_;
  const Loop& loop_;
  Node* const counter_;
  Node *least_, *most_, *is_open_;
  std::unordered_map<const Node*, std::optional<Linear>> forms_;
  std::unordered_set<const Node*> included_;
};

}  // namespace fermata::vm::jit
