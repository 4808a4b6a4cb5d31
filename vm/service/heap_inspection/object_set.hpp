// The objects that a search of the heap has reached. None may move meanwhile.
#pragma once

#include <memory_resource>
#include <vector>

#include "heap/spaces/bits.hpp"
#include "references/java_heap.hpp"

namespace fermata::vm::service {

struct ObjectSet {
  static constexpr size_t places_per_page = huge_page_size / Object::alignment;

  // False if it was there already.
  bool insert(const Object* object) {
    FERMATA_VM_ASSERT(heap.contains(object));
    const size_t place = (reinterpret_cast<const char*>(object) - heap.start) / Object::alignment;
    std::pmr::vector<uint64_t>& marks = pages[place / places_per_page];
    if (marks.empty()) marks.resize(places_per_page / bits::per_word);
    uint64_t& word = marks[place % places_per_page / bits::per_word];
    const uint64_t bit = uint64_t{1} << place % bits::per_word;
    return (std::exchange(word, word | bit) & bit) == 0;
  }

  const AddressRange heap = java_heap->addresses();
  // For each huge page: a bit for each place where an object may start, or nothing if none has been reached.
  std::pmr::vector<std::pmr::vector<uint64_t>> pages{heap.size / huge_page_size};
};

}  // namespace fermata::vm::service
