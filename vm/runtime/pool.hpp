// The constant pool of one definition of a class, with what its constants have resolved to.
//
// An agent may redefine the class at any safepoint, and an index means nothing in the next definition. So
// whoever keeps an index across a safepoint keeps the Pool too, which lasts as long as the class.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

struct Pool {
  Class* klass;
  const ClassFile* file;
  std::atomic<void*>* resolved;
  uint32_t version;  // How many definitions came before.

  // The current definition.
  Pool(Class* current)
      : klass(current),
        file(current->file.get()),
        resolved(current->resolved.data()),
        version(static_cast<uint32_t>(current->earlier_versions.size())) {}

  // That of the method's code.
  explicit Pool(const Method& method) : Pool(method.holder) {
    if (!method.is_obsolete()) return;
    file = method.version->file.get();
    resolved = method.version->resolved.data();
    version = method.version->number;
  }

  const ConstantPool& constants() const { return file->constants; }
  // For LinkRecords, from a number that is unique within this definition.
  uint64_t key(uint32_t number) const { return uint64_t{version} << 32 | number; }
};

}  // namespace fermata::vm
