// java.lang.Class: what the attributes about inner classes, nests and sealing say.
#include <fmt/core.h>

#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/linking/member_access.hpp"
#include "runtime/linking/resolution.hpp"

namespace fermata::vm {
namespace {

// Whether a class constant of `holder` means `target`. Loads nothing for a constant with another name.
bool names(JavaThread& thread, const Pool& holder, uint16_t index, Class& target) {
  thread.poll();  // Every caller goes through a list that may be long.
  if (index == 0) return false;
  const std::string_view name = holder.constants().text_of(index);
  if (holder.klass == &target) return name == holder.file->name();
  return name == target.name && resolve_class(thread, holder, index) == &target;
}

// The entry of InnerClasses that describes the class itself, or null.
const InnerClass* own_entry(JavaThread& thread, const Pool& pool) {
  if (pool.file == nullptr) return nullptr;
  for (const InnerClass& entry : pool.file->inner_classes) {
    if (names(thread, pool, entry.inner, *pool.klass)) return &entry;
  }
  return nullptr;
}

int32_t get_modifiers(JavaThread&, Class& self) { return self.modifiers; }

Ref get_simple_binary_name(JavaThread& thread, Class& self) {
  const Pool pool(&self);
  const InnerClass* entry = own_entry(thread, pool);
  if (entry == nullptr || entry->simple_name == 0) return nullptr;
  return intern(thread, pool.constants().utf8(entry->simple_name));
}

bool lists_inner_class(JavaThread& thread, Class& outer, Class& inner, bool as_member) {
  if (outer.file == nullptr) return false;
  const Pool pool(&outer);
  for (const InnerClass& entry : outer.file->inner_classes) {
    thread.poll();
    const bool fits = as_member ? names(thread, pool, entry.outer, outer) : entry.outer == 0;
    if (fits && names(thread, pool, entry.inner, inner)) return true;
  }
  return false;
}

Class* get_declaring_class(JavaThread& thread, Class& self) {
  const Pool pool(&self);
  const InnerClass* entry = own_entry(thread, pool);
  if (entry == nullptr) return nullptr;
  const bool is_member = entry->outer != 0;
  const uint16_t index = is_member ? entry->outer : pool.file->enclosing_class;
  if (index == 0) return nullptr;
  Class* outer = resolve_class(thread, pool, index);
  if (!lists_inner_class(thread, *outer, self, is_member)) {
    throw_new(thread, errors::incompatible_class_change,
              fmt::format("{} and {} disagree on InnerClasses attribute", outer->external_name(),
                          self.external_name()));
  }
  return is_member ? outer : nullptr;
}

Ref get_declared_classes(JavaThread& thread, Class& self) {
  std::vector<Class*> members;
  if (const Pool pool(&self); pool.file != nullptr) {
    for (const InnerClass& entry : pool.file->inner_classes) {
      if (entry.inner != 0 && names(thread, pool, entry.outer, self)) {
        members.push_back(resolve_class(thread, pool, entry.inner));
      }
    }
  }
  return new_class_array(thread, members);
}

// The class, and the name and descriptor of the method if there is one.
Ref get_enclosing_method(JavaThread& thread, Class& self) {
  const Pool pool(&self);
  if (pool.file == nullptr || pool.file->enclosing_class == 0) return nullptr;
  const Root result(thread, new_array(thread, core.object_array, 3));
  set_element(result, 0, resolve_class(thread, pool, pool.file->enclosing_class)->mirror());
  if (const ClassFile& file = *pool.file; file.enclosing_method != 0) {
    const Constant& method = file.constants[file.enclosing_method];
    set_element(result, 1, new_string(thread, file.constants.utf8(method.first)));
    set_element(result, 2, new_string(thread, file.constants.utf8(method.second)));
  }
  return result;
}

// Class.getNestMembers and getPermittedSubclasses leave out what cannot be loaded.
std::vector<Class*> resolvable_classes(JavaThread& thread, const Pool& holder,
                                       const std::vector<uint16_t>& indices) {
  std::vector<Class*> classes;
  for (const uint16_t index : indices) {
    thread.poll();
    try {
      Class* klass = resolve_class(thread, holder, index);
      if (!klass->is_array()) classes.push_back(klass);
    } catch (const JavaException&) {
      if (is_instance_of(thread.exceptions.pending, "java/lang/VirtualMachineError")) throw;
      take_pending_exception(thread);
    }
  }
  return classes;
}

Class* get_nest_host(JavaThread& thread, Class& self) { return nest_host_of(thread, &self); }

Ref get_nest_members(JavaThread& thread, Class& self) {
  Class* host = nest_host_of(thread, &self);
  std::vector<Class*> members{host};
  for (Class* claimed : resolvable_classes(thread, host, host->file->nest_members)) {
    if (nest_host_of(thread, claimed) == host) members.push_back(claimed);
    thread.poll();
  }
  return new_class_array(thread, members);
}

Ref get_permitted_subclasses(JavaThread& thread, Class& self) {
  if (self.file == nullptr || !self.file->permitted_subclasses) return nullptr;
  return new_class_array(thread, resolvable_classes(thread, &self, *self.file->permitted_subclasses));
}

constexpr Builtin nesting_methods[] = {
    builtin<get_modifiers>("getModifiers"),
    builtin<get_simple_binary_name>("getSimpleBinaryName0"),
    builtin<get_declaring_class>("getDeclaringClass0"),
    builtin<get_declared_classes>("getDeclaredClasses0"),
    builtin<get_enclosing_method>("getEnclosingMethod0"),
    builtin<get_nest_host>("getNestHost0"),
    builtin<get_nest_members>("getNestMembers0"),
    builtin<get_permitted_subclasses>("getPermittedSubclasses0"),
};

}  // namespace

extern const BuiltinClass class_nesting_builtins{"java/lang/Class", nesting_methods};

}  // namespace fermata::vm
