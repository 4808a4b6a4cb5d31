# What `fermata-java --create-java-home` runs. It is a program of its own so that no JVM has to load libzip.
find_package(PkgConfig REQUIRED)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

add_executable(create-java-home main.cpp base_module.cpp java_home_folder.cpp)
target_include_directories(create-java-home PRIVATE ${PROJECT_SOURCE_DIR}/vm)
target_link_libraries(create-java-home PRIVATE PkgConfig::zip)
set_target_properties(create-java-home PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fermata)
install(TARGETS create-java-home RUNTIME DESTINATION lib/fermata)
