#include "service/agents/transformation.hpp"

#include <algorithm>
#include <cstdlib>

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"
#include "service/agents/core/posting.hpp"

namespace fermata::vm::jvmti {
namespace {

// Set if a class was rewritten before there were modules. Only the starting thread uses it.
bool was_base_transformed_early = false;

// Rewritten code may call its agent, whose classes are in the unnamed module of the boot or the system
// loader.
void let_module_read_agents(JavaThread& thread, Module& module) {
  static constinit KnownMethod note_transformed{"jdk/internal/module/Modules", "transformedByAgent",
                                                "(Ljava/lang/Module;)V"};
  if (phase == JVMTI_PHASE_PRIMORDIAL) {
    was_base_transformed_early = true;
    return;
  }
  {
    const std::lock_guard lock(metadata_lock);
    // The first of those two edges also marks the work as begun, for the classes that it loads.
    if (!module.is_named() || !module.reads.insert(core.boot_loader->unnamed_module.id).second) return;
  }
  const Root object(thread, module.object != nullptr ? load_reference(module.object) : nullptr);
  note_transformed.call(thread, object);
}

class Transformation {
 public:
  Transformation(JavaThread& thread, const Definition& definition, const Class* redefined,
                 std::vector<uint8_t>& bytes)
      : thread_(thread), definition_(definition), redefined_(redefined), bytes_(bytes) {}

  Untransformed run(bool is_retransformation) {
    // Those that can retransform go last. Within each kind, the order of loading stays. There is no list to
    // partition: any agent's callback may change who listens.
    for (const bool can_retransform : {false, true}) {
      if (is_retransformation && !can_retransform) continue;
      for_each_recipient(thread_, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, [&](const Recipient& recipient) {
        if (recipient.can_retransform == can_retransform && recipient.callbacks.ClassFileLoadHook != nullptr)
          consult(recipient);
      });
    }
    if (!has_changed_) return {};
    let_module_read_agents(thread_, *module_of_class(definition_.loader, definition_.name));
    return std::move(original_);
  }

 private:
  void consult(const Recipient& recipient) {
    const std::string name(definition_.name);
    const jclass redefined = jni::new_local_class(thread_, redefined_);
    const jobject loader = jni::new_local(thread_, definition_.loader->object);
    const jobject domain = jni::new_local(thread_, definition_.protection_domain);
    jint size = 0;
    unsigned char* rewritten = nullptr;
    const CallOut call_out(thread_);
    recipient.callbacks.ClassFileLoadHook(recipient.environment, jni::env_of(thread_), redefined, loader,
                                          name.empty() ? nullptr : name.c_str(), domain,
                                          static_cast<jint>(bytes_.size()), bytes_.data(), &size, &rewritten);
    if (rewritten == nullptr) return;
    has_changed_ = true;
    if (recipient.can_retransform && original_.empty()) original_ = std::move(bytes_);
    bytes_.assign(rewritten, rewritten + std::max(size, 0));
    std::free(rewritten);
  }

  JavaThread& thread_;
  const Definition& definition_;
  const Class* redefined_;
  std::vector<uint8_t>& bytes_;
  std::vector<uint8_t> original_;
  bool has_changed_ = false;
};

}  // namespace

Untransformed transform_class_file(JavaThread& thread, const Definition& definition,
                                   std::vector<uint8_t>& bytes) {
  if (definition.is_hidden || !is_wanted(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK)) return {};
  return Transformation(thread, definition, nullptr, bytes).run(false);
}

void catch_up_on_early_transformations(JavaThread& thread) {
  if (was_base_transformed_early) let_module_read_agents(thread, *core.java_base);
}

Untransformed transform_again(JavaThread& thread, Class& klass, bool is_retransformation,
                              std::vector<uint8_t>& bytes) {
  const Root domain(thread, mirror_fields::protection_domain.get(klass.mirror()));
  const Definition definition{klass.loader, klass.name, domain};
  return Transformation(thread, definition, &klass, bytes).run(is_retransformation);
}

}  // namespace fermata::vm::jvmti
