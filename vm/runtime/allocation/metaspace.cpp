#include "runtime/allocation/metaspace.hpp"

#include <algorithm>

#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/allocation/collector.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {
namespace {

// In bytes. None is more than HotSpot spends.
constexpr size_t per_loader = kib, per_class = 448, per_constant = 9, per_field = 12, per_method = 144,
                 per_handler = 8, per_line = 1, per_local_variable = 12;
// HotSpot keeps names and strings outside its metaspace. A file costs at least this share of its size, so
// that the limit also stops a leak of classes that are nearly all text.
constexpr size_t file_share = 8;

size_t size_of_annotations(const Annotated& annotated) {
  return annotated.annotations.size() + annotated.type_annotations.size();
}

size_t size_of(const MethodInfo& method) {
  const Code& code = method.code;
  return per_method + size_of_annotations(method) + method.parameter_annotations.size() +
         code.bytecode.size() + code.stack_map_table.size() + per_handler * code.handlers.size() +
         per_line * code.line_numbers.size() + per_local_variable * code.local_variables.size();
}

size_t size_of(const ClassFile& file) {
  size_t size = per_constant * file.constants.size() + size_of_annotations(file);
  for (const FieldInfo& field : file.fields) size += per_field + size_of_annotations(field);
  for (const MethodInfo& method : file.methods) size += size_of(method);
  return std::max(size, file.bytes.size() / file_share);
}

struct Limit {
  std::atomic<size_t>& count;
  size_t most;
  MetadataSpace space;
  const char* name;
};

bool try_to_add(const Limit& limit, size_t bytes) {
  size_t used = limit.count.load(std::memory_order_relaxed);
  do {
    if (used + bytes > limit.most) return false;
  } while (!limit.count.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));
  return true;
}

MetaspaceCharge charge(JavaThread& thread, const Limit& limit, size_t bytes) {
  // Losing the freed room to other threads is no reason to give up; only a space that stays full is.
  for (bool is_last_resort = false; !try_to_add(limit, bytes);) {
    const bool stays_full =
        collector->unload_classes(thread, limit.space, is_last_resort) + bytes > limit.most;
    if (stays_full && is_last_resort) throw_out_of_memory(thread, limit.name);
    is_last_resort = stays_full;
  }
  return {limit.count, bytes};
}

MetaspaceCharge charge(JavaThread& thread, size_t bytes) {
  return charge(thread, {metaspace_bytes, options.max_metaspace_size, MetadataSpace::metaspace, "Metaspace"},
                bytes);
}

bool is_first_of_its_loader(const Class& klass) {
  const std::lock_guard lock(metadata_lock);
  return klass.loader->group->classes.empty() && !klass.is_hidden && !klass.is_array();
}

}  // namespace

void charge_metaspace(JavaThread& thread, Class& klass) {
  const size_t record = per_class + klass.dispatch_entries.size() * sizeof(DispatchEntry);
  klass.metaspace_charge = charge(thread, record + (is_first_of_its_loader(klass) ? per_loader : 0));
  klass.class_space_charge = charge(
      thread,
      {class_space_bytes, options.max_class_space_size, MetadataSpace::class_space, "Compressed class space"},
      record);
  if (klass.file != nullptr) charge_metaspace(thread, *klass.file);
}

void charge_metaspace(JavaThread& thread, ClassFile& file) {
  size_t size = 0;
  {
    const BlockedScope blocked(thread);  // A file may have 65,535 methods.
    size = size_of(file);
  }
  file.metaspace_charge = charge(thread, size);
}

}  // namespace fermata::vm
