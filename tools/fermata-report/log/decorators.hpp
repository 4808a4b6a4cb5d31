// Reads the time from what surrounds a message: -Xlog decorators, JDK 8's stamps, or a container's.
#pragma once

#include <string_view>

#include "text/units.hpp"

namespace fermata::report {

// `before` and `after` are the parts of the line on either side of the message.
Timestamp read_timestamp(std::string_view before, std::string_view after);

}  // namespace fermata::report
