# Model checking: the library's own sources, on simulated atomics and a simulated futex.
set(FERMATA_MODEL_EXECUTIONS 30000 CACHE STRING "Executions that the model checker tries for each scenario")

get_target_property(sources fermata_objects SOURCES)
list(FILTER sources EXCLUDE REGEX "process/|platform/(loader|machine|priority|processors|signals|system)|api/(jit|vm_thread)")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/lib/)

add_library(fermata_model_objects OBJECT ${sources} scenarios.cpp system.cpp)
target_include_directories(fermata_model_objects PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
target_compile_options(fermata_model_objects PRIVATE -O1 -include ${CMAKE_CURRENT_SOURCE_DIR}/prelude.hpp)
# The simulated system needs fewer fields than the real one.
set_source_files_properties(system.cpp PROPERTIES COMPILE_OPTIONS -Wno-unused-private-field)
# One compilation rather than twenty, which also keeps these from being linted a second time.
set_target_properties(fermata_model_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(scenarios.cpp system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(fermata-model checker.cpp $<TARGET_OBJECTS:fermata_model_objects>)
# Relacy switches stacks with longjmp, which a fortified libc refuses.
target_compile_options(fermata-model PRIVATE -O1 -g0 -U_FORTIFY_SOURCE)

# The first group of each match of `pattern` in the files, so that no scenario or key can be forgotten here.
function(collect_names out pattern)
  set(names "")
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "\\1")
    list(APPEND names ${matches})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${out} ${names} PARENT_SCOPE)
endfunction()

collect_names(scenarios "\"([a-z_]+)\", create" ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.cpp)
foreach(scenario ${scenarios})
  add_test(NAME lib.model.${scenario} COMMAND fermata-model ${scenario} ${FERMATA_MODEL_EXECUTIONS})
endforeach()

file(GLOB keyed ${PROJECT_SOURCE_DIR}/lib/protocol/* ${PROJECT_SOURCE_DIR}/lib/sync/*)
collect_names(keys "FERMATA_KEY.([a-z_]+)," ${keyed})
foreach(key ${keys} fermata_enter_native fermata_leave_native membarrier)
  add_test(NAME lib.weakened.${key} COMMAND fermata-model any 1000000 ${key})
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS library TIMEOUT 600)
