// Who owns classes: loaders, their modules and packages, and the groups in which classes are unloaded.
//
// metadata_lock guards everything here. Writers take it only in the running state and reach no safepoint
// with it, so a stop finds the data consistent. The concurrent marker takes it for moments, to read.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "objects/class.hpp"

namespace fermata::vm {

extern Mutex<LockRank::metadata> metadata_lock;

// Other modules are named by id, which is never reused, because they may be unloaded first.
using ModuleSet = std::unordered_set<uint64_t>;

struct Module {
  uint64_t id;
  std::string name;  // Empty for a loader's unnamed module.
  std::string version, location;
  Loader* loader = nullptr;
  HeapSlot* object = nullptr;  // A cell with the java.lang.Module; null until Java has defined it.
  bool is_open = false, reads_all_unnamed = false;
  ModuleSet reads;

  Module();
  bool is_named() const { return !name.empty(); }
};

// A package of a named module.
struct Package {
  Module* module = nullptr;
  bool exported_to_all = false, exported_to_all_unnamed = false;
  ModuleSet exported_to;
};

// Class names have long prefixes in common, and this seldom has to look at them.
struct ShorterFirst {
  bool operator()(std::string_view one, std::string_view other) const {
    return one.size() != other.size() ? one.size() < other.size() : one < other;
  }
};

struct Loader {
  Object* object = nullptr;  // The java.lang.ClassLoader; null for the boot loader.
  ClassGroup* group = nullptr;
  // Every class that this loader defined or initiated, without arrays and hidden classes. A tree, since a
  // hash table takes milliseconds to grow, and no poll is allowed meanwhile.
  std::map<std::string_view, Class*, ShorterFirst> classes;
  Module unnamed_module;
  std::vector<std::unique_ptr<Module>> modules;
  std::unordered_map<std::string, Package> packages;  // By name with slashes.

  bool is_boot() const { return object == nullptr; }
};

// Classes that live and die together: those of one loader, or one weak hidden class.
struct ClassGroup {
  std::unique_ptr<Loader> loader;  // Null in a hidden class's group.
  std::vector<std::unique_ptr<Class>> classes;
  std::unordered_set<ClassGroup*> dependencies;  // Groups that these classes point into.
  std::vector<Object*> cell_arrays;  // Pinned arrays; see new_cell in runtime/allocation/cells.hpp.
  int32_t cells_used = 0;            // In the last array.
  std::vector<HeapSlot*> vacant_cells;
  bool is_root = false;       // Kept whether reachable or not.
  bool is_marked = false;     // Survives; valid only in Roots::forget_dead_classes.
  uint32_t last_marking = 0;  // The latest that reached it, or was under way at its birth.
};

// The groups whose instances live in one heap, and that have not been unloaded.
class ClassGroups {
 public:
  // A marking that is under way counts the new group as reached.
  ClassGroup& add() {
    ClassGroup& group = *groups_.emplace_back(std::make_unique<ClassGroup>());
    group.last_marking = marking_number_;
    return group;
  }

  auto begin() const { return groups_.begin(); }
  auto end() const { return groups_.end(); }
  size_t size() const { return groups_.size(); }
  ClassGroup* operator[](size_t index) const { return groups_[index].get(); }

  // Counts the markings of the old generation. Changes only during stops.
  uint32_t marking_number() const { return marking_number_; }
  bool was_reached(const ClassGroup& group) const { return group.last_marking == marking_number_; }

  // These two are for the collector, during a stop.
  void begin_marking() { ++marking_number_; }
  // Nothing leads to these groups afterwards, so any thread may free them at its leisure.
  std::vector<std::unique_ptr<ClassGroup>> take_unmarked() {
    std::vector<std::unique_ptr<ClassGroup>> unmarked;
    for (std::unique_ptr<ClassGroup>& group : groups_) {
      if (group->is_marked) continue;
      for (const auto& klass : group->classes) klass->unload();
      unmarked.push_back(std::move(group));
    }
    std::erase(groups_, nullptr);
    return unmarked;
  }

 private:
  std::vector<std::unique_ptr<ClassGroup>> groups_;
  uint32_t marking_number_ = 0;
};

// Those of the running program.
extern ClassGroups& class_groups;

inline constinit FieldOffset loader_record_offset{"java/lang/ClassLoader", "vm_loader"};

}  // namespace fermata::vm
