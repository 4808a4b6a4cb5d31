#include "service/recorder/records.hpp"

#include <atomic>

#include "service/recorder/constants.hpp"

namespace fermata::vm::recorder {
namespace {

// Its one store pairs with all loads.
constinit std::atomic<const Metadata*> vm_metadata{nullptr};

const FieldValue* find_value(std::string_view name, FieldValues values, FieldValues more_values) {
  for (const FieldValues list : {values, more_values}) {
    if (const auto* found = std::ranges::find(list, name, &FieldValue::name); found != list.end())
      return found;
  }
  return nullptr;
}

template <typename T>
const T* held_by(const FieldValue* given) {
  return given != nullptr ? std::get_if<T>(&given->value) : nullptr;
}

template <typename T>
T number_in(const FieldValue* given) {
  const T* number = held_by<T>(given);
  return number != nullptr ? *number : 0;
}

void put_primitive(std::string& out, RecordType::Form form, const FieldValue* given) {
  switch (form) {
    case RecordType::byte: return put_byte(out, number_in<int64_t>(given));
    case RecordType::integer: return put_number(out, static_cast<uint32_t>(number_in<int64_t>(given)));
    case RecordType::long_integer: return put_number(out, number_in<int64_t>(given));
    case RecordType::single_float:
      return put_big_endian(out, std::bit_cast<uint32_t>(static_cast<float>(number_in<double>(given))),
                            sizeof(float));
    case RecordType::double_float:
      return put_big_endian(out, std::bit_cast<uint64_t>(number_in<double>(given)), sizeof(double));
    default:
      const auto* text = held_by<std::string_view>(given);
      const bool is_null = text == nullptr || text->data() == nullptr;
      return is_null ? put_byte(out, static_cast<uint8_t>(StringEncoding::null)) : put_string(out, *text);
  }
}

}  // namespace

void set_vm_metadata(const Metadata& metadata) { vm_metadata = &metadata; }

bool has_vm_metadata() { return vm_metadata != nullptr; }

const RecordType& vm_type(std::string_view name) {
  const RecordType* type = vm_metadata.load()->find(name);
  if (type == nullptr) fatal("the JDK's recorder does not describe " + std::string(name));
  return *type;
}

const RecordType* find_vm_type(uint64_t id) { return vm_metadata.load()->find(id); }

// NOLINTBEGIN(misc-no-recursion): as deep as the VM's types are nested.
void put_record(std::string& out, const RecordType& type, FieldValues values, FieldValues more_values) {
  for (const RecordField& field : type.fields) {
    const FieldValue* given = find_value(field.name, values, more_values);
    if (const auto* encoded = held_by<Encoded>(given)) {
      out += encoded->bytes;
    } else if (const auto* text = held_by<std::string_view>(given); text != nullptr && field.is_constant) {
      put_number(out,
                 text->empty() ? 0 : define_constant(*field.type, {{field.type->fields[0].name, *text}}));
    } else if (field.is_constant || field.is_array) {
      put_number(out, number_in<int64_t>(given));
    } else if (field.type->form == RecordType::compound) {
      put_record(out, *field.type, values, more_values);
    } else {
      put_primitive(out, field.type->form, given);
    }
  }
}

uint64_t define_constant(const RecordType& type, FieldValues values) {
  std::string bytes;
  put_record(bytes, type, values);
  const uint64_t id = id_from(bytes);
  if (!use_constant({type.id, id})) add_constant(type, id, std::move(bytes));
  return id;
}
// NOLINTEND(misc-no-recursion)

uint64_t define_constant(const RecordType& type, uint64_t id, FieldValues values) {
  std::string bytes;
  put_record(bytes, type, values);
  add_constant(type, id, std::move(bytes));
  return id;
}

}  // namespace fermata::vm::recorder
