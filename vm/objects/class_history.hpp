// What is left of a class's earlier definitions, once an agent has redefined it. It changes only during
// stops; see runtime/redefinition/redefinition.hpp.
#pragma once

#include <deque>
#include <map>

#include "objects/class.hpp"

namespace fermata::vm {

// A definition that has been replaced.
struct ClassVersion {
  uint32_t number;                 // How many definitions came before.
  uint32_t source_file;            // In ClassHistory::source_files.
  uint32_t earlier_redefinitions;  // Of any class, before the one that replaced it.
  uint32_t made_by;                // As in ClassHistory.
  std::shared_ptr<ClassFile> file;
  std::vector<std::atomic<void*>> resolved;
  std::vector<Method> methods;  // Obsolete copies, in the order of Class::methods.
};

// The texts and numbers that annotations of later definitions have needed. Their indices follow those of the
// first definition's pool.
struct AddedConstants {
  std::vector<Constant> entries;
  // By tag, and by text or bits. It owns the texts of `entries`.
  std::map<std::pair<Tag, std::string>, uint16_t> indices;
};

struct ClassHistory {
  uint32_t number = 0, source_file = 0;  // Of the current definition, as in ClassVersion.
  uint32_t made_by = 0;                  // Which redefinition of any class, from 1. 0 for a first definition.
  // The oldest first. The very first stays as long as the class, because the names of members point into it.
  // The others stay while they are in use.
  std::vector<std::unique_ptr<ClassVersion>> replaced;
  // Each name that the class's source file has had, once. Stack traces outlast definitions.
  std::deque<std::string> source_files;
  AddedConstants added_constants;

  ClassVersion& first() const { return *replaced.front(); }
};

// Such a method keeps its binding and its frames.
inline bool stays_native(const Method& method, const Method& copy) {
  return method.is_native() && copy.is_native();
}

// ClassHistory::made_by, of the definition whose code the method has.
inline uint32_t redefinition_that_made(const Method& method) {
  const ClassHistory* history = method.holder->history.get();
  return history == nullptr ? 0 : method.is_obsolete() ? method.version->made_by : history->made_by;
}

// What a frame that ran `method` after so many redefinitions would have been moved to since.
Method* find_method_as_of(Method* method, uint32_t redefinitions);
inline Method* method_as_of(Method* method, uint32_t redefinitions) {
  return method->holder->history == nullptr ? method : find_method_as_of(method, redefinitions);
}

}  // namespace fermata::vm
