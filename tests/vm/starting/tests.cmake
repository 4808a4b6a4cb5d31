foreach(topic other_jdks encodings properties log_spelling help java_home jlink)
  add_vm_test(starting.${topic} ""
              ${here}/starting/check ${topic} ${PROJECT_BINARY_DIR} ${classes}/launcher ${FERMATA_JDK})
endforeach()
