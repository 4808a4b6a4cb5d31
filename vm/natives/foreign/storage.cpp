#include "natives/foreign/storage.hpp"

#include <algorithm>
#include <span>

#include "references/known_field.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/linking/method_handles.hpp"

namespace fermata::vm {
namespace {

constexpr char storage_class[] = "jdk/internal/foreign/abi/VMStorage";

// X86_64Architecture.StorageType.
enum class StorageType : uint8_t { integer, vector, x87, stack, placeholder };

// One half of Registers: the arguments or the results.
struct Bank {
  std::span<const int32_t> integer_numbers;  // As the processor numbers them.
  size_t integers_offset, vectors_offset, vector_count;
};

constexpr int32_t rax = 0, rcx = 1, rdx = 2, rsi = 6, rdi = 7, r8 = 8, r9 = 9;
constexpr int32_t argument_numbers[] = {rdi, rsi, rdx, rcx, r8, r9, rax}, result_numbers[] = {rax, rdx};
constexpr Bank arguments{argument_numbers, offsetof(Registers, integers), offsetof(Registers, vectors), 8};
constexpr Bank results{result_numbers, offsetof(Registers, integer_results),
                       offsetof(Registers, vector_results), 2};

template <typename Register>
Storage in_register(size_t bank_offset, size_t index) {
  return {Storage::Area::registers, sizeof(Register),
          static_cast<uint32_t>(bank_offset + index * sizeof(Register))};
}

Storage storage_of(JavaThread& thread, Ref storage, const Bank& bank) {
  static constinit KnownField<StorageType> type_field{storage_class, "type"};
  static constinit KnownField<int32_t> index_field{storage_class, "indexOrOffset"};
  using Area = Storage::Area;
  if (storage == nullptr) return {Area::none};
  const StorageType type = type_field.get(storage);
  const int32_t index = index_field.get(storage);
  if (type == StorageType::stack) return {Area::stack, 0, static_cast<uint32_t>(index)};
  if (type == StorageType::placeholder) return {static_cast<Area>(static_cast<int>(Area::function) + index)};
  if (type == StorageType::vector && static_cast<size_t>(index) < bank.vector_count)
    return in_register<Registers::Vector>(bank.vectors_offset, index);
  const auto found = std::ranges::find(bank.integer_numbers, index);
  if (type != StorageType::integer || found == bank.integer_numbers.end())
    throw_new(thread, errors::internal, "Fermata's foreign linker knows only the System V ABI");
  return in_register<uint64_t>(bank.integers_offset, found - bank.integer_numbers.begin());
}

std::vector<Storage> storages_of(JavaThread& thread, Handle array, const Bank& bank) {
  std::vector<Storage> storages(array->length);
  for (int32_t index = 0; Storage & each : storages)
    each = storage_of(thread, load_element(array, index++), bank);
  return storages;
}

}  // namespace

std::vector<Storage> argument_storages(JavaThread& thread, Handle array) {
  return storages_of(thread, array, arguments);
}

std::vector<Storage> result_storages(JavaThread& thread, Handle array) {
  return storages_of(thread, array, results);
}

std::vector<Type> parameter_types_of(Ref method_type) {
  const Ref mirrors = method_type_fields::parameters.get(method_type);
  std::vector<Type> types(mirrors->length);
  for (int32_t index = 0; Type & type : types) type = class_of_mirror(load_element(mirrors, index++))->type;
  return types;
}

Type result_type_of(Ref method_type) {
  return class_of_mirror(method_type_fields::result.get(method_type))->type;
}

}  // namespace fermata::vm
