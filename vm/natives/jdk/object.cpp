// java.lang.Object, String, and the references of java.lang.ref.
#include "collector/generational_collector.hpp"
#include "natives/builtin.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/intern_table.hpp"
#include "runtime/allocation/sampling.hpp"
#include "runtime/invoke/finalization.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm {
namespace {

Ref get_class(JavaThread&, Handle self) { return self->klass()->mirror(); }

int32_t hash_code(JavaThread& thread, Handle self) { return identity_hash(thread, self); }

Ref clone(JavaThread& thread, Handle self) {
  const Class* klass = self->klass();
  // A copy of a Reference would share the collector's links with the original.
  if (!klass->is_subtype_of(core.cloneable) || klass->shape == Shape::reference) {
    throw_new(thread, "java/lang/CloneNotSupportedException", klass->external_name());
  }
  return offer_as_sample(thread, clone_object(thread, self));
}

template <bool all>
void notify(JavaThread& thread, Handle self) {
  notify_monitor(thread, self, all);
}

constexpr Builtin object_methods[] = {
    builtin<get_class>("getClass"),    builtin<hash_code>("hashCode"),     builtin<clone>("clone"),
    builtin<notify<false>>("notify"),  builtin<notify<true>>("notifyAll"), builtin<wait_on_monitor>("wait"),
    builtin<wait_on_monitor>("wait0"),
};

Ref intern_string(JavaThread& thread, Handle self) { return intern(thread, self); }

constexpr Builtin string_methods[] = {builtin<intern_string>("intern")};

Ref get_referent(JavaThread&, Handle self) { return load_referent(self.get()); }

// Unlike get, this must not make the referent reachable.
bool refers_to(JavaThread&, Handle self, Handle object) {
  return peek_at_referent(self.get()) == object.get();
}

void clear_referent(JavaThread&, Handle self) { store_reference(referent_slot(self.get()), nullptr); }
Ref take_pending(JavaThread&) { return java_collector.pending_references().take_all(); }
bool has_pending(JavaThread&) { return java_collector.pending_references().has_any(); }
void await_pending(JavaThread& thread) { java_collector.pending_references().await_any(thread); }

constexpr Builtin reference_methods[] = {
    builtin<get_referent>("get()Ljava/lang/Object;"),
    builtin<refers_to>("refersTo0"),
    builtin<clear_referent>("clear0"),
    builtin<take_pending>("getAndClearReferencePendingList"),
    builtin<has_pending>("hasReferencePendingList"),
    builtin<await_pending>("waitForReferencePendingList"),
};

constexpr Builtin phantom_reference_methods[] = {builtin<refers_to>("refersTo0"),
                                                 builtin<clear_referent>("clear0")};

}  // namespace

extern const BuiltinClass object_builtins{"java/lang/Object", object_methods};
extern const BuiltinClass string_builtins{"java/lang/String", string_methods};
extern const BuiltinClass reference_builtins{"java/lang/ref/Reference", reference_methods};
extern const BuiltinClass phantom_reference_builtins{"java/lang/ref/PhantomReference",
                                                     phantom_reference_methods};

}  // namespace fermata::vm
