// Throwable.backtrace is an Object[]: first a long[] of flags and packed entries, then one mirror for each
// class group that the entries need.
#include "runtime/stack_trace.hpp"

#include <algorithm>

#include "objects/loader.hpp"
#include "runtime/allocation.hpp"
#include "runtime/calls.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/redefinition.hpp"
#include "runtime/stack_walk.hpp"
#include "runtime/strings.hpp"
#include "support/options.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> backtrace_field{"java/lang/Throwable", "backtrace"};
constinit KnownField<int32_t> depth_field{"java/lang/Throwable", "depth"};
constinit KnownField<Ref> class_name{"java/lang/Class", "name"};
constinit KnownField<Ref> loader_name{"java/lang/ClassLoader", "name"};

constexpr const char* element_name = "java/lang/StackTraceElement";
constinit KnownClass element_class{element_name};
constinit KnownField<Ref> element_mirror{element_name, "declaringClassObject"};
constinit KnownField<Ref> element_loader{element_name, "classLoaderName"};
constinit KnownField<Ref> element_module{element_name, "moduleName"};
constinit KnownField<Ref> element_version{element_name, "moduleVersion"};
constinit KnownField<Ref> element_holder{element_name, "declaringClass"};
constinit KnownField<Ref> element_method{element_name, "methodName"};
constinit KnownField<Ref> element_file{element_name, "fileName"};
constinit KnownField<int32_t> element_line{element_name, "lineNumber"};

// User addresses have 48 bits, which leaves 16 for the bytecode index.
uint64_t pack(TraceEntry entry) { return reinterpret_cast<uintptr_t>(entry.method) << 16 | entry.bci; }
TraceEntry unpack(uint64_t word) {
  return {reinterpret_cast<Method*>(word >> 16), static_cast<uint16_t>(word)};
}

// `poller` is the thread whose stack it is, or null.
std::vector<TraceEntry> entries_from(StackWalk frame, size_t max_depth, const JavaThread* poller = nullptr) {
  std::vector<TraceEntry> entries;
  for (; frame && (max_depth == 0 || entries.size() < max_depth); frame.next()) {
    if (!frame.method()->is_hidden()) entries.push_back({frame.method(), frame.bci()});
    if (poller != nullptr) poller->poll();
  }
  return entries;
}

// One class from each group that could be unloaded.
std::vector<const Class*> classes_to_keep(const std::vector<TraceEntry>& entries) {
  std::vector<const Class*> kept;
  for (const TraceEntry& entry : entries) {
    const Class* klass = entry.method->holder;
    if (!klass->group->is_root && std::ranges::find(kept, klass->group, &Class::group) == kept.end())
      kept.push_back(klass);
  }
  return kept;
}

// The frames that only make the Throwable are not part of its trace.
StackWalk throwing_frame(StackWalk frame, const Class* throwable) {
  for (const std::string_view name : {"fillInStackTrace", "<init>"}) {
    while (frame && frame.method()->name == name && throwable->is_subtype_of(frame.method()->holder)) {
      frame.next();
    }
  }
  return frame;
}

Ref intern_or_null(JavaThread& thread, std::string_view text) {
  return text.empty() ? Ref() : intern(thread, text);
}

}  // namespace

std::vector<TraceEntry> capture_stack(JavaThread& keeper, const JavaThread& target, size_t max_depth) {
  std::vector<TraceEntry> entries = entries_from(StackWalk(target), max_depth);
  for (const Class* klass : classes_to_keep(entries)) keeper.local_references.add(klass->mirror_object);
  return entries;
}

void fill_in_stack_trace(JavaThread& thread, Handle throwable) {
  const StackWalk top = throwing_frame(StackWalk(thread), throwable->klass());
  const uint64_t flags = uint64_t{redefinition_count} << 1 | (top && top.method()->is_hidden() ? 1 : 0);
  const std::vector<TraceEntry> entries = entries_from(top, options.max_stack_trace_depth, &thread);
  const std::vector<const Class*> kept = classes_to_keep(entries);
  const auto depth = static_cast<int32_t>(entries.size());
  backtrace_field.set(throwable, nullptr);
  depth_field.set(throwable, 0);
  try {
    const Root words(thread, new_array(thread, primitive_array_class(Type::long_integer), depth + 1));
    words->elements<uint64_t>()[0] = flags;
    std::ranges::transform(entries, words->elements<uint64_t>() + 1, pack);
    const Ref backtrace = new_array(thread, core.object_array, static_cast<int32_t>(kept.size()) + 1);
    store_element(backtrace, 0, words.get());
    for (int32_t index = 1; const Class* klass : kept) store_element(backtrace, index++, klass->mirror());
    backtrace_field.set(throwable, backtrace);
    depth_field.set(throwable, depth);
  } catch (const JavaException&) {
    take_pending_exception(thread);
  }
}

std::vector<TraceEntry> recorded_stack_trace(Ref throwable) {
  const Ref backtrace = backtrace_field.get(throwable);
  if (backtrace == nullptr) return {};
  const Ref words = backtrace->reference_at(0);
  std::vector<TraceEntry> entries(words->length - 1);
  std::transform(words->elements<uint64_t>() + 1, words->elements<uint64_t>() + words->length,
                 entries.begin(), unpack);
  for (TraceEntry& entry : entries)
    entry.method = method_as_of(entry.method, words->elements<uint64_t>()[0] >> 1);
  return entries;
}

void copy_stack_trace(Ref from, Ref to) {
  backtrace_field.set(to, backtrace_field.get(from));
  depth_field.set(to, depth_field.get(from));
}

bool was_thrown_in_hidden_frame(Ref throwable) {
  const Ref backtrace = backtrace_field.get(throwable);
  return backtrace != nullptr && (backtrace->reference_at(0)->elements<uint64_t>()[0] & 1) != 0;
}

void fill_in_stack_trace_element(JavaThread& thread, Handle element, TraceEntry entry) {
  const Class* klass = entry.method->holder;
  const Root mirror(thread, klass->mirror());
  if (class_name.get(mirror) == nullptr) class_name.set(mirror, intern(thread, klass->external_name()));
  element_mirror.set(element, mirror);
  element_holder.set(element, class_name.get(mirror));
  element_method.set(element, intern(thread, entry.method->name));
  element_file.set(element, intern_or_null(thread, klass->file->source_file));
  element_module.set(element, intern_or_null(thread, klass->module->name));
  element_version.set(element, intern_or_null(thread, klass->module->version));
  if (!klass->loader->is_boot()) element_loader.set(element, loader_name.get(klass->loader->object));
  element_line.set(element, entry.method->line_number(entry.bci));
}

Ref new_stack_trace_elements(JavaThread& thread, const std::vector<TraceEntry>& entries) {
  Class* klass = element_class.get(thread);
  const Root elements(thread,
                      new_array(thread, array_class_of(thread, klass), static_cast<int32_t>(entries.size())));
  for (int32_t index = 0; const TraceEntry& entry : entries) {
    // Recursion repeats one entry, and copying an element is much cheaper than naming it again.
    const bool repeats = index > 0 && pack(entry) == pack(entries[index - 1]);
    Root element(thread, repeats ? elements->reference_at(index - 1) : new_instance(thread, klass));
    if (repeats) {
      element.set(clone_object(thread, element));
    } else {
      fill_in_stack_trace_element(thread, element, entry);
    }
    set_element(elements, index++, element);
    thread.poll();
  }
  return elements;
}

}  // namespace fermata::vm
