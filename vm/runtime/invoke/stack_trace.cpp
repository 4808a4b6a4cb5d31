// Throwable.backtrace is an Object[]: first a long[], then one mirror for each class group that the entries
// need. The long[] has a Header, the packed entries, and their places unless all of those are 0.
#include "runtime/invoke/stack_trace.hpp"

#include <algorithm>

#include "frames/stack_walk.hpp"
#include "objects/class_history.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"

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

struct Header {
  uint32_t first_version;  // The number of the definition that the first entry ran in.
  uint16_t was_top_hidden, has_places;
};

uint32_t version_of(const Method& method) {
  if (method.is_obsolete()) return method.version->number;
  return method.holder->history != nullptr ? method.holder->history->number : 0;
}

// User addresses have 48 bits, which leaves 16 for the bytecode index.
uint64_t pack(TraceEntry entry) { return reinterpret_cast<uintptr_t>(entry.method) << 16 | entry.bci; }
TraceEntry unpack(uint64_t word, uint64_t place) {
  return {reinterpret_cast<Method*>(word >> 16), static_cast<uint16_t>(word), place};
}

// A Throwable leaves out hidden frames.
std::vector<TraceEntry> visible_entries_from(JavaThread& thread, StackWalk frame, size_t max_depth) {
  std::vector<TraceEntry> entries;
  for (; frame && (max_depth == 0 || entries.size() < max_depth); frame.next()) {
    if (!frame.method()->is_hidden()) entries.push_back(TraceEntry::of(frame.method(), frame.bci()));
    thread.poll();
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

void keep_classes(JavaThread& keeper, const std::vector<TraceEntry>& entries) {
  for (const Class* klass : classes_to_keep(entries)) keeper.handles.locals.add(klass->mirror_object);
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

TraceEntry TraceEntry::of_redefined(const Method& running, uint32_t bci) {
  const uint64_t source_file =
      running.is_obsolete() ? running.version->source_file : running.holder->history->source_file;
  return {&running.newest(), bci, (source_file + 1) << 32 | static_cast<uint32_t>(running.line_number(bci))};
}

std::string_view TraceEntry::source_file() const {
  const ClassHistory* history = method->holder->history.get();
  if (history == nullptr) return method->holder->file->source_file;
  return history->source_files[place != 0 ? (place >> 32) - 1 : history->first().source_file];
}

int32_t TraceEntry::line_number() const {
  if (place != 0) return static_cast<int32_t>(place);
  const ClassHistory* history = method->holder->history.get();
  return (history != nullptr ? history->first().methods[method->index()] : *method).line_number(bci);
}

std::vector<TraceEntry> capture_stack(JavaThread& keeper, const JavaThread& target, size_t max_depth) {
  std::vector<TraceEntry> entries;
  for (StackWalk frame(target.stack); frame && entries.size() < max_depth; frame.next())
    entries.push_back(TraceEntry::of(frame.method(), frame.bci()));
  keep_classes(keeper, entries);
  return entries;
}

void fill_in_stack_trace(JavaThread& thread, Handle throwable) {
  const StackWalk top = throwing_frame(StackWalk::of_current_thread(thread), throwable->klass());
  Header header{top ? version_of(*top.method()) : 0, top && top.method()->is_hidden(), false};
  const std::vector<TraceEntry> entries = visible_entries_from(thread, top, options.max_stack_trace_depth);
  const std::vector<const Class*> kept = classes_to_keep(entries);
  const auto depth = static_cast<int32_t>(entries.size());
  header.has_places = std::ranges::any_of(entries, &TraceEntry::place);
  backtrace_field.set(throwable, nullptr);
  depth_field.set(throwable, 0);
  try {
    const Root words(thread, new_array(thread, primitive_array_class(Type::long_integer),
                                       1 + (header.has_places ? 2 : 1) * depth));
    words->elements<uint64_t>()[0] = std::bit_cast<uint64_t>(header);
    uint64_t* places = std::ranges::transform(entries, words->elements<uint64_t>() + 1, pack).out;
    if (header.has_places) std::ranges::transform(entries, places, &TraceEntry::place);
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
  return entries_of_backtrace(backtrace_field.get(throwable));
}

std::vector<TraceEntry> entries_of_backtrace(Ref backtrace) {
  if (backtrace == nullptr) return {};
  const Ref words = load_element(backtrace, 0);
  const bool has_places = words->elements<Header>()->has_places;
  const uint64_t* packed = words->elements<uint64_t>() + 1;
  std::vector<TraceEntry> entries((words->length - 1) / (has_places ? 2 : 1));
  for (size_t index = 0; index < entries.size(); ++index)
    entries[index] = unpack(packed[index], has_places ? packed[entries.size() + index] : 0);
  return entries;
}

void copy_stack_trace(Ref from, Ref to) {
  backtrace_field.set(to, backtrace_field.get(from));
  depth_field.set(to, depth_field.get(from));
}

const Method* code_that_threw(Ref throwable) {
  const Ref backtrace = backtrace_field.get(throwable);
  if (backtrace == nullptr) return nullptr;
  const Ref words = load_element(backtrace, 0);
  const Header header = *words->elements<Header>();
  if (words->length == 1 || header.was_top_hidden) return nullptr;
  const Method* method = unpack(words->elements<uint64_t>()[1], 0).method;
  if (version_of(*method) == header.first_version) return method;
  for (const auto& version : method->holder->history->replaced) {
    if (version->number == header.first_version) return &version->methods[method->index()];
  }
  return nullptr;
}

void fill_in_stack_trace_element(JavaThread& thread, Handle element, TraceEntry entry) {
  const Class* klass = entry.method->holder;
  const Root mirror(thread, klass->mirror());
  if (class_name.get(mirror) == nullptr) class_name.set(mirror, intern(thread, klass->external_name()));
  element_mirror.set(element, mirror);
  element_holder.set(element, class_name.get(mirror));
  element_method.set(element, intern(thread, entry.method->name));
  element_file.set(element, intern_or_null(thread, entry.source_file()));
  element_module.set(element, intern_or_null(thread, klass->module->name));
  element_version.set(element, intern_or_null(thread, klass->module->version));
  if (!klass->loader->is_boot()) element_loader.set(element, loader_name.get(klass->loader->object));
  element_line.set(element, entry.line_number());
}

Ref new_stack_trace_elements(JavaThread& thread, const std::vector<TraceEntry>& entries) {
  Class* klass = element_class.get(thread);
  const Root elements(thread,
                      new_array(thread, array_class_of(thread, klass), static_cast<int32_t>(entries.size())));
  for (int32_t index = 0; const TraceEntry& entry : entries) {
    // Recursion repeats one entry, and copying an element is much cheaper than naming it again.
    const bool repeats = index > 0 && entry == entries[index - 1];
    Root element(thread, repeats ? load_element(elements, index - 1) : new_instance(thread, klass));
    if (repeats) {
      element.set(copy_object(thread, element));
    } else {
      fill_in_stack_trace_element(thread, element, entry);
    }
    set_element(elements, index++, element);
    thread.poll();
  }
  return elements;
}

}  // namespace fermata::vm
