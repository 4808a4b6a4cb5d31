#include "runtime/redefinition/annotation_pool.hpp"

#include "classfile/annotation_constants.hpp"
#include "classfile/bytecode.hpp"

namespace fermata::vm {
namespace {

// Annotations use only texts and numbers.
bool is_usable(const ConstantPool& pool, size_t index) {
  return index < pool.size() && pool[index].tag >= Tag::utf8 && pool[index].tag <= Tag::double_value;
}

std::pair<Tag, std::string> key_of(const ConstantPool& pool, size_t index) {
  const Constant& constant = pool[index];
  return {constant.tag,
          constant.tag == Tag::utf8 ? std::string(pool.utf8(index)) : std::to_string(constant.bits)};
}

// Empty if there is no index left.
std::optional<uint16_t> lasting_index(const ConstantPool& pool, uint16_t index, const ConstantPool& first,
                                      AddedConstants& added) {
  if (!is_usable(pool, index)) return 0;  // Reflection refuses that one too.
  auto key = key_of(pool, index);
  if (is_usable(first, index) && key_of(first, index) == key) return index;
  if (const auto known = added.indices.find(key); known != added.indices.end()) return known->second;
  const size_t next = first.size() + added.entries.size();
  if (next > UINT16_MAX) return {};
  const std::string& text = added.indices.emplace(std::move(key), next).first->first.second;
  Constant& constant = added.entries.emplace_back(pool[index]);
  if (constant.tag == Tag::utf8) constant.text = text.data();
  return next;
}

}  // namespace

bool renumber_annotations(ClassFile& next, const ConstantPool& first, AddedConstants& added) {
  for (const size_t offset : find_annotation_constants(next)) {
    const uint16_t index = read_u2(&next.bytes[offset]);
    const std::optional<uint16_t> lasting = lasting_index(next.constants, index, first, added);
    if (!lasting) return false;
    if (*lasting == index) continue;
    // A retransformation must start from bytes that agree with their own pool.
    if (next.untransformed_bytes.empty()) next.untransformed_bytes = next.bytes;
    next.bytes[offset] = static_cast<uint8_t>(*lasting >> 8);
    next.bytes[offset + 1] = static_cast<uint8_t>(*lasting);
  }
  return true;
}

}  // namespace fermata::vm
