// The VM's side of java.lang.invoke. The JDK builds adapters in Java; the VM links calls to them, and
// supplies the five linkers with which the adapters reach their targets.
#pragma once

#include "runtime/linking/link_records.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// JVMS table 5.4.3.5-A.
enum class ReferenceKind : uint8_t {
  get_field = 1,
  get_static,
  put_field,
  put_static,
  invoke_virtual,
  invoke_static,
  invoke_special,
  new_invoke_special,
  invoke_interface,
};

// The Method or Field that a resolved MemberName stands for. Its `clazz` keeps that loaded.
inline constinit KnownField<Member*> member_name_target{"java/lang/invoke/MemberName", "vm_target"};

namespace member_name_fields {
inline constinit KnownField<Ref> holder{"java/lang/invoke/MemberName", "clazz"};
inline constinit KnownField<int32_t> flags{"java/lang/invoke/MemberName", "flags"};
}  // namespace member_name_fields

namespace method_type_fields {
inline constinit KnownField<Ref> result{"java/lang/invoke/MethodType", "rtype"};
inline constinit KnownField<Ref> parameters{"java/lang/invoke/MethodType", "ptypes"};
}  // namespace method_type_fields

// Above the modifiers, as in MethodHandleNatives.Constants.
namespace member_name_flags {
constexpr int32_t is_method = 1 << 16, is_constructor = 1 << 17, is_field = 1 << 18,
                  caller_sensitive = 1 << 20, trusted_final = 1 << 21, hidden = 1 << 22, kind_shift = 24;
}

// The Field or Method that a handle of this kind stands for (JVMS 5.4.3.5). A null caller may access
// anything. A signature-polymorphic method counts as absent.
Member* resolve_handle_member(JavaThread& thread, Class* caller, Class* referenced, NameAndType member,
                              ReferenceKind kind);

// Fills in clazz, flags and target, as for a call of the given kind through `referenced`.
void bind_member_name(Ref member_name, Class* referenced, Method* method, ReferenceKind kind);
void bind_member_name(Ref member_name, Field* field, bool is_setter);

// The adapter that invokeBasic runs: that of the handle's lambda form.
Method* entry_of_method_handle(Ref handle);

// The declaration of MethodHandle.invoke and its kin (JVMS 2.9.3); null for any other name or class.
Method* find_signature_polymorphic(Class* klass, std::string_view name);
// invokeBasic or a linkTo method with the given descriptor; null for the other polymorphic methods.
Method* linker_method(Method* declaration, std::string_view descriptor);

// For an invokevirtual of the other polymorphic methods, and for an invokedynamic.
const LinkedCall* link_polymorphic_call(JavaThread& thread, const Pool& pool, uint16_t index);
const LinkedCall* link_call_site(JavaThread& thread, Method* caller, uint32_t bci, uint16_t index);

// Ask the JDK for the value of a method type, method handle or dynamic constant. Nothing is kept.
Ref make_method_type(JavaThread& thread, Class* context, std::string_view descriptor);
Ref make_method_handle(JavaThread& thread, const Pool& pool, uint16_t index);
Ref make_dynamic_constant(JavaThread& thread, const Pool& pool, uint16_t index);

}  // namespace fermata::vm
