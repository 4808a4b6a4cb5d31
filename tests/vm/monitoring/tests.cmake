compile_java(monitoring_probe monitoring)
add_native_part(array_limits PROGRAM monitoring/array_limits.cpp)
add_vm_test(monitoring.array_limits "" array_limits)
add_native_part(exhaustion_agent monitoring/exhaustion_agent.c)
foreach(suite Flags Sizes Metaspace Dumps Tools)
  set(labels xint)
  if(NOT suite STREQUAL Sizes)
    list(APPEND labels debug)
  endif()
  add_vm_test(monitoring.tools.${suite} "${labels}" ${CMAKE_COMMAND} -E env TOOLS_TEST_BUILD=${PROJECT_BINARY_DIR}
              JAVA_HOME=${FERMATA_JDK} PYTHONPATH=${here}/tools:${here}/monitoring
              python3 -B -m unittest test_monitoring.${suite})
endforeach()
