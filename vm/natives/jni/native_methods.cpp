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

std::vector<Type> parameters_of(const Method& method) {
  std::vector<Type> parameters;
  for_each_parameter(method.descriptor, [&](std::string_view each) { parameters.push_back(type_of(each)); });
  return parameters;
}

struct CallInterface : MethodAttachment {
  explicit CallInterface(const Method& method)
      : parameters(parameters_of(method)),
        direct(parameters),
        ffi_types(leading_parameters, &ffi_type_pointer) {
    for (const Type type : parameters) ffi_types.push_back(ffi_type_of(type));
    if (ffi_prep_cif(&cif, FFI_DEFAULT_ABI, ffi_types.size(), ffi_type_of(method.result_type),
                     ffi_types.data()) != FFI_OK) {
      fatal("libffi refuses a native method's signature");
    }
  }

  std::vector<Type> parameters;
  jni::DirectCall direct;
  std::vector<ffi_type*> ffi_types;
  ffi_cif cif{};
};

Slot java_result(Type type, Slot raw) {
  if (type == Type::reference) return Slot::of(jni::object_of(reinterpret_cast<jobject>(raw.bits)));
  return primitive_from_c(type, raw);
}

template <size_t integers, size_t floats>
Slot call_directly(JavaThread& thread, CallInterface& interface, void* function, Object** self,
                   Slot* arguments, Type result_type) {
  return call_foreign_code(thread, [&] {
    return interface.direct.call<integers, floats>(function, &thread, self, arguments, result_type);
  });
}

Slot call_through_libffi(JavaThread& thread, CallInterface& interface, void* function, Object** self,
                         Slot* arguments, Type /*result_type*/) {
  static_assert(std::endian::native == std::endian::little,
                "libffi reads narrow values from the start of a slot");
  std::vector<uint64_t> values{reinterpret_cast<uintptr_t>(&thread), reinterpret_cast<uintptr_t>(self)};
  for (const Type type : interface.parameters) {
    values.push_back(jni::c_argument(arguments, type == Type::reference));
    arguments += slot_count(type);
  }
  std::vector<void*> addresses;
  addresses.reserve(values.size());
  for (uint64_t& value : values) addresses.push_back(&value);
  Slot result{};
  call_foreign_code(thread, [&] { ffi_call(&interface.cif, FFI_FN(function), &result, addresses.data()); });
  return result;
}

// Flattened, because the calls between its parts would cost more than a short native method does.
template <auto call_function, bool may_be_synchronized = true>
[[gnu::flatten]] Slot call_native(JavaThread& thread, Method* method, Slot* arguments) {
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
  Root mirror(thread, method->holder->mirror());  // Cheaper than a slot among the local references.
  Object** self = method->is_static() ? mirror.slot() : arguments++->reference();
  std::optional<MonitorScope> monitor;
  if (may_be_synchronized && method->is_synchronized()) monitor.emplace(thread, *self);
  const Slot result = call_function(thread, interface, function, self, arguments, method->result_type);
  if (!thread.handles.critical_sections.empty()) [[unlikely]]
    jni::end_committed_sections(thread);
  if (thread.exceptions.pending != nullptr) throw JavaException{};
  return java_result(method->result_type, result);
}

// With the shortest signature that the arguments fit.
MethodEntry entry_for(const Method& method) {
  using jni::DirectCall;
  constexpr size_t few = DirectCall::integer_registers;
  const DirectCall& call = static_cast<CallInterface&>(*method.attachment).direct;
  if (!method.is_synchronized()) {
    if (call.fits(1, 0)) return call_native<call_directly<1, 0>, false>;
    if (call.fits(few, 0)) return call_native<call_directly<few, 0>, false>;
    if (call.fits(2, 2)) return call_native<call_directly<2, 2>, false>;
  }
  return call.fits(DirectCall::most_integers, DirectCall::most_floats)
             ? call_native<call_directly<DirectCall::most_integers, DirectCall::most_floats>>
             : call_native<call_through_libffi>;
}

}  // namespace

Slot bind_and_call_native(JavaThread& thread, Method* method, Slot* arguments) {
  if (const MethodEntry builtin = jni::find_wrapped_builtin(*method)) {
    method->entry.store(builtin, std::memory_order_release);  // Pairs with the load of every caller.
    return builtin(thread, method, arguments);
  }
  MethodEntry entry = nullptr;
  {
    const std::lock_guard lock(metadata_lock);
    if (method->attachment == nullptr) method->attachment = std::make_unique<CallInterface>(*method);
    entry = entry_for(*method);
  }
  // Pairs with the load of every caller, which then reads the attachment.
  method->entry.store(entry, std::memory_order_release);
  return entry(thread, method, arguments);
}

}  // namespace fermata::vm
