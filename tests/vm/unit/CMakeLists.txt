# Parts of the VM by themselves, without a JDK. They run on the debug build, so that its assertions take part.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
fermata_add_test(vm_unit_tests SOURCES ${sources} LIBRARIES fermata_vm_archive LABEL unit)
target_compile_options(vm_unit_tests PRIVATE -Wno-missing-field-initializers)
