add_native_part(native_host PROGRAM hosting/host.c)
target_link_libraries(native_host PRIVATE m)
compile_java(hosting hosting)
foreach(topic hooks signals invocation)
  add_vm_test(hosting.${topic} debug
              ${here}/hosting/check ${topic} ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/hosting)
endforeach()
