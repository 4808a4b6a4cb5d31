# Installs libfermata, as the component `library`. Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS fermata fermata_static EXPORT fermata
        LIBRARY DESTINATION lib COMPONENT library
        ARCHIVE DESTINATION lib COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/fermata DESTINATION include COMPONENT library)

install(EXPORT fermata NAMESPACE fermata:: FILE fermata-targets.cmake DESTINATION lib/cmake/fermata
        COMPONENT library)
write_basic_package_version_file(fermata-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/fermata-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/fermata-config-version.cmake
        DESTINATION lib/cmake/fermata COMPONENT library)

configure_file(${CMAKE_CURRENT_LIST_DIR}/fermata.pc.in fermata.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fermata.pc DESTINATION lib/pkgconfig COMPONENT library)

# gdb loads the second copy by itself for a library that is installed in /usr.
install(FILES ${PROJECT_SOURCE_DIR}/tools/gdb/fermata.gdb DESTINATION share/fermata COMPONENT library)
install(FILES ${PROJECT_SOURCE_DIR}/tools/gdb/fermata.gdb DESTINATION share/gdb/auto-load/usr/lib
        RENAME libfermata.so.${PROJECT_VERSION}-gdb.gdb COMPONENT library)
