#include "jit/execute/registry.hpp"

#include <algorithm>

#include "frames/compiler.hpp"
#include "frames/frame_walk.hpp"
#include "interpreter/interpreter.hpp"
#include "jit/execute/listing.hpp"
#include "objects/loader.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::jit {
namespace {

constinit FieldOffset target_offset{"java/lang/invoke/CallSite", "target"};

void inspect_frames(const JavaThread& thread) {
  constexpr size_t frames_per_poll = 64;
  fermata_thread* const poller = fermata_current(safepoint_domain);
  size_t count = 0;
  for_each_compiled_frame(thread.stack, [&](const CompiledFrame& frame) {
    frame.code().is_on_stack.store(true, std::memory_order_relaxed);
    if (frame.code().is_invalid.load(std::memory_order_relaxed)) frame.mark_for_deoptimization();
    if (++count % frames_per_poll == 0 && poller != nullptr) fermata_poll(poller);
  });
}

}  // namespace

int32_t Backoff::level() const {
  constexpr int64_t nanoseconds_per_halving = 4'000'000'000;
  return static_cast<int32_t>(
      std::max<int64_t>(0, level_ - (monotonic_nanoseconds() - changed_at_) / nanoseconds_per_halving));
}

void Backoff::change(int32_t doublings) {
  constexpr int32_t most = 20;
  level_ = std::clamp(level() + doublings, 0, most);
  changed_at_ = monotonic_nanoseconds();
}

InstalledCode* History::code_for(int32_t entry_bci) const {
  const auto code = std::ranges::find(linked, entry_bci, &InstalledCode::entry_bci);
  return code != linked.end() ? *code : nullptr;
}

History& Registry::history_of(Method* method) { return histories_[method->holder->group][method]; }

bool Registry::install(std::unique_ptr<InstalledCode> owned) {
  InstalledCode& code = *owned.release();
  // Both kinds of load pair with stores that precede the lock in note_subclass and note_new_target.
  const auto is_true = [](const SubclassFact* fact) { return fact->load(std::memory_order_relaxed); };
  const auto has_changed = [&](TargetAssumption assumed) {
    Object* site = code.objects[assumed.call_site];
    return load_reference(site->slot_at(target_offset.in(site))) != code.objects[assumed.target];
  };
  History& history = history_of(code.method);
  const bool target_has_changed = std::ranges::any_of(code.assumed_targets, has_changed);
  if (target_has_changed) ++history.changed_targets;
  if (target_has_changed || std::ranges::any_of(code.assumed_false, is_true)) {
    free(&code);
    return false;
  }
  all_.insert(&code);
  for (const SubclassFact* fact : code.assumed_false) dependents_[fact].insert(&code);
  if (!code.assumed_targets.empty()) with_targets_.insert(&code);
  if (!code.objects.empty()) {
    with_objects_.add(code);
    with_young_objects_.insert(&code);
  }
  InstalledCode* earlier = history.code_for(code.entry_bci);
  if (code.tier != Tier::optimizing) history.backoffs[code.entry_bci].change(1);
  history.linked.push_back(&code);
  link(code);
  if (earlier != nullptr) retire(*earlier);
  return true;
}

// The release stores pair with the loads of callers, in the order in which those fall back on each other.
void Registry::link(InstalledCode& code) {
  code.is_linked = true;
  if (code.entry_bci != CompiledMethod::whole_method) return;
  Method& method = *code.method;
  if (code.tier != Tier::profiling)
    method.compiled_size.store(std::min<uint32_t>(code.blocks_size, UINT16_MAX), std::memory_order_relaxed);
  method.compiled_entry.store(code.start, std::memory_order_release);
  method.entry.store(compiler->compiled_entry, std::memory_order_release);
  method.instructions.store(nullptr, std::memory_order_release);
}

void Registry::retire(InstalledCode& code) {
  if (!std::exchange(code.is_linked, false)) return;
  Method& method = *code.method;
  std::erase(history_of(&method).linked, &code);
  unlinked_.push_back(&code);
  bytes_since_sweep_ += code.size;
  // Only holders of the lock write these.
  if (method.compiled_entry.load(std::memory_order_relaxed) != code.start) return;
  method.instructions.store(method.first_instruction.load(std::memory_order_relaxed),
                            std::memory_order_release);
  method.entry.store(interpret, std::memory_order_release);
  method.compiled_entry.store(Method::uncompiled_entry, std::memory_order_release);
}

void Registry::forget_assumptions(InstalledCode& code) {
  for (const SubclassFact* fact : std::exchange(code.assumed_false, {})) {
    auto& dependents = dependents_[fact];
    dependents.erase(&code);
    if (dependents.empty()) dependents_.erase(fact);
  }
  with_targets_.erase(&code);
}

// The method of invalid code may be unloaded, and is not looked at again.
void Registry::invalidate(InstalledCode& code, const char* why) {
  if (code.is_invalid.exchange(true, std::memory_order_relaxed)) return;
  print_event(code, why);
  retire(code);
  forget_assumptions(code);
  ++invalidations_;
}

void Registry::free(InstalledCode* code) {
  if (all_.erase(code) != 0) {
    forget_assumptions(*code);
    if (!code->objects.empty()) with_objects_.remove(*code);
  }
  with_young_objects_.erase(code);
  weak_global_references.remove(code->keeper);
  cache.free(code->start, code->size);
  delete code;
}

bool Registry::is_sweep_due() {
  const std::lock_guard held(lock);
  return bytes_since_sweep_ > std::min(mib, code_space.size / 16);
}

void Registry::recycle_memory(JavaThread& thread, size_t least) {
  std::unique_lock held(lock);
  if (cache.freed_bytes() < least) return;
  held.unlock();
  stop_the_world(thread, "RecycleCode", [&] { cache.recycle(); });
}

// No thread can enter code that was unlinked before the handshake, so what it does not find is dead.
void Registry::sweep() {
  std::unique_lock held(lock);
  const std::vector<InstalledCode*> candidates = std::exchange(unlinked_, {});
  const uint64_t invalidations = invalidations_;
  bytes_since_sweep_ = 0;
  held.unlock();
  // A frozen frame may come back on a stack that has been inspected already, so its keeper counts from now
  // on. The order pairs with give_keeper, for one that is made meanwhile.
  for (InstalledCode* code : candidates) {
    code->is_on_stack.store(false);
    if (code->live_keeper() != nullptr) code->is_on_stack.store(true);
  }
  if (!handshake_all(*JavaThread::current, "Deoptimize",
                     [](const JavaThread& each) { inspect_frames(each); }))
    return;
  held.lock();
  swept_invalidations_ = std::max(swept_invalidations_, invalidations);
  for (InstalledCode* code : candidates) {
    code->is_on_stack.load(std::memory_order_relaxed) ? unlinked_.push_back(code) : free(code);
    held.unlock();
    JavaThread::current->poll();
    held.lock();
  }
}

// Another thread may have invalidated the same code, and still be waiting for its handshake.
void Registry::finish_invalidations(RegistryLock& held) {
  const bool is_pending = swept_invalidations_ < invalidations_;
  held.unlock();
  if (is_pending) sweep();
}

void Registry::note_subclass(JavaThread& thread, std::span<const SubclassFact* const> established) {
  std::unique_lock held(lock);
  for (const SubclassFact* fact : established) {
    if (auto broken = dependents_.extract(fact)) {
      for (InstalledCode* code : broken.mapped()) invalidate(*code, "invalid: a method is overridden");
    }
    held.unlock();
    thread.poll();
    held.lock();
  }
  finish_invalidations(held);
}

void Registry::note_new_target(Object* call_site) {
  std::unique_lock held(lock);
  std::vector<InstalledCode*> broken;
  std::ranges::copy_if(with_targets_, std::back_inserter(broken), [&](const InstalledCode* code) {
    return std::ranges::any_of(code->assumed_targets, [&](TargetAssumption assumed) {
      return code->objects[assumed.call_site] == call_site;
    });
  });
  for (InstalledCode* code : broken) {
    ++history_of(code->method).changed_targets;
    invalidate(*code, "invalid: a call site has changed");
  }
  finish_invalidations(held);
}

void Registry::invalidate_if(FunctionRef<bool(const CompiledMethod&)> is_discarded) {
  std::unique_lock held(lock);
  for (InstalledCode* code : all_) {
    if (code->is_invalid.load(std::memory_order_relaxed) || !is_discarded(*code))
      continue;  // The lock orders it.
    // That the code goes is no fault of its own, so the next compilation need not wait longer for it.
    if (code->is_linked) history_of(code->method).backoffs[code->entry_bci].change(-1);
    invalidate(*code, "invalid: an agent asks");
  }
  finish_invalidations(held);
}

void Registry::visit_young_objects(RootVisitor visit) {
  for (const InstalledCode* code : std::exchange(with_young_objects_, {})) {
    for (Object*& slot : code->objects) visit(&slot);
  }
}

// Frames keep their code's objects, so code that loses one has no frame to deoptimize.
void Registry::update_objects(RootVisitor update, bool only_watched) {
  const bool was_swept = swept_invalidations_ == invalidations_;
  for (WatchList::Member* member : only_watched ? with_objects_.watched() : with_objects_.all()) {
    auto* code = static_cast<InstalledCode*>(member);
    for (Object*& slot : code->objects) {
      if (slot == nullptr) continue;
      update(&slot);
      if (slot == nullptr) invalidate(*code, "unloaded");
    }
  }
  if (was_swept) swept_invalidations_ = invalidations_;
}

// Code that is freed meanwhile may make this miss some other, which then merely stays watched.
void Registry::watch_objects(JavaThread& thread, FunctionRef<bool(const Object*)> is_wanted) {
  for (size_t index = 0;; ++index, thread.poll()) {
    const std::lock_guard held(lock);
    if (index == 0) with_objects_.watch_all();
    if (index >= with_objects_.all().size()) return;
    const auto* code = static_cast<InstalledCode*>(with_objects_.all()[index]);
    if (std::ranges::none_of(code->objects, is_wanted)) with_objects_.stop_watching(*code);
  }
}

}  // namespace fermata::vm::jit
