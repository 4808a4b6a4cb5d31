// Where a class comes from, for messages, as HotSpot words it.
#pragma once

#include <string>

#include "objects/loader.hpp"

namespace fermata::vm {

// "'app'"
std::string describe_loader(const Loader* loader);
// "module java.base"
std::string describe_module(const Module* module);
// "A is in unnamed module of loader 'app'"
std::string describe_origin(Class* klass);
// "A and B are in unnamed module of loader 'app'"
std::string describe_origins(Class* first, Class* second);

}  // namespace fermata::vm
