# Parts of the VM by themselves, without a JDK. They run on the debug build, so that its assertions take part.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  fermata_add_test(vm_unit_tests SOURCES ${sources} LIBRARIES fermata_vm_archive LABEL debug)
else()
  # Only so that scripts/lint finds their compile commands.
  add_library(vm_unit_tests OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(vm_unit_tests PRIVATE fermata_vm_archive)
endif()
target_compile_options(vm_unit_tests PRIVATE -Wno-missing-field-initializers)
