compile_java(operations operations)
add_native_part(copy_watcher operations/copy_watcher.c)
foreach(suite snapshots.Beside snapshots.Shortages metrics.Scrapes commands.Commands)
  add_test_on_releases(operations.${suite} "${all_releases}" xint ${CMAKE_COMMAND} -E env
                       TOOLS_TEST_BUILD=${PROJECT_BINARY_DIR} TOOLS_TEST_CLASSES=operations JAVA_HOME=${FERMATA_JDK}
                       PYTHONPATH=${here}/tools:${here}/operations python3 -B -m unittest test_${suite})
endforeach()
add_native_part(print_available_memory PROGRAM operations/print_available_memory.cpp
                ${PROJECT_SOURCE_DIR}/vm/platform/machine.cpp)
