// The dynamic loader.
#pragma once

namespace fermata::internal {

// Makes dlclose leave in memory the shared object that this copy of the library is a part of. A thread's
// exit may still run its code, and so may a signal handler that was installed later and chains to its own.
// Takes the loader's lock the first time.
void keep_library_loaded();

}  // namespace fermata::internal
