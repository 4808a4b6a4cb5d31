// JVMTI's functions about the environment itself and the VM as a whole.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "collector/generational_collector.hpp"
#include "logging/log_setup.hpp"
#include "natives/jni/hooks.hpp"
#include "options/options.hpp"
#include "options/system_properties.hpp"
#include "platform/processors.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/loading/boot_class_path.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/modes.hpp"
#include "service/agents/execution/watches.hpp"
#include "service/agents/heap/tags.hpp"
#include "support/plain_text.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

// Under settings_lock.
jvmtiCapabilities offered_capabilities(const Environment& environment) {
  // All of JVMTI 17 but three.
  jvmtiCapabilities offered;
  std::memset(&offered, 0, sizeof offered);  // The unnamed bits too.
  for (unsigned bit = 0; bit < virtual_threads_bit; ++bit) add_capability(offered, bit);
  offered.can_generate_compiled_method_load_events = offered.can_generate_native_method_bind_events = 0;
  offered.can_generate_vm_object_alloc_events = 0;
  offered.can_retransform_classes = environment.takes_part_in_retransformation.value_or(true);
  if (jdk_release().has_virtual_threads) add_capability(offered, virtual_threads_bit);
  return offered;
}

void combine(jvmtiCapabilities& into, const jvmtiCapabilities& other,
             uint8_t (*operation)(uint8_t, uint8_t)) {
  auto* bytes = reinterpret_cast<uint8_t*>(&into);
  std::transform(bytes, bytes + sizeof into, reinterpret_cast<const uint8_t*>(&other), bytes, operation);
}

uint8_t without(uint8_t bits, uint8_t others) { return bits & ~others; }

void get_potential_capabilities(Environment& environment, jvmtiCapabilities* result) {
  const std::lock_guard lock(settings_lock);
  checked(result) = offered_capabilities(environment);
}
void get_capabilities(Environment& environment, jvmtiCapabilities* result) {
  checked(result) = capabilities_of(environment);
}

void add_capabilities(Environment& environment, const jvmtiCapabilities* wanted) {
  jvmtiCapabilities missing = checked(wanted);
  if (supports_virtual_threads(missing) && jdk_release().has_virtual_threads)
    turn_on(reports_virtual_threads);
  if (missing.can_access_local_variables || missing.can_pop_frame) turn_on(keeps_dead_locals);
  const std::lock_guard lock(settings_lock);
  combine(missing, offered_capabilities(environment), without);
  const auto* bytes = reinterpret_cast<const uint8_t*>(&missing);
  require(std::all_of(bytes, bytes + sizeof missing, std::logical_not()), JVMTI_ERROR_NOT_AVAILABLE);
  combine(environment.capabilities, *wanted,
          [](uint8_t bits, uint8_t others) -> uint8_t { return bits | others; });
}

void relinquish_capabilities(Environment& environment, const jvmtiCapabilities* unwanted) {
  const std::lock_guard lock(settings_lock);
  combine(environment.capabilities, checked(unwanted), without);
}

void dispose(Environment& environment) {
  if (phase != JVMTI_PHASE_LIVE) {
    forget_environment(environment);
    return;
  }
  enter_vm([&](JavaThread& thread) {
    clear_watches_of(thread, environment);
    clear_tags_of(environment);
    update_modes(thread, forget_environment(environment));
  });
}

void set_storage(Environment& environment, const void* storage) {
  const std::lock_guard lock(settings_lock);
  environment.storage = storage;
}

void get_storage(Environment& environment, void** storage) {
  const std::lock_guard lock(settings_lock);
  checked(storage) = const_cast<void*>(environment.storage);
}

void allocate_memory(Environment&, jlong size, unsigned char** memory) {
  require(size >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  unsigned char*& result = checked(memory);
  result = static_cast<unsigned char*>(allocate(size));
}

void deallocate(Environment&, unsigned char* memory) { std::free(memory); }

void get_phase(Environment& environment, jvmtiPhase* result) {
  const std::lock_guard lock(settings_lock);
  checked(result) = phase_for(environment);
}

void get_version(Environment&, jint* version) {
  checked(version) = JVMTI_VERSION_INTERFACE_JVMTI | jdk_release().number << JVMTI_VERSION_SHIFT_MAJOR;
}
void get_processors(Environment&, jint* count) { checked(count) = available_processors(); }
void get_location_format(Environment&, jvmtiJlocationFormat* format) {
  checked(format) = JVMTI_JLOCATION_JVMBCI;
}

void get_error_name(Environment&, jvmtiError error, char** name) {
  char*& result = checked(name);
#define X(suffix) {JVMTI_ERROR_##suffix, "JVMTI_ERROR_" #suffix},
  // clang-format off
  static constexpr std::pair<jvmtiError, const char*> names[] = {
    X(NONE) X(INVALID_THREAD) X(INVALID_THREAD_GROUP) X(INVALID_PRIORITY) X(THREAD_NOT_SUSPENDED)
    X(THREAD_SUSPENDED) X(THREAD_NOT_ALIVE) X(INVALID_OBJECT) X(INVALID_CLASS) X(CLASS_NOT_PREPARED)
    X(INVALID_METHODID) X(INVALID_LOCATION) X(INVALID_FIELDID) X(INVALID_MODULE) X(NO_MORE_FRAMES)
    X(OPAQUE_FRAME) X(TYPE_MISMATCH) X(INVALID_SLOT) X(DUPLICATE) X(NOT_FOUND) X(INVALID_MONITOR)
    X(NOT_MONITOR_OWNER) X(INTERRUPT) X(INVALID_CLASS_FORMAT) X(CIRCULAR_CLASS_DEFINITION)
    X(FAILS_VERIFICATION) X(UNSUPPORTED_REDEFINITION_METHOD_ADDED) X(UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED)
    X(INVALID_TYPESTATE) X(UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED)
    X(UNSUPPORTED_REDEFINITION_METHOD_DELETED) X(UNSUPPORTED_VERSION) X(NAMES_DONT_MATCH)
    X(UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED) X(UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED)
    X(UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED) X(UNMODIFIABLE_CLASS) X(UNMODIFIABLE_MODULE)
    X(NOT_AVAILABLE) X(MUST_POSSESS_CAPABILITY) X(NULL_POINTER) X(ABSENT_INFORMATION) X(INVALID_EVENT_TYPE)
    X(ILLEGAL_ARGUMENT) X(NATIVE_METHOD) X(CLASS_LOADER_UNSUPPORTED) X(OUT_OF_MEMORY) X(ACCESS_DENIED)
    X(WRONG_PHASE) X(INTERNAL) X(UNATTACHED_THREAD) X(INVALID_ENVIRONMENT)
    {unsupported_operation_error, "JVMTI_ERROR_UNSUPPORTED_OPERATION"},
  };
// clang-format on
#undef X
  const auto* found = std::ranges::find(names, error, &std::pair<jvmtiError, const char*>::first);
  require(found != std::end(names), JVMTI_ERROR_ILLEGAL_ARGUMENT);
  result = copy_text(found->second);
}

bool is_writable(std::string_view property) {
  const bool describes_vm = property.starts_with("java.vm.") && property != "java.vm.info";
  return !describes_vm && !is_module_property(property) && property != "jdk.debug" &&
         property != "jdk.boot.class.path.append" && property != "sun.management.compiler";
}

void get_property_names(Environment&, jint* count, char*** names) {
  require_pointers(count, names);
  std::set<std::string_view> seen;
  std::vector<char*> all;
  for (const auto& [key, value] : options.properties) {
    if (!is_module_property(key) && seen.insert(key).second) all.push_back(copy_text(key));
  }
  give_list(all, count, names);
}

void get_property(Environment&, const char* name, char** value) {
  require_pointers(name, value);
  const std::string* found = options.property(name);
  require(found != nullptr && !is_module_property(name), JVMTI_ERROR_NOT_AVAILABLE);
  *value = copy_text(*found);
}

void set_property(Environment&, const char* name, const char* value) {
  require_pointers(name);
  require(options.property(name) != nullptr && is_writable(name), JVMTI_ERROR_NOT_AVAILABLE);
  // A null value only asks whether the property can be set.
  if (value != nullptr) options.properties.emplace_back(name, value);
}

void append_to_property(const char* name, std::string_view path) {
  const std::string* earlier = options.property(name);
  options.properties.emplace_back(
      name, (earlier != nullptr && !earlier->empty() ? *earlier + ":" : "").append(path));
}

void extend_boot_path(Environment&, const char* path) {
  require_pointers(path);
  require(phase == JVMTI_PHASE_ONLOAD || is_jar(path), JVMTI_ERROR_ILLEGAL_ARGUMENT);
  append_to_boot_class_path(path);
  if (phase == JVMTI_PHASE_ONLOAD) append_to_property("jdk.boot.class.path.append", path);
}

void extend_class_path(Environment&, const char* path) {
  static constinit KnownMethod system_loader{"java/lang/ClassLoader", "getSystemClassLoader",
                                             "()Ljava/lang/ClassLoader;"};
  require_pointers(path);
  if (phase == JVMTI_PHASE_ONLOAD) return append_to_property("java.class.path", path);
  require(is_jar(path), JVMTI_ERROR_ILLEGAL_ARGUMENT);
  enter_vm([&](JavaThread& thread) {
    const Root loader(thread, system_loader.call<Ref>(thread));
    Method* append = lookup_method(thread, loader->klass(), "appendToClassPathForInstrumentation",
                                   "(Ljava/lang/String;)V");
    require(append != nullptr && !append->is_static(), JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED);
    vm::call(thread, append, loader, Root(thread, new_string(thread, path)));
  });
}

void set_native_prefixes(Environment& environment, jint count, char** prefixes) {
  require_capability(capabilities_of(environment).can_set_native_method_prefix);
  require(count >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require_pointers(prefixes);
  std::vector<std::string> all(count);
  for (jint index = 0; index < count; ++index) all[index] = &checked(prefixes[index]);
  const std::lock_guard lock(settings_lock);
  environment.native_prefixes = std::move(all);
}

void set_native_prefix(Environment& environment, const char* prefix) {
  set_native_prefixes(environment, prefix != nullptr ? 1 : 0, const_cast<char**>(&prefix));
}

void collect(JavaThread& thread, Environment&) {
  java_collector.collect_on_request(thread, "JvmtiEnv ForceGarbageCollection");
  report_freed_objects(thread);
}

void get_jni_table(Environment&, jniNativeInterface** result) {
  require_pointers(result);
  const std::span table = jni_function_table();
  *result = static_cast<jniNativeInterface*>(
      std::memcpy(allocate(table.size_bytes()), table.data(), table.size_bytes()));
}

void set_jni_table(Environment&, const jniNativeInterface* functions) {
  const auto* next = reinterpret_cast<void* const*>(&checked(functions));
  // Pairs with the plain loads of C code, which may use either function meanwhile.
  for (void*& function : jni_function_table())
    std::atomic_ref(function).store(*next++, std::memory_order_release);
}

// The VM has no log of JNI, nor any "other".
void set_verbose(Environment&, jvmtiVerboseFlag flag, jboolean is_on) {
  require(flag == JVMTI_VERBOSE_OTHER || flag == JVMTI_VERBOSE_GC || flag == JVMTI_VERBOSE_CLASS ||
              flag == JVMTI_VERBOSE_JNI,
          JVMTI_ERROR_ILLEGAL_ARGUMENT);
  if (flag == JVMTI_VERBOSE_GC || flag == JVMTI_VERBOSE_CLASS)
    switch_verbose_log(flag == JVMTI_VERBOSE_GC ? LogTopic::gc : LogTopic::class_load, is_on);
}

template <typename Extension>
void get_extensions(Environment&, jint* count, Extension** extensions) {
  give_list({}, count, extensions);
}

}  // namespace

void add_general_functions(jvmtiInterface_1_& table) {
  table.GetPotentialCapabilities = entry<get_potential_capabilities, Phases::on_load_or_live>;
  table.GetCapabilities = entry<get_capabilities>;
  table.AddCapabilities = entry<add_capabilities, Phases::on_load_or_live>;
  table.RelinquishCapabilities = entry<relinquish_capabilities, Phases::on_load_or_live>;
  table.DisposeEnvironment = entry<dispose>;
  table.SetEnvironmentLocalStorage = entry<set_storage>;
  table.GetEnvironmentLocalStorage = entry<get_storage>;
  table.Allocate = entry<allocate_memory>;
  table.Deallocate = entry<deallocate>;
  table.GetPhase = entry<get_phase>;
  table.GetVersionNumber = entry<get_version>;
  table.GetAvailableProcessors = entry<get_processors>;
  table.GetJLocationFormat = entry<get_location_format>;
  table.GetErrorName = entry<get_error_name>;
  table.GetSystemProperties = entry<get_property_names, Phases::on_load_or_live>;
  table.GetSystemProperty = entry<get_property, Phases::on_load_or_live>;
  table.SetSystemProperty = entry<set_property, Phases::on_load>;
  table.AddToBootstrapClassLoaderSearch = entry<extend_boot_path, Phases::on_load_or_live>;
  table.AddToSystemClassLoaderSearch = entry<extend_class_path, Phases::on_load_or_live>;
  table.SetNativeMethodPrefix = entry<set_native_prefix>;
  table.SetNativeMethodPrefixes = entry<set_native_prefixes>;
  table.ForceGarbageCollection = entry<collect, Phases::live>;
  table.GetJNIFunctionTable = entry<get_jni_table, Phases::start_or_live>;
  table.SetJNIFunctionTable = entry<set_jni_table, Phases::start_or_live>;
  table.SetVerboseFlag = entry<set_verbose>;
  table.GetExtensionFunctions = entry<get_extensions<jvmtiExtensionFunctionInfo>, Phases::on_load_or_live>;
  table.GetExtensionEvents = entry<get_extensions<jvmtiExtensionEventInfo>, Phases::on_load_or_live>;
}

}  // namespace fermata::vm::jvmti
