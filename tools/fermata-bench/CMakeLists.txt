find_package(benchmark REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET bdw-gc liburcu-memb)

add_executable(fermata-bench floors.cpp harness.cpp library.cpp main.cpp peers.cpp read_sections.c)
target_link_libraries(fermata-bench PRIVATE fermata::fermata benchmark::benchmark PkgConfig::PEERS)
set_target_properties(fermata-bench PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS fermata-bench RUNTIME DESTINATION bin COMPONENT bench)
