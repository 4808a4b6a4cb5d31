# find_package(fermata) gives fermata::fermata, the shared library, and fermata::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/fermata-targets.cmake)
