// JVMTI's functions that go through the heap. Each is one stop, in which the agent's callbacks run.
#include "objects/core_classes.hpp"
#include "references/known_field.hpp"
#include "references/string_text.hpp"
#include "runtime/invoke/boxing.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/heap/edges.hpp"
#include "service/agents/heap/tags.hpp"
#include "service/heap_inspection/object_set.hpp"
#include "service/heap_inspection/reachable_objects.hpp"

namespace fermata::vm::jvmti {
namespace {

// What a callback is told of an object. It may change the tag, which is stored when this ends.
class Subject {
 public:
  Subject(JavaThread& thread, const Environment& environment, Object* object)
      : tag(tag_of(environment, object)),
        class_tag(tag_of(environment, object->klass()->mirror_object)),
        size(static_cast<jlong>(size_with_statics(object))),
        length(object->klass()->is_array() ? object->length : -1),
        thread_(thread),
        environment_(environment),
        object_(object),
        first_tag_(tag) {}
  ~Subject() {
    if (tag != first_tag_) set_tag(thread_, environment_, object_, tag);
  }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  jlong tag;
  const jlong class_tag, size;
  const jint length;

 private:
  JavaThread& thread_;
  const Environment& environment_;
  Object* const object_;
  const jlong first_tag_;
};

class Walk {
 public:
  Walk(JavaThread& thread, const Environment& environment, jint filter, jclass klass, const void* data)
      : data(const_cast<void*>(data)),
        thread_(thread),
        environment_(environment),
        filter_(filter),
        klass_(klass != nullptr ? &checked_class(klass) : nullptr) {
    require_tags(environment);
  }

  Subject subject(Object* object) const { return {thread_, environment_, object}; }
  jlong tag(Object* object) const { return object != nullptr ? tag_of(environment_, object) : 0; }

  bool admits(Object* object) const {
    if (is_aborted_ || (klass_ != nullptr && object->klass() != klass_)) return false;
    if (filter_ == 0) return true;
    const jint traits = (tag(object) != 0 ? JVMTI_HEAP_FILTER_TAGGED : JVMTI_HEAP_FILTER_UNTAGGED) |
                        (tag(object->klass()->mirror_object) != 0 ? JVMTI_HEAP_FILTER_CLASS_TAGGED
                                                                  : JVMTI_HEAP_FILTER_CLASS_UNTAGGED);
    return (traits & filter_) == 0;
  }

  // Each takes a callback's result, and says whether to go on into the object.
  bool obey(jint control) {
    is_aborted_ |= (control & JVMTI_VISIT_ABORT) != 0;
    return (control & JVMTI_VISIT_OBJECTS) != 0;
  }
  bool obey_old(jvmtiIterationControl control) {
    is_aborted_ |= control == JVMTI_ITERATION_ABORT;
    return control == JVMTI_ITERATION_CONTINUE;
  }

  void over_objects(FunctionRef<void(Object*)> visit) {
    stop_the_world(thread_, "HeapIterateOperation", [&] {
      const service::ReachableObjects objects(service::take_heap_snapshot(nullptr), [&](Object* object) {
        if (admits(object)) visit(object);
      });
    });
  }

  // From the roots if `start` is null. A root has no referrer. `enter` sees each object once.
  void along_edges(jobject start, FunctionRef<bool(Object* referrer, const Edge&)> follows,
                   FunctionRef<void(Object*)> enter) {
    stop_the_world(thread_, "HeapWalkOperation", [&] {
      service::ObjectSet seen;
      std::vector<Object*> pending;
      Object* referrer = nullptr;
      const auto reach = [&](Object* object) {
        if (seen.insert(object)) pending.push_back(object);
      };
      const auto cross = [&](const Edge& edge) {
        if (!is_aborted_ && follows(referrer, edge)) reach(edge.target);
      };
      start != nullptr ? reach(jni::object_of(start)) : for_each_root(cross);
      while (!pending.empty() && !is_aborted_) {
        referrer = pending.back();
        pending.pop_back();
        reader_.for_each_edge(referrer, cross);
        enter(referrer);
      }
    });
  }

  void report_values(Object* object, const jvmtiHeapCallbacks& callbacks) {
    if (callbacks.primitive_field_callback != nullptr)
      report_fields(object, callbacks.primitive_field_callback);
    const Class* klass = object->klass();
    if (klass == core.string && callbacks.string_primitive_value_callback != nullptr && admits(object)) {
      // One that is being constructed has no characters yet.
      static constinit KnownField<Ref> characters{"java/lang/String", "value"};
      if (characters.get(object) == nullptr) return;
      const std::u16string text = to_utf16(object);
      Subject string = subject(object);
      obey(callbacks.string_primitive_value_callback(string.class_tag, string.size, &string.tag,
                                                     reinterpret_cast<const jchar*>(text.data()),
                                                     static_cast<jint>(text.size()), data));
    }
    if (klass->shape == Shape::primitive_array && callbacks.array_primitive_value_callback != nullptr &&
        admits(object)) {
      Subject array = subject(object);
      obey(callbacks.array_primitive_value_callback(array.class_tag, array.size, &array.tag, array.length,
                                                    static_cast<jvmtiPrimitiveType>(klass->component->type),
                                                    object->elements<char>(), data));
    }
  }

  void* const data;

 private:
  // A jvmtiPrimitiveType is the letter of the descriptor, as a Type is.
  void report_fields(Object* object, jvmtiPrimitiveFieldCallback callback) {
    for (const auto [field, index] : reader_.fields_of(object)) {
      if (field->type == Type::reference || index < 0 || !admits(object)) continue;
      const jvmtiHeapReferenceInfo info{.field = {index}};
      const jvalue value{.j = load_primitive(field->type, object->address<char>(field->offset)).as<jlong>()};
      Subject holder = subject(object);
      obey(callback(field->is_static() ? JVMTI_HEAP_REFERENCE_STATIC_FIELD : JVMTI_HEAP_REFERENCE_FIELD,
                    &info, holder.class_tag, &holder.tag, value, static_cast<jvmtiPrimitiveType>(field->type),
                    data));
    }
  }

  JavaThread& thread_;
  const Environment& environment_;
  const jint filter_;
  const Class* const klass_;
  ObjectReader reader_;
  bool is_aborted_ = false;
};

void iterate_through_heap(JavaThread& thread, Environment& environment, jint filter, jclass klass,
                          const jvmtiHeapCallbacks* callbacks, const void* data) {
  Walk walk(thread, environment, filter, klass, data);
  const jvmtiHeapIterationCallback callback = checked(callbacks).heap_iteration_callback;
  walk.over_objects([&](Object* object) {
    if (callback != nullptr) {
      Subject each = walk.subject(object);
      walk.obey(callback(each.class_tag, each.size, &each.tag, each.length, walk.data));
    }
    walk.report_values(object, *callbacks);
  });
}

void follow_references(JavaThread& thread, Environment& environment, jint filter, jclass klass, jobject start,
                       const jvmtiHeapCallbacks* callbacks, const void* data) {
  Walk walk(thread, environment, filter, klass, data);
  const jvmtiHeapReferenceCallback callback = checked(callbacks).heap_reference_callback;
  if (start != nullptr) checked_object(start);
  const auto follows = [&](Object* referrer, const Edge& edge) {
    if (callback == nullptr || !walk.admits(edge.target)) return true;
    jvmtiHeapReferenceInfo info = edge.info;
    if (edge.thread != nullptr)
      info.stack_local.thread_tag = walk.tag(edge.thread);  // That of a JNI local too.
    Subject target = walk.subject(edge.target);
    const auto report = [&](Subject* from) {
      return walk.obey(callback(edge.kind, edge.has_info() ? &info : nullptr, target.class_tag,
                                from != nullptr ? from->class_tag : 0, target.size, &target.tag,
                                from != nullptr ? &from->tag : nullptr, target.length, walk.data));
    };
    if (referrer == nullptr || referrer == edge.target)
      return report(referrer != nullptr ? &target : nullptr);
    Subject from = walk.subject(referrer);
    return report(&from);
  };
  walk.along_edges(start, follows, [&](Object* object) { walk.report_values(object, *callbacks); });
}

// The rest are those of JVMTI 1.0.
void iterate_over_subtypes(JavaThread& thread, const Environment& environment, const Class* klass,
                           jvmtiHeapObjectFilter filter, jvmtiHeapObjectCallback callback, const void* data) {
  require(filter >= JVMTI_HEAP_OBJECT_TAGGED && filter <= JVMTI_HEAP_OBJECT_EITHER,
          JVMTI_ERROR_ILLEGAL_ARGUMENT);
  const jint excluded = filter == JVMTI_HEAP_OBJECT_TAGGED     ? JVMTI_HEAP_FILTER_UNTAGGED
                        : filter == JVMTI_HEAP_OBJECT_UNTAGGED ? JVMTI_HEAP_FILTER_TAGGED
                                                               : 0;
  Walk walk(thread, environment, excluded, nullptr, data);
  require_pointers(callback);
  walk.over_objects([&](Object* object) {
    if (!object->klass()->is_subtype_of(klass)) return;
    Subject each = walk.subject(object);
    walk.obey_old(callback(each.class_tag, each.size, &each.tag, walk.data));
  });
}

void iterate_over_instances(JavaThread& thread, Environment& environment, jclass klass,
                            jvmtiHeapObjectFilter filter, jvmtiHeapObjectCallback callback,
                            const void* data) {
  iterate_over_subtypes(thread, environment, &checked_class(klass), filter, callback, data);
}

void iterate_over_heap(JavaThread& thread, Environment& environment, jvmtiHeapObjectFilter filter,
                       jvmtiHeapObjectCallback callback, const void* data) {
  iterate_over_subtypes(thread, environment, core.object, filter, callback, data);
}

// The kinds of edge have the same numbers in both versions.
void iterate_over_edges(JavaThread& thread, const Environment& environment, jobject start,
                        jvmtiHeapRootCallback for_root, jvmtiStackReferenceCallback for_local,
                        jvmtiObjectReferenceCallback for_reference, const void* data) {
  Walk walk(thread, environment, 0, nullptr, data);
  const auto follows = [&](Object* referrer, const Edge& edge) {
    Subject to = walk.subject(edge.target);
    if (referrer != nullptr) {
      const auto kind = edge.kind == JVMTI_HEAP_REFERENCE_SUPERCLASS
                            ? JVMTI_REFERENCE_CLASS
                            : static_cast<jvmtiObjectReferenceKind>(edge.kind);
      return for_reference == nullptr || edge.kind == JVMTI_HEAP_REFERENCE_OTHER ||
             walk.obey_old(for_reference(kind, to.class_tag, to.size, &to.tag, walk.tag(referrer),
                                         edge.has_info() ? edge.info.field.index : -1, walk.data));
    }
    const auto kind = static_cast<jvmtiHeapRootKind>(edge.kind);
    if (!edge.has_info())
      return for_root == nullptr || walk.obey_old(for_root(kind, to.class_tag, to.size, &to.tag, walk.data));
    const jvmtiHeapReferenceInfoStackLocal& local = edge.info.stack_local;
    return for_local == nullptr ||
           walk.obey_old(for_local(kind, to.class_tag, to.size, &to.tag, walk.tag(edge.thread), local.depth,
                                   local.method, kind == JVMTI_HEAP_ROOT_STACK_LOCAL ? local.slot : -1,
                                   walk.data));
  };
  walk.along_edges(start, follows, [](Object*) {});
}

void iterate_from_roots(JavaThread& thread, Environment& environment, jvmtiHeapRootCallback for_root,
                        jvmtiStackReferenceCallback for_local, jvmtiObjectReferenceCallback for_reference,
                        const void* data) {
  iterate_over_edges(thread, environment, nullptr, for_root, for_local, for_reference, data);
}

void iterate_from_object(JavaThread& thread, Environment& environment, jobject start,
                         jvmtiObjectReferenceCallback callback, const void* data) {
  checked_object(start);
  require_pointers(callback);
  iterate_over_edges(thread, environment, start, nullptr, nullptr, callback, data);
}

}  // namespace

void add_heap_iteration_functions(jvmtiInterface_1_& table) {
  table.IterateThroughHeap = entry<iterate_through_heap, Phases::live>;
  table.FollowReferences = entry<follow_references, Phases::live>;
  table.IterateOverHeap = entry<iterate_over_heap, Phases::live>;
  table.IterateOverInstancesOfClass = entry<iterate_over_instances, Phases::live>;
  table.IterateOverReachableObjects = entry<iterate_from_roots, Phases::live>;
  table.IterateOverObjectsReachableFromObject = entry<iterate_from_object, Phases::live>;
}

}  // namespace fermata::vm::jvmti
