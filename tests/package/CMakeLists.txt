add_test(NAME package.debs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-debs ${PROJECT_BINARY_DIR})
add_test(NAME package.build_needs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-build-needs ${PROJECT_BINARY_DIR})
set_tests_properties(package.debs package.build_needs PROPERTIES TIMEOUT 600)
