// One walk of partial escape analysis through a graph. README.md explains the words.
//
// Invariant: the walk changes nothing that is in the graph, until `apply`. It notes what is to become of each
// block, and a second visit to a block starts that note afresh. So a loop may be tried again, and a whole
// walk be thrown away.
#pragma once

#include <optional>
#include <tuple>
#include <unordered_set>

#include "jit/optimize/escape/postpone_merges.hpp"

namespace fermata::vm::jit {

// What objects of one class and length have in common. Only the parts that something stores into are listed.
struct Layout {
  RemovedObject shape;
  std::vector<uint8_t> aliases;  // By part.

  bool is_box() const { return shape.box_cache != nullptr; }
};

// What the walks through one graph hand on to each other.
struct EscapeFindings {
  explicit EscapeFindings(const Graph& graph) : live_values(graph) {}

  std::unordered_set<const Node*> candidates;  // The allocations that start as virtual objects.
  std::map<std::tuple<const Class*, int32_t, const Class*>, Layout> layouts;  // By class, length and cache.
  LiveValues live_values;
};

class EscapeWalk {
 public:
  // A rehearsal saves the time for rewriting states, and so cannot be applied.
  EscapeWalk(Graph& graph, EscapeFindings& findings, bool is_rehearsal);

  // walk.cpp.
  // False if loops have been tried too often.
  [[nodiscard]] bool run();
  // Takes the allocations that are better left alone out of the candidates. True if there were none, and the
  // walk knew all parts from its start.
  [[nodiscard]] bool settle();
  void apply();
  std::vector<CostlyMerge> costly_merges() const;

 private:
  // What is true of a virtual object wherever it is. In the graph it is an Op::removed, whose value is its
  // index.
  struct Identity {
    Node* node;
    Layout* layout;
    const Node* allocation;  // Any of those that it may come from.
    std::vector<Node*>
        names{};  // The nodes that have stood for it. After another try, some may not any more.
    bool is_in_states = false;
  };
  // An object at one point of the program.
  struct Contents {
    std::vector<Node*> parts{};  // Those beyond the end are zero.
    int locks = 0;
    Node* real = nullptr;  // Once it has been materialized. The rest is then out of date.
  };
  struct ById {
    bool operator()(const Node* one, const Node* other) const { return one->id < other->id; }
  };
  using Objects = std::map<Node*, Contents, ById>;
  struct Materialization {
    const Identity* object;
    bool has_state;
  };
  // What is to become of a block. The last two members hold after its nodes so far.
  struct Outcome {
    bool is_reached = false;
    std::optional<bool> decision;  // Of its branch.
    std::vector<Node*> new_phis;
    std::vector<Node*> nodes;  // All but the one that ends it.
    std::vector<std::pair<Node**, Node*>> new_inputs;
    std::vector<std::pair<FrameState**, FrameState*>> new_states;
    std::vector<const Node*> allocations;
    std::vector<Materialization> materializations;
    std::vector<Node*> costly_names;  // Of the objects that its merge has had materialized on common ways.

    Objects objects;
    // An earlier state, since which nothing has happened that the interpreter could not do again. Or null.
    FrameState* resume_state = nullptr;
  };
  using Values = std::vector<Node*>;

  // walk.cpp: objects and their names.
  Outcome& outcome_of(const Block* block) { return outcomes_[block->index]; }
  void visit_blocks(std::span<Block* const> blocks);
  bool is_virtual(const Node* value) const {
    return value->op == Op::removed && value->value >= first_number_;
  }
  Identity& identity_of(const Node* object) { return identities_[object->value - first_number_]; }
  Node* new_identity(Layout* layout, const Node* allocation);
  void give_meaning(Node* node, Node* value);
  // What the node stands for: itself, another value, or an object, even if that has been materialized.
  Node* meaning_of(Node* node) const;
  // The same after the block's nodes so far, where a materialized object gives way to its real value.
  Node* value_of(Node* node, const Block* block);
  Node* value_of_part(Node* object, size_t part, const Block* block);
  Values live_names(const Node* object, const Block* block);
  const Node* family_of(const Node* allocation);
  void join_families(const Node* object, const Node* other);

  // nodes.cpp. Those that return bool give false if the node has to stay.
  void visit_nodes(Block* block);
  bool absorb(Node* node);
  void absorb_allocation(Node* allocation);
  bool absorb_condition(Node* conditional);
  bool absorb_access(Node* access, Node* object);
  Node* stored_value(const Node& store);
  void keep(Node* node);

  // merges.cpp.
  struct Merge;
  void enter(Block* block);
  void try_merge(Merge& merge);
  bool can_stay_virtual(const Merge& merge, const Values& values);
  Node* merge_objects(Merge& merge, const Values& values);
  Node* merge_values(Merge& merge, const Values& values);
  Node* new_phi(Block* block, Node* first_input);

  // loops.cpp.
  struct Round;
  void visit_loop(const Loop& loop);
  void open_loop(Block* header);
  bool close_loop(const Loop& loop, const Objects& at_top);
  void match(Round& round, Node* object, Node* value);

  // materialize.cpp.
  // The real value, which it makes after the block's nodes so far if need be.
  Node* materialize(Node* node, Block* block);
  struct Assembly;
  void assemble(Assembly& assembly, Node* object);
  Node* add_allocation(const Layout& layout, Node* object, Block* block);
  void add_store(Node* object, size_t part, Block* block);
  Node* add(Block* block, Node* node);

  // states.cpp.
  // The state as it is to be after the block's nodes so far.
  FrameState* describe(FrameState* state, const Block* block);
  FrameState* rename_values(FrameState* state, const Block* block, Values& mentioned);
  FrameState* shared_state(const void* subject, const FrameState& shape, const Values& values);

  Graph& graph_;
  EscapeFindings& findings_;
  const bool is_rehearsal_;
  const int64_t first_number_;  // Lower ones belong to objects that an earlier pass has removed.
  std::deque<Identity> identities_;
  Values meanings_;                // By id. Null for a node that stands for itself.
  std::vector<Outcome> outcomes_;  // By index.
  std::unordered_map<const Node*, const Node*>
      relatives_;  // From an allocation towards the head of its family.
  std::unordered_map<const void*, FrameState*> last_states_;
  size_t materialized_count_ = 0;
  ptrdiff_t visits_left_;
  bool has_found_parts_ = false;
};

}  // namespace fermata::vm::jit
