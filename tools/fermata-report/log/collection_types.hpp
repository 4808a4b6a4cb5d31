// What the name that a collector gives a collection means.
#pragma once

#include <string_view>

#include "model/collection.hpp"

namespace fermata::report {

// `label` and `traits` are a record's. `cycle_cause` is what started the cycle that it may be part of.
CollectionType describe_collection(std::string_view label, uint16_t traits, std::string_view cycle_cause);

}  // namespace fermata::report
