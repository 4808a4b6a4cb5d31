#include "jit/optimize/escape/postpone_merges.hpp"

#include <set>

#include "jit/optimize/escape/region.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

class RegionFinder {
 public:
  RegionFinder(const CostlyMerge& merge, LiveValues& live_values)
      : merge_(merge.block), live_values_(live_values) {
    region_.names.insert(merge.names.begin(), merge.names.end());
  }

  // Empty if copying would not spare the objects, or would take too much code.
  std::optional<Region> find() {
    if (!merge_->is_loop_header()) {
      pending_.insert(merge_);
    } else if (!include_loop(*merge_->loop)) {
      return {};
    }
    while (!pending_.empty()) {
      Block* block = pending_.extract(pending_.begin()).value();
      const bool is_inside = merge_->dominates(block);
      if (block->is_loop_header()) return {};
      if (!is_inside) {
        region_.exit = block;
        return pending_.empty() && !is_needed_by(block) ? std::optional(region_) : std::nullopt;
      }
      if (!include(block)) return {};
      if (pending_.empty() && ends_objects(block)) {
        region_.exit = block;
        region_.head_of_exit = last_use_;
        return fits(last_use_) ? std::optional(region_) : std::nullopt;
      }
      if (!fits(block->nodes.size()) || !follow_successors(block)) return {};
    }
    return region_;
  }

 private:
  struct ByIndex {
    bool operator()(const Block* one, const Block* other) const { return one->index < other->index; }
  };

  // What becomes of the objects after the loop does not matter, so the region ends as soon as it can.
  bool include_loop(const Loop& loop) {
    for (Block* block : loop.blocks) {
      if (block->loop != &loop || !include(block) || !fits(block->nodes.size())) return false;
    }
    region_.names.clear();
    const bool fits_with_exits =
        std::ranges::all_of(loop.blocks, [&](const Block* block) { return follow_successors(block); });
    for (Block* block : loop.blocks) pending_.erase(block);
    return fits_with_exits;
  }

  // Counts the nodes in.
  bool fits(size_t nodes) {
    constexpr size_t most_new_nodes = 120;
    size_ += nodes;
    return size_ * (merge_->predecessors.size() - 1) <= most_new_nodes;
  }

  // A block that leaves the method is taken at once, since the other ways need not wait for it.
  bool follow_successors(const Block* block) {
    return std::ranges::all_of(block->successors, [&](Block* next) {
      if (next->successors.empty() && next->predecessors.size() == 1)
        return include(next) && fits(next->nodes.size());
      pending_.insert(next);
      return true;
    });
  }

  // Finds the block's new names for the objects, and their last use. False if they escape there.
  bool include(Block* block) {
    region_.blocks.push_back(block);
    for (const Node* phi : block->phis) {
      if (block != merge_ && region_.has_name_among(phi->inputs)) region_.names.insert(phi);
    }
    last_use_ = 0;
    for (size_t count = 0; const Node* node : block->nodes) {
      ++count;
      if (lets_escape(*node)) return false;
      for_each_use(node,
                   [&](const Node* value) { last_use_ = region_.names.contains(value) ? count : last_use_; });
      if (renames(*node) && region_.names.contains(node->inputs[0])) region_.names.insert(node);
    }
    return true;
  }

  bool lets_escape(const Node& node) const {
    if (renames(node) || node.op == Op::test || node.op == Op::branch) return false;
    const bool works_on_first = node.op == Op::load || node.op == Op::store || node.op == Op::lock ||
                                node.op == Op::unlock || node.op == Op::class_of;
    return region_.has_name_among(std::span(node.inputs).subspan(works_on_first ? 1 : 0));
  }

  bool is_needed_by(const Block* block) {
    const auto takes_one = [&](const Node* phi) { return region_.has_name_among(phi->inputs); };
    const auto is_live = [&](const Node* name) { return live_values_.is_live(name, block); };
    return std::ranges::any_of(block->phis, takes_one) || std::ranges::any_of(region_.names, is_live);
  }

  // Of the block that was included last.
  bool ends_objects(const Block* block) {
    return last_use_ < block->nodes.size() &&
           std::ranges::none_of(block->successors, [&](const Block* next) { return is_needed_by(next); });
  }

  Block* const merge_;
  LiveValues& live_values_;
  Region region_;
  std::set<Block*, ByIndex> pending_;
  size_t size_ = 0, last_use_ = 0;
};

}  // namespace

// All regions are found before the first is copied, so they must not touch.
bool postpone_merges(Graph& graph, std::span<const CostlyMerge> merges, LiveValues& live_values) {
  std::vector<Region> regions;
  std::unordered_set<const Block*> taken;
  const auto is_taken = [&](const Block* block) { return taken.contains(block); };
  for (const CostlyMerge& merge : merges) {
    std::optional<Region> region = RegionFinder(merge, live_values).find();
    if (!region || std::ranges::any_of(region->blocks, is_taken) || is_taken(region->exit)) continue;
    taken.insert(region->blocks.begin(), region->blocks.end());
    if (region->exit != nullptr) taken.insert(region->exit);
    regions.push_back(std::move(*region));
  }
  if (regions.empty()) return false;
  for (const Region& region : regions) copy_for_each_way(graph, region);
  analyze_control_flow(graph);
  simplify_phis(graph);
  return true;
}

}  // namespace fermata::vm::jit
