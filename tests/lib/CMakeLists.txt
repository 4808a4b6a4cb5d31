# One suite, which every combination of strategies runs. scripts/test-library builds it in other ways too.
enable_language(ASM)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_executable(library-test domains_test.cpp fiber_test.cpp handshake_test.cpp harness.cpp host_test.cpp machine_code.S
                            machine_test.cpp membership_test.cpp misuse_test.cpp mutex_test.cpp roots_test.cpp
                            scheduling_test.cpp secrets.cpp stop_test.cpp unwind_test.cpp)
target_link_libraries(library-test PRIVATE fermata::fermata GTest::gtest_main)
target_compile_options(library-test PRIVATE -O0)
add_test(NAME lib.suite COMMAND library-test --gtest_brief=1)

add_executable(litmus-test litmus_test.cpp)
target_include_directories(litmus-test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(litmus-test PRIVATE fermata::static GTest::gtest_main)
add_test(NAME lib.litmus COMMAND litmus-test)
set_tests_properties(lib.litmus PROPERTIES RUN_SERIAL ON)

add_executable(dlopen-test dlopen_test.cpp)
target_include_directories(dlopen-test PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_test(NAME lib.dlopen COMMAND dlopen-test $<TARGET_FILE:fermata>)

foreach(copy first second)
  add_library(${copy}-plugin MODULE plugin.c)
  target_link_libraries(${copy}-plugin PRIVATE fermata::static)
  set_target_properties(${copy}-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()
add_executable(process-test process_test.cpp)
target_include_directories(process-test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(process-test PRIVATE fermata::static GTest::gtest_main)
target_compile_options(process-test PRIVATE -O0)
target_compile_definitions(process-test PRIVATE FIRST_PLUGIN="$<TARGET_FILE:first-plugin>"
                                                SECOND_PLUGIN="$<TARGET_FILE:second-plugin>")
add_dependencies(process-test first-plugin second-plugin)
add_test(NAME lib.process COMMAND process-test)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(debugged gdb/debugged.c)
  target_link_libraries(debugged PRIVATE fermata::fermata)
  add_test(NAME lib.gdb COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gdb/check $<TARGET_FILE:debugged>)
endif()

add_test(NAME lib.released
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/released/check $<TARGET_FILE:fermata> ${PROJECT_VERSION})

# Built here only so that the linter knows its flags.
add_library(order-probes OBJECT order/probes.cpp)
target_include_directories(order-probes PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_test(NAME lib.order COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/order/check)

foreach(way pkg_config find_package fetch_content binary_interface cargo)
  add_test(NAME lib.package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${way} ${PROJECT_BINARY_DIR})
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS library TIMEOUT 600)

add_subdirectory(model)
