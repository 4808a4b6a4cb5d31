fermata_add_test(report_test SOURCES arrival_test.cpp collector_test.cpp diagnosis_test.cpp reading_test.cpp reporting_test.cpp
  LIBRARIES fermata_report LABEL report)

add_test(NAME report.command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command-test $<TARGET_FILE:fermata-report>)
set_tests_properties(report.command PROPERTIES LABELS report TIMEOUT 300)
