// The types of a recording, as the JDK describes them in every chunk.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/recorder/encoding.hpp"
#include "support/basics.hpp"

namespace fermata::vm::recorder {

// The ids below this are of the types that the JDK leaves to the VM. Those of Java classes follow.
constexpr uint64_t first_class_type_id = 500;

// The events that only this VM has. The JDK has no settings for them.
constexpr uint64_t late_thread_id = first_class_type_id - 1, allocation_assist_id = first_class_type_id - 2;

struct RecordType;

struct RecordField {
  std::string name;
  const RecordType* type;
  bool is_constant, is_array;  // A constant is written as its id.
};

struct RecordType {
  enum Form : uint8_t { compound, byte, integer, long_integer, single_float, double_float, string };

  uint64_t id = 0;
  std::string name;
  Form form = compound;
  std::vector<RecordField> fields;
};

struct ConstantKey {
  struct Hash {
    size_t operator()(ConstantKey key) const { return key.id ^ key.type << 32; }
  };

  uint64_t type, id;
  auto operator<=>(const ConstantKey&) const = default;
};
using ConstantVisitor = FunctionRef<void(ConstantKey)>;

// Never changes once it is made.
class Metadata {
 public:
  // From JVM.storeMetadataDescriptor. Adds the VM's own events.
  explicit Metadata(std::string_view descriptor);
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;

  const std::string& descriptor() const { return descriptor_; }
  // Null if there is none. The second finds only the types that are left to the VM.
  const RecordType* find(uint64_t id) const;
  const RecordType* find(std::string_view name) const;

 private:
  std::string descriptor_;
  std::unordered_map<uint64_t, RecordType> types_;
  std::map<std::string_view, const RecordType*> vm_types_;
  std::array<const RecordType*, first_class_type_id> vm_types_by_id_{};
};

// Passes over one value, and reports the constants that it refers to.
void scan_value(Input& input, const RecordType& type, ConstantVisitor visit);

// The ids of the types that are left to the VM, by name. The JDK asks for some before it describes any. It
// reads the JDK's image, so call it in the blocked state.
std::map<std::string, uint64_t, std::less<>> read_vm_type_ids();

}  // namespace fermata::vm::recorder
