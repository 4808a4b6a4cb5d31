#include "jit/profile/profile.hpp"

#include "interpreter/translator.hpp"

namespace fermata::vm::jit {

// It hangs on the translation, so it stays with the bytecode when an agent redefines the method.
Profile& Profile::of(const Method& method) {
  std::unique_ptr<MethodAttachment>& profile = translation_of(method).profile;
  if (profile == nullptr) profile = std::make_unique<Profile>(method.code->bytecode.size());
  return static_cast<Profile&>(*profile);
}

}  // namespace fermata::vm::jit
