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

# Built here only so that the linter knows its flags.
add_library(order-probes OBJECT order/probes.cpp)
target_include_directories(order-probes PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_test(NAME lib.order COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/order/check)

foreach(way pkg_config find_package fetch_content binary_interface)
  add_test(NAME lib.package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${way} ${PROJECT_BINARY_DIR})
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS library TIMEOUT 600)

add_subdirectory(model)
