# An outside project in C alone. tests/lib/package/check builds it.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C)

if(FERMATA_URL)
  include(FetchContent)
  FetchContent_Declare(fermata GIT_REPOSITORY ${FERMATA_URL} GIT_TAG main)
  FetchContent_MakeAvailable(fermata)
else()
  find_package(fermata 0.1 REQUIRED)
endif()

foreach(library fermata static)
  add_executable(with_${library} collector.c)
  target_link_libraries(with_${library} PRIVATE fermata::${library})
endforeach()
