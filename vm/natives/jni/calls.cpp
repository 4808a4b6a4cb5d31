// JNI's functions that call Java methods and construct objects.
#include "runtime/invoke/calls.hpp"

#include <cstdarg>

#include "classfile/descriptor.hpp"
#include "natives/jni/entry.hpp"
#include "natives/reflection.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/linking/initialization.hpp"

namespace fermata::vm::jni {
namespace {

// The arguments of a call, from either an array or a va_list.
class Arguments {
 public:
  explicit Arguments(const jvalue* array) : array_(array) {}
  explicit Arguments(va_list* list) : list_(list) {}

  Slot next(Type type) {
    switch (type) {
      case Type::reference: return Slot::of(object_of(take<jobject>()));
      case Type::boolean: return Slot::of(take<jboolean, int>() != 0);
      case Type::byte: return Slot::of(take<jbyte, int>());
      case Type::character: return Slot::of(take<jchar, int>());
      case Type::short_integer: return Slot::of(take<jshort, int>());
      case Type::integer: return Slot::of(take<jint>());
      case Type::single_float: return Slot::of(take<jfloat, double>());
      case Type::double_float: return Slot::of(take<jdouble>());
      default: return Slot::of(take<jlong>());
    }
  }

 private:
  template <typename T, typename Promoted = T>
  T take() {
    return list_ != nullptr ? static_cast<T>(va_arg(*list_, Promoted))
                            : *reinterpret_cast<const T*>(array_++);
  }

  const jvalue* array_ = nullptr;
  va_list* list_ = nullptr;
};

Slot call_exactly(JavaThread& thread, Method* method, Handle receiver, Arguments arguments) {
  constexpr size_t max_argument_slots = 255;  // JVMS 4.3.3.
  if (method->is_abstract()) throw_new(thread, errors::abstract_method, method->external_name());
  Slot slots[max_argument_slots];
  Slot* next = slots;
  if (!method->is_static()) *next++ = Slot::of(receiver.get());
  for_each_parameter(method->descriptor, [&](std::string_view parameter) {
    const Type type = type_of(parameter);
    *next++ = arguments.next(type);
    if (slot_count(type) == 2) *next++ = {};
  });
  return call_with_slots(thread, method, {slots, next});
}

jobject allocate_object(JavaThread& thread, jclass klass) {
  return new_local(thread, allocate_instance(thread, class_of(klass)));
}

enum class Kind : uint8_t { virtual_call, nonvirtual_call, static_call, construction };

// `target` is the receiver, or else the class.
Slot invoke(JavaThread& thread, Kind kind, jobject target, Method* method, Arguments arguments) {
  if (kind == Kind::construction) {
    const Root object(thread, allocate_instance(thread, class_of(static_cast<jclass>(target))));
    call_exactly(thread, method, object, arguments);
    return Slot::of(object.get());
  }
  if (method->is_static()) {
    if (!method->holder->is_initialized()) initialize_class(thread, method->holder);
    return call_exactly(thread, method, {}, arguments);
  }
  require_non_null(thread, handle_of(target));
  if (kind == Kind::virtual_call) {
    Class* receiver = object_of(target)->klass();
    Method* selected = selected_method(receiver, method);
    method = selected != nullptr ? selected : select_method(thread, receiver, method);
  }
  return call_exactly(thread, method, handle_of(target), arguments);
}

template <typename Result>
Result call_method(JNIEnv* env, Kind kind, jobject target, jmethodID id, Arguments arguments) {
  return in_vm(env, [&](JavaThread& thread) -> Result {
    const Slot result = invoke(thread, kind, target, method_of(id), arguments);
    if constexpr (std::is_same_v<Result, jobject>) {
      // C code that does not use the result often calls the wrong function for its type.
      const bool has_object = kind == Kind::construction || method_of(id)->result_type == Type::reference;
      return has_object ? new_local(thread, result.as<Ref>()) : nullptr;
    } else {
      return result.as<Result>();
    }
  });
}

// The three forms of one function. The nonvirtual ones take a class as well, which the method implies.
template <typename Result, Kind kind, typename Target, typename... Ignored>
struct Forms {
  static Result with_array(JNIEnv* env, Target target, Ignored..., jmethodID id, const jvalue* array) {
    return call_method<Result>(env, kind, target, id, Arguments(array));
  }
  static Result with_list(JNIEnv* env, Target target, Ignored..., jmethodID id, va_list list) {
    va_list copy;  // A va_list parameter has no portable address.
    va_copy(copy, list);
    const ScopeExit end([&] { va_end(copy); });
    return call_method<Result>(env, kind, target, id, Arguments(&copy));
  }
  static Result variadic(JNIEnv* env, Target target, Ignored..., jmethodID id, ...) {
    va_list list;
    va_start(list, id);
    const ScopeExit end([&] { va_end(list); });
    return call_method<Result>(env, kind, target, id, Arguments(&list));
  }
};

}  // namespace

#define FERMATA_ADD_FORMS(function, ...)             \
  table.function = Forms<__VA_ARGS__>::variadic;     \
  table.function##V = Forms<__VA_ARGS__>::with_list; \
  table.function##A = Forms<__VA_ARGS__>::with_array;
#define FERMATA_ADD_CALLS(Name, Result, type)                                                     \
  FERMATA_ADD_FORMS(Call##Name##Method, Result, Kind::virtual_call, jobject)                      \
  FERMATA_ADD_FORMS(CallNonvirtual##Name##Method, Result, Kind::nonvirtual_call, jobject, jclass) \
  FERMATA_ADD_FORMS(CallStatic##Name##Method, Result, Kind::static_call, jclass)

void add_call_functions(JNINativeInterface_& table) {
  table.AllocObject = entry<allocate_object>;
  FERMATA_ADD_FORMS(NewObject, jobject, Kind::construction, jclass)
  FERMATA_JNI_PRIMITIVES(FERMATA_ADD_CALLS)
  FERMATA_ADD_CALLS(Object, jobject, Type::reference)
  FERMATA_ADD_CALLS(Void, void, Type::nothing)
}

}  // namespace fermata::vm::jni
