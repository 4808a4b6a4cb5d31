#include "classfile/annotation_constants.hpp"

#include "classfile/byte_reader.hpp"

namespace fermata::vm {
namespace {

class Finder {
 public:
  explicit Finder(const ClassFile& file) : file_(file) {}

  std::vector<size_t> run() {
    search(file_);
    for (const FieldInfo& field : file_.fields) search(field);
    for (const MethodInfo& method : file_.methods) {
      search(method);
      search(method.parameter_annotations, [&] {
        for (uint8_t count = reader_.u1(); count > 0; --count) read_annotations();
      });
      search(method.annotation_default, [&] { read_values({1, false}); });
    }
    if (file_.record_components) {
      for (const RecordComponent& component : *file_.record_components) search(component);
    }
    return std::move(offsets_);
  }

 private:
  // The element values that are left of an annotation, where they have names, or of an array.
  struct Values {
    uint16_t count;
    bool are_named;
  };

  void search(const Annotated& annotated) {
    search(annotated.annotations, [&] { read_annotations(); });
    search(annotated.type_annotations, [&] {
      for (uint16_t count = reader_.u2(); count > 0; --count) {
        skip_target();
        read_values(read_annotation_head());
      }
    });
  }

  template <typename Read>
  void search(Bytes attribute, Read read) {
    if (attribute.empty()) return;
    reader_ = {attribute, "annotations"};
    try {
      read();
    } catch (const ClassFileError&) {  // NOLINT(bugprone-empty-catch): the flaw is for reflection to report.
    }
  }

  void read_index() { offsets_.push_back(reader_.take(2).data() - file_.bytes.data()); }

  Values read_annotation_head() {
    read_index();
    return {reader_.u2(), true};
  }

  void read_annotations() {
    for (uint16_t count = reader_.u2(); count > 0; --count) read_values(read_annotation_head());
  }

  // They may nest as deeply as the file is long, so this does not recurse.
  void read_values(Values outermost) {
    for (std::vector<Values> open{outermost}; !open.empty();) {
      if (open.back().count-- == 0) {
        open.pop_back();
        continue;
      }
      if (open.back().are_named) read_index();
      switch (reader_.u1()) {
        case '@': open.push_back(read_annotation_head()); break;
        case '[': open.push_back({reader_.u2(), false}); break;
        case 'e': read_index(); [[fallthrough]];
        default: read_index();
      }
    }
  }

  // A type annotation's target_type, target_info and type_path (JVMS tables 4.7.20-A to C).
  void skip_target() {
    constexpr size_t local_variable_size = 6, path_step_size = 2;
    const uint8_t kind = reader_.u1();
    if (kind == 0x40 || kind == 0x41) {
      reader_.take(local_variable_size * reader_.u2());
    } else if (kind <= 0x01 || kind == 0x16) {
      reader_.u1();
    } else if (kind < 0x13 || kind > 0x15) {
      reader_.take(kind >= 0x47 ? 3 : 2);
    }
    reader_.take(path_step_size * reader_.u1());
  }

  const ClassFile& file_;
  ByteReader reader_{{}, {}};
  std::vector<size_t> offsets_;
};

}  // namespace

std::vector<size_t> find_annotation_constants(const ClassFile& file) { return Finder(file).run(); }

}  // namespace fermata::vm
