// Instances and bytes by class, in the format of jmap -histo.
#pragma once

#include <memory_resource>
#include <string>

#include "service/heap_inspection/heap_snapshot.hpp"

namespace fermata::vm::service {

// Under the rules of a ProcessCopy. The text is modified UTF-8.
void write_histogram(const HeapSnapshot& snapshot, std::pmr::string& text);

}  // namespace fermata::vm::service
