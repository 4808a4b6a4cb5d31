// The heap as JVMTI describes it: roots, and the references and primitive fields of each object. All of this
// is for a stop.
#pragma once

#include <map>

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

struct Edge {
  jvmtiHeapReferenceKind kind;
  jvmtiHeapReferenceInfo info;  // Without the thread's tag.
  Object* target;               // Never null.
  Object* thread = nullptr;     // For a root on a stack.

  bool has_info() const;
};

void for_each_root(FunctionRef<void(const Edge&)> visit);

// Remembers the numbers of each class's fields.
class ObjectReader {
 public:
  struct NumberedField {
    const Field* field;
    jint index;
  };

  void for_each_edge(Object* object, FunctionRef<void(const Edge&)> visit);
  // Those of a class are its own static ones.
  std::span<const NumberedField> fields_of(Object* object);

 private:
  std::map<std::pair<const Class*, bool>, std::vector<NumberedField>> fields_;
};

}  // namespace fermata::vm::jvmti
