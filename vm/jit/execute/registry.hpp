// All compiled code, from its installation until it is freed.
//
//   linked ---> retired (valid, but no call enters it) ---> freed, once a handshake finds it on no stack
//      '------> invalid (the next handshake marks its frames) --^
//
// Everything here is called in the running state, and the lock's holder reaches no safepoint. So a stop finds
// the lock free, and needs none.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "jit/execute/code_cache.hpp"
#include "jit/execute/watch_list.hpp"
#include "jit/parse/parse.hpp"

namespace fermata::vm::jit {

using RegistryLock = std::unique_lock<Mutex<LockRank::compiled_code>>;

struct InstalledCode : CompiledMethod, WatchList::Member {
  uint16_t lock_count = 0;
  Tier tier = Tier::plain;
  bool is_linked = false, has_failed_speculation = false;
  uint32_t blocks_size = 0;  // Without slow paths and data.
  // The first tier's code counts this down. Relaxed, and racing with that: it only guides a choice.
  std::atomic<int32_t> countdown{0};
  std::vector<const SubclassFact*> assumed_false;
  std::vector<TargetAssumption> assumed_targets;  // As indices into `objects`.
};

// How much longer than usual code must wait to be compiled again. Each compilation doubles that, so that
// nothing is compiled over and over, and each few seconds halve it, so that nothing stays slow for good.
class Backoff {
 public:
  uint64_t times(uint64_t usual) const { return usual << level(); }
  void change(int32_t doublings);

 private:
  int32_t level() const;

  int32_t level_ = 0;
  int64_t changed_at_ = 0;
};

// What is known of a method from its earlier compilations.
struct History {
  std::vector<InstalledCode*> linked;  // At most one for each entry.
  std::vector<int32_t> refused_entries;
  std::vector<LoopHeader> failed_speculations;  // A loop is given up on once it is listed twice.
  std::map<int32_t, Backoff> backoffs;          // By entry.
  uint32_t changed_targets = 0;

  InstalledCode* code_for(int32_t entry_bci) const;
};

class Registry {
 public:
  Mutex<LockRank::compiled_code> lock;
  CodeCache cache;

  // These four need the lock.
  const std::unordered_set<InstalledCode*>& all() const { return all_; }
  History& history_of(Method* method);
  // The code's objects are filled in. False, and the code is freed, if what it assumes no longer holds.
  bool install(std::unique_ptr<InstalledCode> code);
  void retire(InstalledCode& code);

  // Marks the frames of invalid code for deoptimization, and frees what is on no stack. A safepoint.
  void sweep();
  bool is_sweep_due();
  // Makes freed memory usable again, in a stop of its own, if there are at least that many bytes.
  void recycle_memory(JavaThread& thread, size_t least);

  // As in Compiler.
  void note_subclass(JavaThread& thread, std::span<const SubclassFact* const> established);
  void note_new_target(Object* call_site);
  void invalidate_if(FunctionRef<bool(const CompiledMethod&)> is_discarded);
  void visit_young_objects(RootVisitor visit);
  void update_objects(RootVisitor update, bool only_watched);
  void forget_classes_of(const ClassGroup& dead) { histories_.erase(&dead); }
  void watch_objects(JavaThread& thread, FunctionRef<bool(const Object*)> is_wanted);

 private:
  void link(InstalledCode& code);
  void invalidate(InstalledCode& code, const char* why);
  void forget_assumptions(InstalledCode& code);
  void free(InstalledCode* code);
  void finish_invalidations(RegistryLock& held);

  std::unordered_map<const ClassGroup*, std::unordered_map<const Method*, History>> histories_;
  std::unordered_set<InstalledCode*> all_, with_young_objects_, with_targets_;
  WatchList with_objects_;
  std::unordered_map<const SubclassFact*, std::unordered_set<InstalledCode*>> dependents_;
  std::vector<InstalledCode*> unlinked_;
  size_t bytes_since_sweep_ = 0;
  // How many there have been, and how many of them a handshake has followed.
  uint64_t invalidations_ = 0, swept_invalidations_ = 0;
};

}  // namespace fermata::vm::jit
