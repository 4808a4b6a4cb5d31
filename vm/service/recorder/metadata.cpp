// A descriptor is a list of strings, and then a tree of elements that refer to those by index:
//
//   root > metadata > class (name, id) > field (name, class, constantPool, dimension) > annotation (class,
//   value)
#include "service/recorder/metadata.hpp"

#include "platform/module_image.hpp"
#include "service/recorder/dialect.hpp"

namespace fermata::vm::recorder {
namespace {

// NOLINTBEGIN(misc-no-recursion): the JDK's trees are five elements deep.
struct Element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<Element> children;

  // Empty if there is none.
  std::string operator[](std::string_view key) const {
    const auto found = std::ranges::find_if(attributes, [&](const auto& each) { return each.first == key; });
    return found != attributes.end() ? found->second : std::string();
  }
  // A class or a field, by its attribute "name".
  const Element& child(std::string_view wanted) const {
    const auto found = std::ranges::find_if(
        children, [&](const Element& each) { return each.name != "setting" && each["name"] == wanted; });
    if (found == children.end()) fatal("the JDK's recorder does not describe " + std::string(wanted));
    return *found;
  }
};

std::vector<std::string> read_strings(Input& input) {
  std::vector<std::string> strings(input.count());
  for (std::string& each : strings) {
    if (input.byte() == static_cast<uint8_t>(StringEncoding::null)) continue;
    std::u16string text(input.count(), u'\0');
    for (char16_t& next : text) next = input.number();
    each = encode_modified_utf8(text);
  }
  return strings;
}

Element read_element(Input& input, const std::vector<std::string>& strings) {
  Element element{strings.at(input.number())};
  element.attributes.resize(input.count());
  for (auto& [key, value] : element.attributes) {
    key = strings.at(input.number());
    value = strings.at(input.number());
  }
  for (size_t count = input.count(); count > 0; --count)
    element.children.push_back(read_element(input, strings));
  return element;
}

class DescriptorWriter {
 public:
  std::string write(const Element& root) {
    put_element(root);
    std::string descriptor;
    put_number(descriptor, indices_.size());
    return descriptor + strings_ + tree_;
  }

 private:
  void put_index(std::string_view text) {
    const auto [entry, is_new] = indices_.try_emplace(text, indices_.size());
    if (is_new) put_string(strings_, text);
    put_number(tree_, entry->second);
  }

  void put_element(const Element& element) {
    put_index(element.name);
    put_number(tree_, element.attributes.size());
    for (const auto& [key, value] : element.attributes) {
      put_index(key);
      put_index(value);
    }
    put_number(tree_, element.children.size());
    for (const Element& child : element.children) put_element(child);
  }

  std::unordered_map<std::string_view, size_t> indices_;
  std::string strings_, tree_;
};

// They borrow their fields from the JDK's events, with the annotations that tell tools the units.
void add_own_events(Element& classes) {
  const auto annotation = [&](const char* type, const char* key, const char* value) {
    return Element{"annotation", {{"class", classes.child(type)["id"]}, {key, value}}};
  };
  const auto event = [&](const char* name, uint64_t id, const char* label, const char* description) {
    Element added{"class", {{"name", name}, {"superType", "jdk.jfr.Event"}, {"id", std::to_string(id)}}};
    added.children = {annotation("jdk.jfr.Label", "value", label),
                      annotation("jdk.jfr.Description", "value", description),
                      annotation("jdk.jfr.Category", "value-0", "Java Virtual Machine")};
    for (const char* field : {"startTime", "duration", "eventThread", "stackTrace"})
      added.children.push_back(classes.child("jdk.JavaMonitorEnter").child(field));
    return added;
  };
  Element late = event("fermata.LateThread", late_thread_id, "Late Thread",
                       "The last thread to reach a safepoint that was slow to begin, and where it arrived");
  for (const char* field : {"operation", "safepointId"})
    late.children.push_back(classes.child("jdk.ExecuteVMOperation").child(field));
  late.children.push_back({"field",
                           {{"name", "descheduled"}, {"class", classes.child("boolean")["id"]}},
                           {annotation("jdk.jfr.Label", "value", "Off the Processor")}});
  Element assist =
      event("fermata.AllocationAssist", allocation_assist_id, "Allocation Assist",
            "A thread has helped to mark before it could allocate, since the collector was behind");
  assist.children.push_back(classes.child("jdk.ZAllocationStall").child("size"));
  classes.children.push_back(std::move(late));
  classes.children.push_back(std::move(assist));
}

RecordType::Form form_of(std::string_view name) {
  using enum RecordType::Form;
  constexpr std::pair<std::string_view, RecordType::Form> forms[] = {
      {"boolean", byte},       {"byte", byte},           {"char", integer},
      {"short", integer},      {"int", integer},         {"long", long_integer},
      {"float", single_float}, {"double", double_float}, {"java.lang.String", string}};
  const auto* found = std::ranges::find_if(forms, [&](const auto& each) { return each.first == name; });
  return found != std::end(forms) ? found->second : compound;
}

void scan_string(Input& input, uint64_t string_type, ConstantVisitor visit) {
  switch (static_cast<StringEncoding>(input.byte())) {
    case StringEncoding::null:
    case StringEncoding::empty: return;
    case StringEncoding::constant: return visit({string_type, input.number()});
    case StringEncoding::utf8:
    case StringEncoding::latin1: input.take(input.count()); return;
    case StringEncoding::chars:
      for (size_t count = input.count(); count > 0; --count) input.number();
      return;
    default: input.fail();
  }
}

}  // namespace

Metadata::Metadata(std::string_view descriptor) {
  Input input(descriptor);
  const std::vector<std::string> strings = read_strings(input);
  Element root = read_element(input, strings);
  Element& classes = root.children.at(0);
  add_own_events(classes);
  descriptor_ = DescriptorWriter().write(root);
  for (const Element& described : classes.children) {
    const uint64_t id = std::stoull(described["id"]);
    RecordType& type = types_[id];
    type.id = id;
    type.name = described["name"];
    type.form = form_of(type.name);
    if (id < first_class_type_id) vm_types_[type.name] = vm_types_by_id_[id] = &type;
    for (const Element& field : described.children) {
      if (field.name != "field") continue;
      type.fields.push_back({field["name"], &types_[std::stoull(field["class"])],
                             !field["constantPool"].empty(), !field["dimension"].empty()});
    }
  }
}

const RecordType* Metadata::find(uint64_t id) const {
  if (id < first_class_type_id) return vm_types_by_id_[id];
  const auto found = types_.find(id);
  return found != types_.end() ? &found->second : nullptr;
}

const RecordType* Metadata::find(std::string_view name) const {
  const auto found = vm_types_.find(name);
  return found != vm_types_.end() ? found->second : nullptr;
}

void scan_value(Input& input, const RecordType& type, ConstantVisitor visit) {
  switch (type.form) {
    case RecordType::byte: input.byte(); return;
    case RecordType::integer:
    case RecordType::long_integer: input.number(); return;
    case RecordType::single_float: input.take(sizeof(float)); return;
    case RecordType::double_float: input.take(sizeof(double)); return;
    case RecordType::string: return scan_string(input, type.id, visit);
    case RecordType::compound: break;
  }
  for (const RecordField& field : type.fields) {
    for (size_t count = field.is_array ? input.count() : 1; count > 0; --count) {
      if (!field.is_constant) {
        scan_value(input, *field.type, visit);
      } else if (const uint64_t id = input.number(); id != 0) {
        visit({field.type->id, id});
      }
    }
  }
}
// NOLINTEND(misc-no-recursion)

// The file is written by a DataOutputStream. Most of it is texts and flags that are of no use here.
std::map<std::string, uint64_t, std::less<>> read_vm_type_ids() {
  const auto file = read_image_resource("jdk.jfr", "jdk/jfr/internal/types/metadata.bin");
  if (!file) return {};
  Input input({reinterpret_cast<const char*>(file->data()), file->size()});
  const auto text = [&] { return input.take(input.big_endian(sizeof(uint16_t))); };
  const auto skip = [&](size_t texts, size_t flags) {
    while (texts-- > 0) text();
    input.take(flags);
  };
  std::map<std::string, uint64_t, std::less<>> ids;
  for (size_t types = input.big_endian(sizeof(int32_t)); types > 0 && !input.has_failed(); --types) {
    for (size_t fields = input.big_endian(sizeof(int32_t)); fields > 0 && !input.has_failed(); --fields) {
      skip(4, 3);  // Name, type, label and description; constant, array and unsigned.
      skip(3, 1);  // Annotations, transition and relation; experimental.
    }
    const std::string name(text());
    skip(3, 3);  // Label, description and category; thread, stack trace and start time.
    skip(1, 2);  // Period; cutoff and throttle.
    skip(dialect().types_have_level ? 1 : 0, dialect().types_have_internal_flag ? 2 : 1);  // Experimental.
    ids[name] = input.big_endian(sizeof(int64_t));
    skip(0, 2);  // Event and relation.
  }
  return ids;
}

}  // namespace fermata::vm::recorder
