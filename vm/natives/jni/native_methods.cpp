// Calls the C function of a native method, in the native state.
#include <ffi.h>

#include "classfile/descriptor.hpp"
#include "frames/foreign_call.hpp"
#include "natives/jni/critical_sections.hpp"
#include "natives/jni/direct_call.hpp"
#include "natives/jni/entry.hpp"
#include "natives/jni/hooks.hpp"
#include "natives/jni/native_linking.hpp"
#include "objects/loader.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm {
namespace {

void* function_of(JavaThread& thread, Method* method) {
  // Pairs with the stores of RegisterNatives and the exchange below.
  void* function = method->native_function.load(std::memory_order_acquire);
  if (function != nullptr) return function;
  void* found = jni::find_function(thread, *method);
  // A function that was registered meanwhile wins.
  return method->native_function.compare_exchange_strong(function, found, std::memory_order_acq_rel)
             ? found
             : function;
}

ffi_type* ffi_type_of(Type type) {
  switch (type) {
    case Type::boolean: return &ffi_type_uint8;
    case Type::byte: return &ffi_type_sint8;
    case Type::character: return &ffi_type_uint16;
    case Type::short_integer: return &ffi_type_sint16;
    case Type::integer: return &ffi_type_sint32;
    case Type::long_integer: return &ffi_type_sint64;
    case Type::single_float: return &ffi_type_float;
    case Type::double_float: return &ffi_type_double;
    case Type::reference: return &ffi_type_pointer;
    default: return &ffi_type_void;
  }
}

// The C function takes the JNIEnv, and the receiver or the class, before the Java parameters.
constexpr size_t leading_parameters = 2;

struct CallInterface : MethodAttachment {
  explicit CallInterface(const Method& method) : ffi_types(leading_parameters, &ffi_type_pointer) {
    for_each_parameter(method.descriptor, [&](std::string_view parameter) {
      ffi_types.push_back(ffi_type_of(parameters.emplace_back(type_of(parameter))));
    });
    is_direct = jni::DirectCall::can_pass(parameters);
    if (ffi_prep_cif(&cif, FFI_DEFAULT_ABI, ffi_types.size(), ffi_type_of(method.result_type),
                     ffi_types.data()) != FFI_OK) {
      fatal("libffi refuses a native method's signature");
    }
  }

  std::vector<Type> parameters;
  std::vector<ffi_type*> ffi_types;
  ffi_cif cif{};
  bool is_direct;
};

// C code may leave anything in the upper bits of a narrow result, and takes any byte but 0 for true.
Slot java_result(Type type, Slot raw) {
  if (type == Type::nothing) return {};
  if (type == Type::reference) return Slot::of(jni::object_of(reinterpret_cast<jobject>(raw.bits)));
  if (type == Type::boolean) return Slot::of(raw.as<uint8_t>() != 0);
  return with_primitive_type(type, [&]<typename T>(T) { return Slot::of(raw.as<T>()); });
}

// A reference is passed as the address of its slot.
template <typename Pass>
void pass_arguments(JavaThread& thread, const CallInterface& interface, Object** self, Slot* next,
                    Pass pass) {
  pass(Type::reference, Slot{reinterpret_cast<uintptr_t>(&thread)});
  pass(Type::reference, Slot{reinterpret_cast<uintptr_t>(self)});
  for (const Type type : interface.parameters) {
    pass(type, type == Type::reference && next->bits != 0 ? Slot{reinterpret_cast<uintptr_t>(next)} : *next);
    next += slot_count(type);
  }
}

Slot call_directly(JavaThread& thread, const CallInterface& interface, void* function, Object** self,
                   Slot* arguments, Type result_type) {
  jni::DirectCall call;
  pass_arguments(thread, interface, self, arguments, [&](Type type, Slot value) { call.pass(type, value); });
  return call_foreign_code(thread, [&] { return call.call(function, result_type); });
}

Slot call_through_libffi(JavaThread& thread, CallInterface& interface, void* function, Object** self,
                         Slot* arguments) {
  static_assert(std::endian::native == std::endian::little,
                "libffi reads narrow values from the start of a slot");
  std::vector<Slot> values;
  std::vector<void*> addresses;
  values.reserve(interface.ffi_types.size());
  pass_arguments(thread, interface, self, arguments,
                 [&](Type, Slot value) { addresses.push_back(&values.emplace_back(value)); });
  Slot result{};
  call_foreign_code(thread, [&] { ffi_call(&interface.cif, FFI_FN(function), &result, addresses.data()); });
  return result;
}

Slot call_native(JavaThread& thread, Method* method, Slot* arguments) {
  const NativeFrame frame(thread, method, arguments);
  check_native_stack(thread);
  // Before any safepoint, at which an agent may give the method bytecode. The frame then keeps this.
  auto& interface = static_cast<CallInterface&>(*method->attachment);
  void* function = function_of(thread, method);

  const LocalScope locals(thread);
  const ScopeExit restore(
      [outer = std::exchange(jni::fixed_local_scopes, thread.handles.locals.scope_depth())] {
        jni::fixed_local_scopes = outer;
      });
  Object** self =
      method->is_static() ? thread.handles.locals.add(method->holder->mirror()) : arguments++->reference();
  const MonitorScope monitor(thread, method->is_synchronized() ? *self : nullptr);
  const Slot result = interface.is_direct
                          ? call_directly(thread, interface, function, self, arguments, method->result_type)
                          : call_through_libffi(thread, interface, function, self, arguments);
  if (!thread.handles.critical_sections.empty()) [[unlikely]]
    jni::end_committed_sections(thread);
  if (thread.exceptions.pending != nullptr) throw JavaException{};
  return java_result(method->result_type, result);
}

}  // namespace

Slot bind_and_call_native(JavaThread& thread, Method* method, Slot* arguments) {
  if (const MethodEntry builtin = jni::find_wrapped_builtin(*method)) {
    method->entry.store(builtin, std::memory_order_release);  // Pairs with the load of every caller.
    return builtin(thread, method, arguments);
  }
  {
    const std::lock_guard lock(metadata_lock);
    if (method->attachment == nullptr) method->attachment = std::make_unique<CallInterface>(*method);
  }
  // Pairs with the load of every caller, which then reads the attachment.
  method->entry.store(call_native, std::memory_order_release);
  return call_native(thread, method, arguments);
}

}  // namespace fermata::vm
