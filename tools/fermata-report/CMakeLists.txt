# fermata-report. Its folders depend one way: each on those after it in
# output, diagnosis, analysis, log, input, formats, model, text.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

file(READ output/page.css page_style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS output/page.css)
file(CONFIGURE OUTPUT generated/page_style.hpp @ONLY
     CONTENT "#pragma once\nconstexpr const char* page_style = R\"css(@page_style@)css\";\n")

add_library(fermata_report STATIC
  analysis/collector_summary.cpp
  analysis/distribution.cpp
  analysis/identify_runtime.cpp
  analysis/live_set.cpp
  analysis/reading_notes.cpp
  analysis/summary.cpp
  analysis/timeline.cpp
  diagnosis/advice.cpp
  diagnosis/collector_rules.cpp
  diagnosis/findings.cpp
  diagnosis/safepoint_rules.cpp
  formats/bracketed_lines.cpp
  formats/decorators.cpp
  formats/envelope.cpp
  formats/jfr_chunk.cpp
  formats/jfr_events.cpp
  formats/lines.cpp
  formats/markers.cpp
  formats/openj9_lines.cpp
  formats/safepoint_lines.cpp
  formats/unified_lines.cpp
  formats/unnumbered_lines.cpp
  input/byte_source.cpp
  input/chunk_reader.cpp
  input/file_set.cpp
  input/parallel_parser.cpp
  input/record_reader.cpp
  log/assembler.cpp
  log/clock.cpp
  log/collection_assembler.cpp
  log/collection_types.cpp
  log/names.cpp
  log/pause_joiner.cpp
  log/read_log.cpp
  log/setup.cpp
  log/table_merger.cpp
  output/collector_tables.cpp
  output/html_report.cpp
  output/json_report.cpp
  output/page_file.cpp
  output/percentile_chart.cpp
  output/progress_bar.cpp
  output/svg.cpp
  output/tables.cpp
  output/text_report.cpp
  output/timeline_chart.cpp
  text/encoding.cpp
  text/units.cpp)
target_include_directories(fermata_report PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(fermata_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(fermata_report PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)

add_executable(fermata-report main.cpp options.cpp)
target_compile_definitions(fermata-report PRIVATE FERMATA_VERSION="${PROJECT_VERSION}")
target_link_libraries(fermata-report PRIVATE fermata_report CLI11::CLI11)
install(TARGETS fermata-report RUNTIME DESTINATION bin)

# Except under a fuzzer these run once, and optimizing their libraries' templates would double their time to compile.
if(NOT FERMATA_LIBFUZZER)
  set_source_files_properties(options.cpp output/json_report.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
