// The sizes of memory and the processor count, as they follow from the options and from the machine.
#include <algorithm>

#include "options/option_parser.hpp"
#include "platform/address_space.hpp"
#include "platform/machine.hpp"
#include "platform/processors.hpp"
#include "support/startup_errors.hpp"

namespace fermata::vm {
namespace {

constexpr size_t heap_alignment = 2 * mib, young_alignment = 64 * kib;

size_t share(size_t memory, const ShareOfMemory& asked) {
  return static_cast<size_t>(static_cast<double>(memory) * asked.percentage / 100);
}

// A percentage wins over the older form, whichever comes first. False if neither was given.
bool settle_share(const OptionDraft& draft, const std::string& prefix, ShareOfMemory& asked) {
  if (draft.was_given(prefix + "RAMPercentage")) return true;
  asked.percentage = 100.0 / static_cast<double>(asked.fraction);
  return draft.was_given(prefix + "RAMFraction");
}

// HotSpot's rule: a quarter of the memory, but on a small machine up to half.
size_t default_max_heap(const HeapRequest& heap, size_t memory) {
  constexpr size_t small_heap = 96 * mib * 13 / 10;
  const size_t small = share(memory, heap.small_max);
  // The other half of a limit on the process is for stacks, classes, code and malloc.
  const size_t max = std::min(small < small_heap ? small : std::max(share(memory, heap.max), small_heap),
                              std::min(address_space_limit(), data_limit()) / 2);
  return heap.most_by_default != 0 ? std::min(max, heap.most_by_default) : max;
}

void size_heap(OptionDraft& draft, size_t machine_memory) {
  constexpr size_t least_heap = 2 * mib, usual_least = 8 * mib, usual_initial = 128 * mib;
  HeapRequest& heap = draft.heap;
  size_t &max = draft.options.max_heap_size, &initial = draft.options.initial_heap_size,
         &least = draft.options.least_heap_size;
  const bool has_max_share = settle_share(draft, "Max", heap.max);
  const bool has_small_share = settle_share(draft, "Min", heap.small_max);
  const bool has_initial_share = settle_share(draft, "Initial", heap.initial);
  if (!draft.was_given("MaxRAM") && (has_max_share || has_small_share || has_initial_share))
    heap.max_memory = machine_memory;
  const size_t memory =
      draft.was_given("MaxRAM") ? heap.max_memory : std::min(heap.max_memory, machine_memory);

  if (max == 0) max = std::max({default_max_heap(heap, memory), initial, least, least_heap});
  if (max < least_heap) throw ImpossibleHeap{{"Too small maximum heap: specify at least 2m"}};
  if (initial > max)
    throw ImpossibleHeap{{"Initial heap size set to a larger value than the maximum heap size"}};
  if (least > max) throw ImpossibleHeap{{"Incompatible minimum and maximum heap sizes specified"}};
  if (initial != 0 && least > initial)
    throw ImpossibleHeap{{"Incompatible minimum and initial heap sizes specified"}};
  if (initial == 0) {
    const size_t wanted = has_initial_share ? share(memory, heap.initial) : usual_initial;
    initial = std::min(std::max({wanted, least, usual_least}), max);
  }
  if (least == 0) least = std::min(usual_least, initial);
  for (size_t* size : {&max, &initial, &least}) *size = align_up(*size, heap_alignment);
  if (!draft.was_given("SoftMaxHeapSize")) draft.writeable.soft_max_heap_size = max;
}

void size_young_generation(OptionDraft& draft) {
  constexpr size_t least_old = 512 * kib, usual_most = 512 * mib;
  Options& chosen = draft.options;
  size_t &most = chosen.young_size, &initial = chosen.initial_young_size;
  const bool has_ratio = draft.was_given("NewRatio");
  const auto part_of = [&](size_t heap) {
    return heap / (draft.heap.old_per_young + 1) / young_alignment * young_alignment;
  };
  if (most == 0) most = std::min(part_of(chosen.max_heap_size), has_ratio ? SIZE_MAX : usual_most);
  most = std::clamp(std::max(most, initial), Options::least_young_size, chosen.max_heap_size - least_old);
  if (initial == 0 && has_ratio) initial = part_of(chosen.initial_heap_size);
  initial = std::clamp(initial, Options::least_young_size, most);
}

// As HotSpot does, so that what fits there fits here.
void size_metaspace(Options& chosen) {
  constexpr size_t class_space_alignment = 16 * mib;
  const size_t most_for_classes = std::max(chosen.max_metaspace_size / 5 * 4, size_t{1});
  chosen.max_class_space_size =
      align_up(std::min(chosen.max_class_space_size, most_for_classes), class_space_alignment);
  chosen.metaspace_size = std::min(chosen.metaspace_size, chosen.max_metaspace_size);
}

// The low addresses must hold the heap three times: once for small objects, and twice for large ones, which
// never move and so leave gaps.
void choose_reference_size(Options& chosen) {
  constexpr size_t largest_compressed_heap = 9 * gib;
  static_assert(3 * largest_compressed_heap < low_addresses_end - low_addresses_start);
  chosen.compress_references = chosen.compress_references &&
                               chosen.max_heap_size <= largest_compressed_heap && are_low_addresses_free();
}

}  // namespace

void fit_to_machine(OptionDraft& draft) {
  ControlGroups groups = draft.options.use_container_support ? ControlGroups("/proc/self") : ControlGroups();
  size_heap(draft, std::min(physical_memory(), groups.memory_limit()));
  choose_reference_size(draft.options);
  size_young_generation(draft);
  size_metaspace(draft.options);
  watch_processors(draft.processor_count, std::move(groups));
  draft.options.processor_count = available_processors();
}

}  // namespace fermata::vm
