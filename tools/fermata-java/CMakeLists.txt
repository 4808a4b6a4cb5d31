# The launcher shares the VM's search for a JDK, but must not link the VM.
add_executable(fermata-java main.cpp ${PROJECT_SOURCE_DIR}/vm/platform/java_home.cpp
                            ${PROJECT_SOURCE_DIR}/vm/platform/release.cpp)
target_include_directories(fermata-java PRIVATE ${PROJECT_SOURCE_DIR}/vm)
target_link_libraries(fermata-java PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(fermata-java create-java-home)
install(TARGETS fermata-java RUNTIME DESTINATION bin)
