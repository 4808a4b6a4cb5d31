// All that the heap knows about the rest of the VM. It is called only while the world is stopped.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

class Roots {
 public:
  // Frames, handles, global references and monitors. A slot may be null.
  virtual void visit_strong(SlotVisitor visit) = 0;
  // Weak slots that are not worth clearing in a young collection.
  virtual void visit_kept_while_young(SlotVisitor visit) = 0;
  // `update` sets the slot of a dead object to null. Slots that can only be old need `include_old`.
  virtual void update_weak(SlotVisitor update, bool include_old) = 0;
  // The classes whose methods are running.
  virtual void visit_active_classes(FunctionRef<void(Class*)> visit) = 0;
  // The groups that are not marked are about to be destroyed.
  virtual void forget_dead_classes() = 0;

 protected:
  ~Roots() = default;
};

}  // namespace fermata::vm
