#include "jit/execute/compilation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "jit/execute/listing.hpp"
#include "jit/lower/lower.hpp"
#include "jit/optimize/passes.hpp"
#include "jit/x86/machine_code.hpp"
#include "jit/x86/merge_fences.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::jit {
namespace {

void optimize(Graph& graph) {
#define RUN(pass) (pass(graph), options.verify_ir ? verify_graph(graph, #pass) : void())
  RUN(analyze_control_flow);
  RUN(simplify_phis);
  RUN(thread_jumps);
  if (graph.has_frequencies) RUN(merge_range_checks);
  RUN(number_values);
  // Each round may show the next that an index is constant, or that the object behind a box is unused.
  constexpr int most_rounds = 4;
  for (int round = 0; graph.has_frequencies && options.removes_allocations && round < most_rounds &&
                      remove_allocations(graph);
       ++round) {
    RUN(number_values);
  }
  if (graph.has_frequencies) RUN(drop_resume_points);
  if (graph.has_frequencies) RUN(drop_idle_branches);
  if (!graph.loops.empty()) {
    RUN(hoist_invariants);
    // With its holder's checks gone from the loop, a field may become the counter.
    if (graph.has_frequencies) RUN(number_values);
    RUN(optimize_counted_loops);
  }
  RUN(reduce_division);
  if (!graph.loops.empty()) RUN(number_values);
  if (graph.has_frequencies) RUN(drop_overwritten_stores);
  RUN(drop_guard_results);
  RUN(remove_dead_code);
  if (graph.has_frequencies) RUN(select_values);
  RUN(merge_fences);
  RUN(find_fresh_stores);
#undef RUN
}

bool is_simplest(const Task& task) { return task.tier == Tier::plain && !task.compiles_handlers; }

class Compilation {
 public:
  Compilation(JavaThread& thread, const Task& task, Registry& registry)
      : thread_(thread), task_(task), registry_(registry), heap_(thread, graph_) {
    static uint32_t last_number = 0;  // There is one compiler thread.
    code_->method = task.method;
    code_->entry_bci = task.entry_bci;
    code_->lock_count = task.lock_count;
    code_->tier = task.tier;
    code_->has_handlers = task.compiles_handlers;
    code_->countdown.store(options.second_tier_threshold * rounds_per_call, std::memory_order_relaxed);
    code_->number = ++last_number;
  }

  Outcome run(const Stubs& stubs, std::span<uint8_t> buffer) {
    try {
      const BlockedScope blocked(thread_);
      parse(graph_, heap_, task_, code_->countdown);
      optimize(graph_);
      if (options.print_ir) print_text(fmt::format("{}\n{}\n", name_of(*code_), to_text(graph_)));
      const bool has_weak_slots = !std::ranges::all_of(heap_.objects, &ObjectConstant::is_immortal);
      lower(graph_, describe_heap(), has_weak_slots ? code_.get() : nullptr);
      if (options.verify_ir) verify_graph(graph_, "lower");
      machine_code_ = emit_code(graph_, allocate_registers(graph_), heap_.objects, stubs, *code_, buffer);
    } catch (const Bailout& bailout) {
      print_event(
          *code_,
          fmt::format("{}: {}", is_simplest(task_) ? "left to the interpreter" : "to be tried more simply",
                      bailout.reason));
      return Outcome::refused;
    }
    uint8_t* memory = allocate();
    if (memory == nullptr) return Outcome::no_room;
    copy_to(memory);
    return install() ? Outcome::installed : Outcome::outdated;
  }

  // A large graph takes a while to free.
  static void destroy(std::unique_ptr<Compilation> compilation) {
    const BlockedScope blocked(compilation->thread_);
    compilation.reset();
    flush_listing();
  }

 private:
  uint8_t* try_to_allocate() {
    const std::lock_guard lock(registry_.lock);
    return registry_.cache.allocate(code_->size, code_.get());
  }

  uint8_t* allocate() {
    if (uint8_t* memory = try_to_allocate()) return memory;
    registry_.sweep();
    registry_.recycle_memory(thread_, 1);
    return try_to_allocate();
  }

  void copy_to(uint8_t* memory) {
    const BlockedScope blocked(thread_);
    std::ranges::copy(machine_code_.bytes, memory);
    for (const auto& [offset, target] : machine_code_.relocations) {
      const auto distance = static_cast<int32_t>(target - (memory + offset));
      std::memcpy(memory + offset - sizeof distance, &distance, sizeof distance);
    }
    code_->start = memory;
    code_->blocks_size = machine_code_.blocks_end;
    code_->objects = {reinterpret_cast<Object**>(memory + machine_code_.objects_offset),
                      reinterpret_cast<Object**>(memory + code_->size)};
    code_->locations.shrink_to_fit();
    code_->sites.shrink_to_fit();
    code_->scopes.shrink_to_fit();
    code_->assumed_false = heap_.assumed_false;
    code_->sources.assign(heap_.sources.begin(), heap_.sources.end());
    code_->handles_exceptions = heap_.handles_exceptions;
    print_event(*code_, task_.tier == Tier::optimizing ? "second tier" : "");
    if (options.print_assembly)
      print_text(fmt::format("{}\n{}\n", name_of(*code_), disassemble(*code_, machine_code_)));
    if (options.write_perf_map)
      add_to_perf_map(memory, code_->size,
                      name_of(*code_) + (task_.tier == Tier::profiling ? " (first tier)" : ""));
  }

  bool install() {
    std::vector<size_t> slot_of;
    for (size_t next = 0; const ObjectConstant& object : heap_.objects) {
      slot_of.push_back(next);
      if (!object.is_immortal) code_->objects[next++] = object.handle.get();
    }
    for (const auto [call_site, target] : heap_.assumed_targets)
      code_->assumed_targets.push_back({slot_of[call_site], slot_of[target]});
    const std::lock_guard lock(registry_.lock);
    return registry_.install(std::move(code_));
  }

  JavaThread& thread_;
  const Task& task_;
  Registry& registry_;
  Graph graph_;
  HeapView heap_;
  std::unique_ptr<InstalledCode> code_ = std::make_unique<InstalledCode>();
  MachineCode machine_code_;
};

}  // namespace

Outcome compile(JavaThread& thread, const Task& task, Registry& registry, const Stubs& stubs,
                std::span<uint8_t> buffer) {
  const LocalScope objects(thread);
  auto compilation = std::make_unique<Compilation>(thread, task, registry);
  const Outcome outcome = compilation->run(stubs, buffer);
  Compilation::destroy(std::move(compilation));
  if (outcome != Outcome::refused || is_simplest(task)) return outcome;
  // Counters, deep inlining and handlers may each take a method over some limit.
  Task simplest = task;
  simplest.tier = Tier::plain;
  simplest.compiles_handlers = false;
  return compile(thread, simplest, registry, stubs, buffer);
}

}  // namespace fermata::vm::jit
