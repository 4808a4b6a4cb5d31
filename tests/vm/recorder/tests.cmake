compile_java(recordable recorder)
foreach(suite Startup Samples Killed OtherSamples Commands Trouble)
  set(labels xint)
  if(suite STREQUAL Startup)
    list(APPEND labels debug)
  elseif(suite MATCHES "OtherSamples|Commands|Trouble")
    list(APPEND labels thorough)
  endif()
  add_test_on_releases(recorder.${suite} "${all_releases}" "${labels}" ${CMAKE_COMMAND} -E env
                       TOOLS_TEST_BUILD=${PROJECT_BINARY_DIR} JAVA_HOME=${FERMATA_JDK}
                       PYTHONPATH=${here}/tools:${here}/recorder python3 -B -m unittest test_recorder.${suite})
endforeach()
