compile_java(releases releases)
foreach(topic bindings options launcher)
  add_test_on_releases(releases.${topic} "${all_releases}" debug
                       ${here}/releases/check ${topic} ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/releases)
endforeach()
