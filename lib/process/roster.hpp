// Makes a domain a part of the process: of its directory, its signal handlers and its forks.
#pragma once

#include "protocol/domain.hpp"

namespace fermata::internal {

// Also installs the signal handlers that the domain's options need.
fermata_status enroll(Domain& domain);
// Does not touch the domain, so that one that has been destroyed gives false.
bool is_enrolled(const fermata_domain* domain);
void withdraw(Domain& domain);

}  // namespace fermata::internal
