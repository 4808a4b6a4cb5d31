// The classes around a class file that is verified without a VM.
#pragma once

#include <fmt/core.h>

#include "classfile/verifier.hpp"

namespace fermata::vm {

class Hierarchy : public ClassHierarchy {
 public:
  // Throws ClassFileError if there is no such class.
  using Fetch = const ClassFile* (*)(std::string_view name);

  // An isolated class has a loader, and so a package, to itself.
  Hierarchy(const ClassFile& file, bool is_isolated, Fetch fetch)
      : file_(file), is_isolated_(is_isolated), fetch_(fetch) {}

  Handle current() override { return &file_; }
  Handle load(std::string_view name) override {
    loaded_names += fmt::format("{};", name);
    return fetch_(name);
  }
  Handle superclass(Handle loaded) override {
    const ClassFile& file = file_of(loaded);
    if (file.super_class == 0) return nullptr;
    const std::string_view name = file.constants.text_of(file.super_class);
    return !is_isolated_ && name == file_.name() ? &file_ : fetch_(name);
  }
  const ClassFile& file_of(Handle loaded) override { return *static_cast<const ClassFile*>(loaded); }
  bool is_in_current_package(Handle loaded) override {
    const auto package = [](std::string_view name) { return name.substr(0, name.rfind('/') + 1); };
    return loaded == &file_ || (!is_isolated_ && package(file_of(loaded).name()) == package(file_.name()));
  }

  std::string loaded_names;

 private:
  const ClassFile& file_;
  bool is_isolated_;
  Fetch fetch_;
};

}  // namespace fermata::vm
