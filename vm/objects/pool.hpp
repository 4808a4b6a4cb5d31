// The constant pool of one definition of a class, with what its constants have resolved to.
//
// An agent may redefine the class at any safepoint, and an index means nothing in the next definition. So
// whoever keeps an index across a safepoint keeps the Pool too, which keeps the definition from being freed.
#pragma once

#include "objects/class_history.hpp"

namespace fermata::vm {

struct Pool {
  Class* klass;
  std::shared_ptr<const ClassFile> file;
  std::atomic<void*>* resolved;
  uint32_t version;  // How many definitions came before.

  // The current definition.
  Pool(Class* current)
      : klass(current),
        file(current->file),
        resolved(current->resolved.data()),
        version(current->history != nullptr ? current->history->number : 0) {}

  Pool(Class* holder, ClassVersion& replaced)
      : klass(holder), file(replaced.file), resolved(replaced.resolved.data()), version(replaced.number) {}

  // That of the method's code.
  explicit Pool(const Method& method)
      : Pool(method.is_obsolete() ? Pool(method.holder, *method.version) : Pool(method.holder)) {}

  const ConstantPool& constants() const { return file->constants; }
  // For LinkRecords, from a number that is unique within this definition.
  uint64_t key(uint32_t number) const { return uint64_t{version} << 32 | number; }
  static uint32_t version_in(uint64_t key) { return key >> 32; }
};

// What a class constant of the method's code has resolved to, or null. Cheaper than making a Pool.
inline Class* class_if_resolved(const Method& method, uint16_t index) {
  const auto& resolved = method.is_obsolete() ? method.version->resolved : method.holder->resolved;
  // Pairs with the store that resolves the constant.
  return static_cast<Class*>(resolved[index].load(std::memory_order_acquire));
}

}  // namespace fermata::vm
