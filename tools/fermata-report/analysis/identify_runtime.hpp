// Works out what a log's header did not say, from the names and forms that only some JVMs write.
#pragma once

#include "analysis/summary.hpp"

namespace fermata::report {

void identify_runtime(Summary& summary);

// Such as "G1 on JDK 17.0.10+7". Empty if nothing is known.
std::string describe_runtime(const Runtime& runtime);

}  // namespace fermata::report
