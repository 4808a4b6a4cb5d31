# `cpack -G DEB` packages everything that `cmake --install` installs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Fermata project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "safepoint library, Java virtual machine and log reporter")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "libfermata stops, inspects and resumes the threads of a language runtime.
fermata-java runs Java 17 programs on it, and fermata-report explains safepoint logs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(FERMATA_BUILD_VM)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openjdk-17-jre-headless)
endif()
set(CPACK_STRIP_FILES ON)
include(CPack)
