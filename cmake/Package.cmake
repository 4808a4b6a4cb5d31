# `cpack -G DEB` makes the package fermata, with all that `cmake --install` installs but the benchmark. That has
# a package of its own, for the sake of its peers' libraries. Each has its debug symbols in a .ddeb beside it.
install(FILES README.md CHANGELOG.md DESTINATION share/doc/fermata)
install(DIRECTORY docs DESTINATION share/doc/fermata)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENT_LIBRARY_GROUP product)
set(CPACK_COMPONENT_UNSPECIFIED_GROUP product)
set(CPACK_PACKAGE_CONTACT "The Fermata project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "safepoint library, Java virtual machine and log reporter")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_DEBUGINFO_PACKAGE ON)

set(CPACK_DEBIAN_PRODUCT_PACKAGE_NAME fermata)
set(CPACK_DEBIAN_PRODUCT_DESCRIPTION "libfermata stops, inspects and resumes the threads of a language runtime.
fermata-java runs Java programs on it, and fermata-report explains safepoint logs.")
if(FERMATA_BUILD_VM)
  # The VM loads libcrypto by name, which dpkg-shlibdeps cannot see.
  set(CPACK_DEBIAN_PRODUCT_PACKAGE_DEPENDS "openjdk-17-jre-headless, libssl3")
  set(CPACK_DEBIAN_PRODUCT_PACKAGE_SUGGESTS openjdk-17-jdk-headless)
  set(CPACK_DEBIAN_PRODUCT_PACKAGE_CONTROL_EXTRA postinst postrm triggers)
  list(TRANSFORM CPACK_DEBIAN_PRODUCT_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/debian/)
endif()

set(CPACK_DEBIAN_BENCH_DESCRIPTION "fermata-bench times libfermata beside the Boehm collector and liburcu.")
set(CPACK_DEBIAN_BENCH_PACKAGE_DEPENDS "fermata (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
include(CPack)
