# Each example checks its own results, and so is a test.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

foreach(source collector.c snapshot.cpp)
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE fermata::fermata)
  add_test(NAME lib.example.${example} COMMAND ${example})
  set_tests_properties(lib.example.${example} PROPERTIES LABELS library TIMEOUT 120)
endforeach()
