// Which collection answers each kind of shortage.
#pragma once

#include "runtime/allocation/collector.hpp"

namespace fermata::vm {

Collector& generational_collector();

}  // namespace fermata::vm
