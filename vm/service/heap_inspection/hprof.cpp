// An object's id is its address, and a class's is that of its mirror. Numbers are big-endian.
#include "service/heap_inspection/hprof.hpp"

#include <endian.h>
#include <fmt/core.h>

#include <cstring>
#include <unordered_map>

#include "objects/core_classes.hpp"
#include "objects/pool.hpp"
#include "runtime/classes/mirrors.hpp"
#include "service/heap_inspection/hprof_limits.hpp"
#include "service/heap_inspection/reachable_objects.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::service {
namespace {

enum class Record : uint8_t { text = 1, load_class = 2, frame = 4, trace = 5, segment = 0x1c, end = 0x2c };
enum class Part : uint8_t {
  global_root = 1,
  local_root = 2,
  frame_root = 3,
  class_root = 5,
  thread_root = 8,
  class_dump = 0x20,
  instance = 0x21,
  reference_array = 0x22,
  primitive_array = 0x23,
};

using Id = uint64_t;
using Buffer = std::pmr::string;
using Fields = std::pmr::vector<const Field*>;

constexpr uint32_t empty_trace = 1;
constexpr size_t segment_size = mib;

// HPROF numbers its types as the descriptors' letters stand here: 2 for an object, and 4 to 11 for the rest.
uint8_t code_of(Type type) {
  constexpr std::string_view by_code = "  L ZCFDBSIJ";
  return static_cast<uint8_t>(by_code.find(static_cast<char>(type)));
}

template <typename T>
void put_at(char*& place, T value) {
  if constexpr (std::is_pointer_v<T>) {
    put_at(place, reinterpret_cast<Id>(value));
  } else {
    const uint64_t bytes = htobe64(static_cast<uint64_t>(value) << 8 * (sizeof bytes - sizeof value));
    std::memcpy(std::exchange(place, place + sizeof value), &bytes, sizeof value);
  }
}

template <typename... Values>
void put(Buffer& out, Values... values) {
  char bytes[sizeof...(values) * sizeof(Id)];
  char* end = bytes;
  (put_at(end, values), ...);
  out.append(bytes, end - bytes);
}

// Returns the new bytes, for put_value.
char* extend(Buffer& out, size_t size) {
  out.resize(out.size() + size);
  return out.data() + out.size() - size;
}

// A reference is dumped as an id, however narrow its slot is.
uint32_t dumped_size(Type type) { return type == Type::reference ? sizeof(Id) : size_of(type); }

void put_value(char*& place, Object* holder, size_t offset, Type type) {
  if (type == Type::reference) return put_at(place, load_reference(holder->slot_at(offset)));
  switch (size_of(type)) {
    case 1: return put_at(place, *holder->address<uint8_t>(offset));
    case 2: return put_at(place, *holder->address<uint16_t>(offset));
    case 4: return put_at(place, *holder->address<uint32_t>(offset));
    default: return put_at(place, *holder->address<uint64_t>(offset));
  }
}

void put_elements(Buffer& out, Object* array, size_t first, size_t count) {
  const Class& klass = *array->klass();
  const Type type = klass.component->type;
  if (dumped_size(type) == 1) {
    out.append(array->elements<char>() + first, count);
    return;
  }
  char* place = extend(out, count * dumped_size(type));
  for (size_t index = first; index < first + count; ++index)
    put_value(place, array, Object::elements_offset + (index << klass.element_shift), type);
}

// Without the fields that the VM adds.
Fields declared_fields(const Class& klass, bool statics) {
  Fields fields;
  for (const Field& field : klass.fields) {
    if (field.info != nullptr && field.is_static() == statics) fields.push_back(&field);
  }
  return fields;
}

// The class that an object stands for in a class dump. The mirrors of primitive types are plain instances.
Class* dumped_class(Object* object) {
  Class* klass = object->klass() == core.klass ? class_of_mirror(object) : nullptr;
  return klass != nullptr && !klass->is_primitive() ? klass : nullptr;
}

class Writer {
 public:
  Writer(DumpFile& file, const HeapSnapshot& snapshot, Buffer& warnings)
      : file_(file), snapshot_(snapshot), warnings_(warnings) {}

  void run() {
    Buffer header("JAVA PROFILE 1.0.2", sizeof "JAVA PROFILE 1.0.2");
    put(header, uint32_t{sizeof(Id)}, milliseconds_since_epoch());
    file_.write(header);
    // Readers want the records of one kind together, so the names come first, and then all that uses them.
    const ReachableObjects objects(snapshot_, [&](Object* object) { note_class(object); });
    write_trace(empty_trace, 0, {});
    for (const HeapSnapshot::Thread& thread : snapshot_.threads) note_thread(thread);
    for (const Class* klass : classes_) note_names(*klass);
    for (const Buffer* records : {&class_records_, &frame_records_, &trace_records_}) file_.write(*records);

    for (const Class* klass : classes_) write_class(*klass);
    objects.consume([&](Object* object) { write_object(object); });
    write_roots();
    end_segment();
    file_.write(record(Record::end, {}));
  }

 private:
  struct Layout {
    uint32_t serial = 0, size = 0;
    Fields fields;  // The subclass's first.
  };

  static Buffer record_header(Record tag, size_t size) {
    Buffer header;
    put(header, tag, uint32_t{0}, static_cast<uint32_t>(size));
    return header;
  }
  static Buffer record(Record tag, const Buffer& body) { return record_header(tag, body.size()) + body; }

  Id name_id(std::string_view name) {
    const auto [entry, is_new] = names_.try_emplace(name, names_.size() + 1);
    if (is_new) {
      Buffer body;
      put(body, entry->second);
      file_.write(record(Record::text, body += name));
    }
    return entry->second;
  }

  void note_class(Object* object) {
    const Class* klass = dumped_class(object);
    if (klass == nullptr) return;
    classes_.push_back(klass);
    Layout& layout = layouts_[klass];
    layout.serial = classes_.size();
    for (const Class* level = klass; level != nullptr; level = level->super) {
      for (const Field* field : declared_fields(*level, false))
        layout.size += dumped_size(layout.fields.emplace_back(field)->type);
    }
    Buffer body;
    put(body, layout.serial, object, empty_trace, name_id(klass->name));
    class_records_ += record(Record::load_class, body);
  }

  void note_names(const Class& klass) {
    name_id(cells_name);
    for (const Field& field : klass.fields) name_id(field.name);
  }

  void write_trace(uint32_t serial, uint32_t thread_serial, std::span<const Id> frames) {
    Buffer body;
    put(body, serial, thread_serial, static_cast<uint32_t>(frames.size()));
    for (const Id frame : frames) put(body, frame);
    trace_records_ += record(Record::trace, body);
  }

  Id note_frame(const Method& method, uint32_t bci) {
    constexpr int32_t native_line = -3;
    Buffer body;
    put(body, ++frame_count_, name_id(method.name), name_id(method.descriptor),
        name_id(Pool(method).file->source_file), layouts_[method.holder].serial,
        method.is_native() ? native_line : method.line_number(bci));
    frame_records_ += record(Record::frame, body);
    return frame_count_;
  }

  void note_thread(const HeapSnapshot::Thread& thread) {
    if (thread.object == nullptr) return;
    std::pmr::vector<Id> frames;
    for (const HeapSnapshot::Call& call : thread.calls) frames.push_back(note_frame(*call.method, call.bci));
    threads_.push_back(&thread);
    write_trace(empty_trace + threads_.size(), threads_.size(), frames);
  }

  void end_segment() {
    if (segment_.empty()) return;
    file_.write(record_header(Record::segment, segment_.size()));
    file_.write(segment_);
    segment_.clear();
  }

  template <typename... Values>
  void begin(Part part, Values... values) {
    if (segment_.size() >= segment_size) end_segment();
    put(segment_, part, values...);
  }

  void write_class(const Class& klass) {
    Object* mirror = klass.mirror_object;
    begin(Part::class_dump, mirror, empty_trace,
          klass.super != nullptr ? klass.super->mirror_object : nullptr, klass.loader->object,
          mirror_fields::signers.get(mirror).get(), mirror_fields::protection_domain.get(mirror).get(), Id{0},
          Id{0}, layouts_[&klass].size, uint16_t{0});
    // The constants of a whole group are shown as static fields of its first class.
    const Fields statics = declared_fields(klass, true);
    std::span<Object* const> cells;
    if (klass.group->classes.front().get() == &klass) cells = klass.group->cell_arrays;
    cells = cells.first(std::min(cells.size(), UINT16_MAX - statics.size()));
    put(segment_, static_cast<uint16_t>(statics.size() + cells.size()));
    for (const Field* field : statics) {
      put(segment_, name_id(field->name), code_of(field->type));
      char* place = extend(segment_, dumped_size(field->type));
      put_value(place, mirror, field->offset, field->type);
    }
    for (Object* array : cells) put(segment_, name_id(cells_name), code_of(Type::reference), array);
    const Fields fields = declared_fields(klass, false);
    put(segment_, static_cast<uint16_t>(fields.size()));
    for (const Field* field : fields) put(segment_, name_id(field->name), code_of(field->type));
  }

  void write_object(Object* object) {
    const Class* klass = object->klass();
    if (file_.error() != 0 || dumped_class(object) != nullptr) return;
    if (klass->is_array()) return write_array(object, *klass);
    const Layout& layout = layouts_[klass];
    begin(Part::instance, object, empty_trace, klass->mirror_object, layout.size);
    char* place = extend(segment_, layout.size);
    for (const Field* field : layout.fields) put_value(place, object, field->offset, field->type);
  }

  void write_array(Object* array, const Class& klass) {
    const Type type = klass.component->type;
    const size_t width = dumped_size(type);
    const bool has_references = klass.shape == Shape::reference_array;
    const uint32_t length = dumped_length(array->length, width, has_references);
    if (std::cmp_less(length, array->length)) {
      fmt::format_to(std::back_inserter(warnings_),
                     "cannot dump array of type {}[] with length {}; truncating to length {}\n",
                     has_references ? "object" : std::string_view(klass.component->name), array->length,
                     length);
    }
    // A large array has a segment of its own, which is written as it is made.
    const bool is_large = length * width > segment_size;
    if (is_large) {
      end_segment();
      file_.write(record_header(Record::segment, array_header_size(has_references) + length * width));
    }
    if (has_references) {
      begin(Part::reference_array, array, empty_trace, length, klass.mirror_object);
    } else {
      begin(Part::primitive_array, array, empty_trace, length, code_of(klass.component->type));
    }
    if (!is_large) return put_elements(segment_, array, 0, length);
    for (size_t first = 0; first < length && file_.error() == 0; first += segment_size / width) {
      put_elements(segment_, array, first, std::min(length - first, segment_size / width));
      file_.write(segment_);
      segment_.clear();
    }
  }

  void write_thread_roots(const HeapSnapshot::Thread& thread, uint32_t serial) {
    begin(Part::thread_root, thread.object, serial, empty_trace + serial);
    for (const auto& [object, depth] : thread.roots)
      begin(depth != HeapSnapshot::no_frame ? Part::frame_root : Part::local_root, object, serial, depth);
  }

  void write_roots() {
    for (uint32_t serial = 0; const HeapSnapshot::Thread* thread : threads_)
      write_thread_roots(*thread, ++serial);
    for (Object* const* slot : snapshot_.global_roots) begin(Part::global_root, *slot, slot);
    for (const Class* klass : classes_) {
      if (klass->group->is_root) begin(Part::class_root, klass->mirror_object);
    }
  }

  static constexpr std::string_view cells_name = "<resolved_references>";

  DumpFile& file_;
  const HeapSnapshot& snapshot_;
  Buffer& warnings_;
  std::pmr::unordered_map<std::string_view, Id> names_;
  std::pmr::vector<const Class*> classes_;
  std::pmr::unordered_map<const Class*, Layout> layouts_;
  std::pmr::vector<const HeapSnapshot::Thread*> threads_;
  Id frame_count_ = 0;
  Buffer class_records_, frame_records_, trace_records_, segment_;
};

}  // namespace

void write_hprof(DumpFile& file, const HeapSnapshot& snapshot, std::pmr::string& warnings) {
  Writer(file, snapshot, warnings).run();
}

}  // namespace fermata::vm::service
