// What a compilation reads of the running program, and what it relies on staying true.
//
// The compiler works in the blocked state. Each function here enters the running state for a moment.
#pragma once

#include <unordered_set>

#include "jit/ir/graph.hpp"
#include "threads/handles.hpp"

namespace fermata::vm::jit {

struct ObjectConstant {
  Handle handle;
  Object* fixed_address;  // Null if the object may move.
  bool is_immortal;       // If so, it is fixed too, and the code needs no slot for it.
};

// That a CallSite keeps its target.
struct TargetAssumption {
  size_t call_site, target;  // Among the objects.
};

// Holds its objects and classes in the thread's local references.
class HeapView {
 public:
  HeapView(JavaThread& thread, Graph& graph) : thread_(thread), graph_(graph) {}

  // A constant reference's `value` is one more than its index here.
  std::vector<ObjectConstant> objects;
  std::vector<const SubclassFact*> assumed_false;  // The code becomes invalid when one turns true.
  std::vector<TargetAssumption> assumed_targets;
  // As in CompiledMethod. An agent may change them, or ask to hear of exceptions.
  std::unordered_set<const Method*> sources;
  bool handles_exceptions = false;

  // The code will be discarded when this class is unloaded.
  void keep(const Class* klass);
  Node* mirror_of(const Class* klass);
  Node* content_of(const HeapSlot* cell);
  Node* read(const Node* object, size_t offset, Type type);
  static uint32_t offset_in(const Class* klass, std::string_view field_name);
  // Null unless the node is a constant mirror.
  Class* mirrored_class(const Node* mirror);
  // Null unless the id names a subtype of `expected` that may have instances.
  Class* profiled_class(uint32_t id, const Class* expected);
  // The class that a descriptor names in `context`, if it is loaded.
  Class* loaded_class(const Class* context, std::string_view descriptor);

 private:
  Node* constant_for(Object* object);
  void keep_while_running(const Class* klass);
  Object* object_of(const Node* constant) const { return objects[constant->value - 1].handle.get(); }

  JavaThread& thread_;
  Graph& graph_;
  std::unordered_set<const ClassGroup*> kept_;
};

}  // namespace fermata::vm::jit
