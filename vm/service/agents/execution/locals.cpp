// JVMTI's functions about local variables.
#include <algorithm>

#include "classfile/bytecode.hpp"
#include "classfile/reference_maps.hpp"
#include "service/agents/execution/stack_access.hpp"

namespace fermata::vm::jvmti {
namespace {

// Gives the variable's descriptor, or empty text if the class file names no variables.
std::string_view check_declaration(const Code& code, uint32_t bci, jint slot, Type type) {
  if (code.local_variables.empty()) return {};
  const auto variable = std::ranges::find_if(code.local_variables, [&](const LocalVariable& each) {
    return each.slot == slot && bci >= each.start && bci - each.start <= each.length;
  });
  require(variable != code.local_variables.end(), JVMTI_ERROR_INVALID_SLOT);
  const std::string_view descriptor = code.constants->utf8(variable->descriptor);
  require(operand_type_of(descriptor) == type, JVMTI_ERROR_TYPE_MISMATCH);
  return descriptor;
}

// The same, and whatever the class file says, no number may be taken for a reference or the reverse.
std::string_view check_slot(const HeldFrame& held, jint slot, Type type) {
  require(!held.is_native(), JVMTI_ERROR_OPAQUE_FRAME);
  const StackWalk& frame = held.walk();
  const Method& method = *frame.method();
  require(slot >= 0 && slot <= method.max_locals - slot_count(type), JVMTI_ERROR_INVALID_SLOT);
  const Code& code = *method.code;
  const std::string_view descriptor = check_declaration(code, frame.bci(), slot, type);
  const ReferenceMap map = compute_reference_map(*code.constants, *method.info, code, frame.bci());
  require(std::ranges::binary_search(map.locals, slot) == (type == Type::reference),
          JVMTI_ERROR_TYPE_MISMATCH);
  return descriptor;
}

template <typename T>
void get_local(JavaThread& thread, Environment& environment, jthread target, jint depth, jint slot,
               T* result) {
  require_capability(capabilities_of(environment).can_access_local_variables);
  require_pointers(result);
  with_frame(thread, target, depth, [&](const HeldFrame& frame) {
    check_slot(frame, slot, type_for<T>);
    if constexpr (type_for<T> == Type::reference) {
      *result = jni::new_local(thread, keep_alive(frame.local(slot).as<Object*>()));
    } else {
      *result = frame.local(slot).as<T>();
    }
  });
}

void get_instance(JavaThread& thread, Environment& environment, jthread target, jint depth, jobject* result) {
  require_capability(capabilities_of(environment).can_access_local_variables);
  require_pointers(result);
  with_frame(thread, target, depth, [&](const HeldFrame& frame) {
    require(!frame.walk().method()->is_static(), JVMTI_ERROR_INVALID_SLOT);
    if (!frame.is_native()) check_slot(frame, 0, Type::reference);
    *result = jni::new_local(thread, keep_alive(frame.local(0).as<Object*>()));
  });
}

template <typename T>
void set_local(JavaThread& thread, Environment& environment, jthread target, jint depth, jint slot, T value) {
  require_capability(capabilities_of(environment).can_access_local_variables);
  with_frame(thread, target, depth, [&](const HeldFrame& frame) {
    const std::string_view descriptor = check_slot(frame, slot, type_for<T>);
    if constexpr (type_for<T> == Type::reference) {
      const Ref object = jni::object_of(value);
      require(descriptor.empty() || fits_descriptor(object, descriptor), JVMTI_ERROR_TYPE_MISMATCH);
      frame.set_local(slot, Slot::of(object), /*is_reference=*/true);
    } else {
      frame.set_local(slot, Slot::of(value), /*is_reference=*/false);
    }
  });
}

std::string_view generic_signature_of(const Code& code, const LocalVariable& variable) {
  constexpr size_t entry_size = sizeof(LocalVariable);
  for (size_t offset = 0; offset < code.generic_variables.size(); offset += entry_size) {
    const auto part = [&](size_t member) { return read_u2(&code.generic_variables[offset + member]); };
    const uint16_t signature = part(offsetof(LocalVariable, descriptor));
    if (part(offsetof(LocalVariable, start)) == variable.start &&
        part(offsetof(LocalVariable, slot)) == variable.slot && code.constants->has(signature, Tag::utf8))
      return code.constants->utf8(signature);
  }
  return {};
}

void get_variable_table(JavaThread&, Environment& environment, jmethodID id, jint* count,
                        jvmtiLocalVariableEntry** table) {
  require_capability(capabilities_of(environment).can_access_local_variables);
  const Method& method = checked_method(id);
  require(!method.is_native(), JVMTI_ERROR_NATIVE_METHOD);
  require_pointers(count, table);
  const Code& code = method.info->code;
  // A table that is empty cannot be told from none. But without variables, either says the same.
  const bool has_table = std::ranges::any_of(method.holder->file->methods, [](const MethodInfo& each) {
    return !each.code.local_variables.empty();
  });
  require(
      !code.local_variables.empty() || (has_table && !code.bytecode.empty() && method.argument_slots == 0),
      JVMTI_ERROR_ABSENT_INFORMATION);
  std::vector<jvmtiLocalVariableEntry> entries;
  for (const LocalVariable& variable : code.local_variables) {
    entries.push_back({variable.start, variable.length, copy_text(code.constants->utf8(variable.name)),
                       copy_text(code.constants->utf8(variable.descriptor)), nullptr, variable.slot});
    give_text(generic_signature_of(code, variable), &entries.back().generic_signature);
  }
  give_list(entries, count, table);
}

}  // namespace

void add_local_functions(jvmtiInterface_1_& table) {
  table.GetLocalInstance = entry<get_instance, Phases::live>;
  table.GetLocalObject = entry<get_local<jobject>, Phases::live>;
  table.SetLocalObject = entry<set_local<jobject>, Phases::live>;
  table.GetLocalInt = entry<get_local<jint>, Phases::live>;
  table.SetLocalInt = entry<set_local<jint>, Phases::live>;
  table.GetLocalLong = entry<get_local<jlong>, Phases::live>;
  table.SetLocalLong = entry<set_local<jlong>, Phases::live>;
  table.GetLocalFloat = entry<get_local<jfloat>, Phases::live>;
  table.SetLocalFloat = entry<set_local<jfloat>, Phases::live>;
  table.GetLocalDouble = entry<get_local<jdouble>, Phases::live>;
  table.SetLocalDouble = entry<set_local<jdouble>, Phases::live>;
  table.GetLocalVariableTable = entry<get_variable_table, Phases::live>;
}

}  // namespace fermata::vm::jvmti
