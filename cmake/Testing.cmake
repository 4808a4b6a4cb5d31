find_package(GTest REQUIRED)
include(GoogleTest)

# fermata_add_test(NAME SOURCES file... [LIBRARIES target...] [LABEL label])
function(fermata_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "LABEL" "SOURCES;LIBRARIES")
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gtest_main)
  # Optimizing test code costs more time to compile than it saves in running.
  target_compile_options(${name} PRIVATE -O0 -g0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 LABELS "${TEST_LABEL}")
endfunction()
