// The process's list of domains. fork and signal handlers are given no argument, so they look here;
// nothing else does.
#pragma once

#include "protocol/domain.hpp"

namespace fermata::internal {

// Also installs the signal handlers that the domain's options need.
fermata_status enroll(Domain& domain);
void withdraw(Domain& domain);

}  // namespace fermata::internal
