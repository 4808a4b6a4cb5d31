// The heap's sizes and the processor count, as they follow from the options and from the machine.
#include <algorithm>

#include "support/machine.hpp"
#include "support/option_parser.hpp"

namespace fermata::vm {
namespace {

size_t share(size_t memory, double percentage) {
  return static_cast<size_t>(static_cast<double>(memory) * percentage / 100);
}

void size_heap(OptionDraft& draft, size_t memory) {
  constexpr size_t least_heap = 2 * mib, least_young = 512 * kib, usual_young = 512 * mib,
                   usual_initial = 128 * mib;
  Options& chosen = draft.options;
  size_t &max = chosen.max_heap_size, &initial = chosen.initial_heap_size, &young = chosen.young_size;
  if (max == 0) {
    max = share(memory, draft.max_heap_percentage.value_or(25));
    // Despite its name, MinRAMPercentage sets the maximum, on a machine with little memory.
    if (const size_t small = share(memory, draft.small_heap_percentage.value_or(0));
        small != 0 && small < usual_initial)
      max = small;
    max = std::max({max / mib * mib, initial, least_heap});
  }
  if (max < least_heap) throw StartupError{"Too small maximum heap: specify at least 2m"};
  if (initial > max) throw StartupError{"Initial heap size set to a larger value than the maximum heap size"};
  if (initial == 0)
    initial = std::clamp(
        draft.initial_heap_percentage ? share(memory, *draft.initial_heap_percentage) : usual_initial,
        least_heap, max);
  chosen.is_young_size_fixed = young != 0;
  young = std::clamp(young != 0 ? young : std::min(max / 3, usual_young), least_young, max / 2);
}

}  // namespace

void fit_to_machine(OptionDraft& draft) {
  const ContainerLimits limits = draft.options.use_container_support ? container_limits() : ContainerLimits();
  size_heap(draft, draft.max_memory != 0 ? draft.max_memory : std::min(physical_memory(), limits.memory));
  draft.options.processor_count =
      draft.processor_count > 0 ? draft.processor_count
                                : static_cast<int>(std::min<size_t>(usable_processors(), limits.processors));
}

}  // namespace fermata::vm
