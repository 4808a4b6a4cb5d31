cmake_minimum_required(VERSION 3.25)
project(fermata VERSION 0.1.0 LANGUAGES C CXX)

# A project that embeds the library gets the library alone, and needs no JDK.
option(FERMATA_BUILD_VM "Build libjvm.so and fermata-java" ${PROJECT_IS_TOP_LEVEL})
option(FERMATA_BUILD_REPORT "Build fermata-report" ${PROJECT_IS_TOP_LEVEL})
option(FERMATA_BUILD_BENCH "Build fermata-bench" ${PROJECT_IS_TOP_LEVEL})
option(FERMATA_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

if(FERMATA_BUILD_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
endif()

add_subdirectory(lib)
if(FERMATA_BUILD_TESTS)
  add_subdirectory(examples)
  add_subdirectory(tests/lib)
endif()

if(FERMATA_BUILD_VM)
  add_subdirectory(vm)
  add_subdirectory(tools/fermata-java)
  if(FERMATA_BUILD_TESTS)
    add_subdirectory(tests/classfile)
    add_subdirectory(tests/vm)
  endif()
endif()

if(FERMATA_BUILD_REPORT)
  add_subdirectory(tools/fermata-report)
  if(FERMATA_BUILD_TESTS)
    add_subdirectory(tests/report)
  endif()
endif()

if(FERMATA_BUILD_TESTS AND FERMATA_BUILD_VM AND FERMATA_BUILD_REPORT)
  add_subdirectory(tests/fuzz)
endif()

if(FERMATA_BUILD_BENCH)
  add_subdirectory(tools/fermata-bench)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
