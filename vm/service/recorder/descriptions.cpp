#include "service/recorder/descriptions.hpp"

#include <ranges>

#include "objects/class_history.hpp"
#include "objects/loader.hpp"
#include "references/string_text.hpp"
#include "service/recorder/constants.hpp"
#include "service/recorder/records.hpp"
#include "service/recorder/settings.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm::recorder {
namespace {

constinit KnownField<Ref> group_name{"java/lang/ThreadGroup", "name"},
    group_parent{"java/lang/ThreadGroup", "parent"};
constinit KnownField<Ref> loader_name{"java/lang/ClassLoader", "name"};

const RecordType& thread_type() {
  static const RecordType& type = vm_type("java.lang.Thread");
  return type;
}

std::string text_of(Ref string) { return string != nullptr ? to_modified_utf8(string) : std::string(); }

bool is_virtual(Ref thread) {
  const Class* super = thread->klass()->super;
  return super->name == "java/lang/BaseVirtualThread" && super->loader->is_boot();
}

uint64_t describe_group(Ref group) {
  constexpr size_t most_nested = 64;
  std::vector<std::string> names;
  for (; group != nullptr && names.size() < most_nested; group = group_parent.get(group))
    names.push_back(text_of(group_name.get(group)));
  uint64_t id = 0;
  for (const std::string& name : std::views::reverse(names))
    id = define_constant(vm_type("jdk.types.ThreadGroup"), {{"parent", id}, {"name", name}});
  return id;
}

uint64_t define_thread(Ref object) {
  const int64_t id = thread_fields::id.get(object);
  const std::string name = text_of(thread_fields::name.get(object));
  if (is_virtual(object)) {
    const uint64_t group = define_constant(vm_type("jdk.types.ThreadGroup"), {{"name", "VirtualThreads"}});
    return define_constant(thread_type(), id,
                           {{"javaName", name}, {"javaThreadId", id}, {"group", group}, {"virtual", true}});
  }
  const JavaThread* record = record_of(object);
  // Pairs with the store in bind_current_thread, which follows that of the kernel's id.
  const bool has_bound = record != nullptr && record->carrier.mutator_id.load(std::memory_order_acquire) != 0;
  return define_constant(thread_type(), id,
                         {{"osName", name},
                          {"osThreadId", has_bound ? record->carrier.os_id : 0},
                          {"javaName", name},
                          {"javaThreadId", id},
                          {"group", describe_group(thread_fields::group.get(object))}});
}

// A thread whose constructor is running has no id yet.
bool has_java_identity(Ref object) { return object != nullptr && thread_fields::id.get(object) != 0; }

// NOLINTBEGIN(misc-no-recursion): a loader's class comes from an older loader.
uint64_t describe_loader(const Loader& loader) {
  static const RecordType& type = vm_type("jdk.types.ClassLoader");
  const uint64_t id = loader.unnamed_module.id + 1;
  if (use_constant({type.id, id})) return id;
  if (loader.is_boot()) return define_constant(type, id, {{"name", "bootstrap"}});
  return define_constant(
      type, id,
      {{"type", describe_class(loader.object->klass())}, {"name", text_of(loader_name.get(loader.object))}});
}

uint64_t describe_package(const Class& klass, uint64_t loader) {
  const std::string name(klass.package_name());
  if (name.empty()) return 0;
  std::string module_name, version, location;
  bool is_exported = true;
  {
    const std::lock_guard lock(metadata_lock);
    if (const auto found = klass.loader->packages.find(name); found != klass.loader->packages.end()) {
      const Module& module = *found->second.module;
      std::tie(module_name, version, location) = std::tie(module.name, module.version, module.location);
      is_exported = found->second.exported_to_all || module.is_open;
    }
  }
  const uint64_t module = define_constant(
      vm_type("jdk.types.Module"),
      {{"name", module_name}, {"version", version}, {"location", location}, {"classLoader", loader}});
  return define_constant(vm_type("jdk.types.Package"),
                         {{"name", name}, {"module", module}, {"exported", is_exported}});
}

uint64_t describe_method(Method& method) {
  static const RecordType& type = vm_type("jdk.types.Method");
  const uint64_t id = MethodId::of(method);
  if (use_constant({type.id, id})) return id;
  return define_constant(type, id,
                         {{"type", describe_class(method.holder)},
                          {"name", method.name},
                          {"descriptor", method.descriptor},
                          {"modifiers", method.flags},
                          {"hidden", method.is_hidden()}});
}

}  // namespace

uint64_t identity_of(const Class& klass) {
  // A module's id is never reused, and so stands for its loader.
  const uint64_t parts[] = {id_from(klass.name), klass.loader->unnamed_module.id};
  return id_from({reinterpret_cast<const char*>(parts), sizeof parts});
}

uint64_t describe_class(Class* klass) {
  static const RecordType& type = vm_type("java.lang.Class");
  if (klass == nullptr) return 0;
  const uint64_t id = identity_of(*klass);
  if (use_constant({type.id, id})) return id;
  const uint64_t loader = describe_loader(*klass->loader);
  return define_constant(type, id,
                         {{"classLoader", loader},
                          {"name", klass->name},
                          {"package", describe_package(*klass->element(), loader)},
                          {"modifiers", klass->modifiers},
                          {"hidden", klass->is_hidden}});
}
// NOLINTEND(misc-no-recursion)

uint64_t describe_thread(Ref object) {
  if (!has_java_identity(object)) return 0;
  const uint64_t id = thread_fields::id.get(object);
  return use_constant({thread_type().id, id}) ? id : define_thread(object);
}

uint64_t describe_running_thread(const JavaThread& thread) {
  if (has_java_identity(thread.current_object)) return describe_thread(thread.current_object);
  constexpr uint64_t beyond_java_ids = uint64_t{1} << 48;
  const uint64_t id = beyond_java_ids + thread.carrier.os_id;
  if (use_constant({thread_type().id, id})) return id;
  return define_constant(thread_type(), id,
                         {{"osName", "VM internal"}, {"osThreadId", thread.carrier.os_id}});
}

void describe_new_thread(const JavaThread& thread) { define_thread(thread.object); }

StackTrace::StackTrace() : depth_limit_(settings.stack_depth) {
  constexpr size_t usual_depth = 32;
  entries_.reserve(usual_depth);
}

void StackTrace::add(Method* method, uint32_t bci, FrameType type) {
  is_truncated_ = entries_.size() == depth_limit_;
  if (is_truncated_) return;
  entries_.push_back({MethodId::of(*method), method, static_cast<uint16_t>(bci), static_cast<uint16_t>(type),
                      redefinition_that_made(*method)});
}

void StackTrace::add(const CompiledMethod& code, BytecodePosition position) {
  while (position.is_known()) {
    const Inlining& inlining = code.positions.inlinings[position.inlining];
    add(inlining.method, position.bci, inlining.call.is_known() ? FrameType::inlined : FrameType::compiled);
    position = inlining.call;
  }
}

void StackTrace::add(StackWalk walk) {
  for (; walk && !is_truncated_; walk.next()) {
    add(walk.method(), walk.bci(),
        walk.method()->is_native() ? FrameType::native
        : walk.is_inlined()        ? FrameType::inlined
        : walk.is_compiled()       ? FrameType::compiled
                                   : FrameType::interpreted);
  }
}

uint64_t StackTrace::describe() const {
  static_assert(std::has_unique_object_representations_v<Entry>);
  static const RecordType &type = vm_type("jdk.types.StackTrace"),
                          &frame_type = vm_type("jdk.types.StackFrame");
  static const RecordType& kind_type = vm_type("jdk.types.FrameType");
  constexpr std::string_view type_names[] = {"Interpreted", "JIT compiled", "Inlined", "Native"};
  if (entries_.empty()) return 0;
  const uint64_t id =
      id_from({reinterpret_cast<const char*>(entries_.data()), entries_.size() * sizeof(Entry)}) +
      (is_truncated_ ? 1 : 0);
  if (use_constant({type.id, id})) return id;
  std::array<uint64_t, std::size(type_names)> kinds{};
  for (size_t index = 0; index < kinds.size(); ++index) {
    // Small ids, since every frame has one.
    kinds[index] = use_constant({kind_type.id, index + 1})
                       ? index + 1
                       : define_constant(kind_type, index + 1, {{"description", type_names[index]}});
  }
  std::string frames;
  put_number(frames, entries_.size());
  for (const Entry& entry : entries_) {
    put_record(frames, frame_type,
               {{"method", describe_method(entry.method->newest())},
                {"lineNumber", std::max(entry.method->line_number(entry.bci), -1)},
                {"bytecodeIndex", entry.bci},
                {"type", kinds[entry.type]}});
  }
  return define_constant(type, id, {{"truncated", is_truncated_}, {"frames", Encoded{frames}}});
}

uint64_t describe_stack(const JavaThread& thread) {
  StackTrace trace;
  trace.add(StackWalk::of_current_thread(thread));
  return trace.describe();
}

}  // namespace fermata::vm::recorder
