#include "service/agents/transformation.hpp"

#include <algorithm>
#include <cstdlib>

#include "objects/loader.hpp"
#include "runtime/calls.hpp"
#include "runtime/core_classes.hpp"
#include "service/agents/posting.hpp"

namespace fermata::vm::jvmti {
namespace {

// Rewritten code may call its agent, whose classes are in an unnamed module.
void let_module_read_agents(JavaThread& thread, Module& module) {
  static constinit KnownMethod note_transformed{"jdk/internal/module/Modules", "transformedByAgent",
                                                "(Ljava/lang/Module;)V"};
  {
    const std::lock_guard lock(metadata_lock);
    if (!module.is_named() || std::exchange(module.reads_all_unnamed, true)) return;
  }
  note_transformed.call(thread, Handle(module.object));
}

class Transformation {
 public:
  Transformation(JavaThread& thread, const Definition& definition, const Class* redefined,
                 std::vector<uint8_t>& bytes)
      : thread_(thread),
        references_(thread),
        definition_(definition),
        redefined_(jni::new_local_class(thread, redefined)),
        loader_(jni::new_local(thread, definition.loader->object)),
        domain_(jni::new_local(thread, definition.protection_domain)),
        bytes_(bytes) {}

  std::vector<uint8_t> run(bool is_retransformation) {
    const std::vector<Recipient> recipients = recipients_of(thread_, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK);
    // Those that can retransform go last. Within each kind, the order of loading stays.
    for (const bool can_retransform : {false, true}) {
      if (is_retransformation && !can_retransform) continue;
      for (const Recipient& recipient : recipients) {
        if (recipient.can_retransform == can_retransform && recipient.callbacks.ClassFileLoadHook != nullptr)
          consult(recipient);
      }
    }
    if (has_changed_) let_module_read_agents(thread_, *module_of_class(definition_.loader, definition_.name));
    return std::move(original_);
  }

 private:
  void consult(const Recipient& recipient) {
    const std::string name(definition_.name);
    jint size = 0;
    unsigned char* rewritten = nullptr;
    const CallOut call_out(thread_);
    recipient.callbacks.ClassFileLoadHook(recipient.environment, jni::env_of(thread_), redefined_, loader_,
                                          name.empty() ? nullptr : name.c_str(), domain_,
                                          static_cast<jint>(bytes_.size()), bytes_.data(), &size, &rewritten);
    if (rewritten == nullptr) return;
    has_changed_ = true;
    if (recipient.can_retransform && original_.empty()) original_ = std::move(bytes_);
    bytes_.assign(rewritten, rewritten + std::max(size, 0));
    std::free(rewritten);
  }

  JavaThread& thread_;
  LocalScope references_;
  const Definition& definition_;
  jclass redefined_;
  jobject loader_, domain_;
  std::vector<uint8_t>& bytes_;
  std::vector<uint8_t> original_;
  bool has_changed_ = false;
};

}  // namespace

std::vector<uint8_t> transform_class_file(JavaThread& thread, const Definition& definition,
                                          std::vector<uint8_t>& bytes) {
  if (definition.is_hidden || !is_wanted(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK)) return {};
  return Transformation(thread, definition, nullptr, bytes).run(false);
}

std::vector<uint8_t> transform_again(JavaThread& thread, Class& klass, bool is_retransformation,
                                     std::vector<uint8_t>& bytes) {
  const Root domain(thread, mirror_fields::protection_domain.get(klass.mirror()));
  const Definition definition{klass.loader, klass.name, domain};
  return Transformation(thread, definition, &klass, bytes).run(is_retransformation);
}

}  // namespace fermata::vm::jvmti
