# The Boehm collector from BOEHM_SOURCE, with or without our adapter. scripts/test-host builds this.
cmake_minimum_required(VERSION 3.25)
project(boehm_host LANGUAGES C CXX)
option(ON_FERMATA "Stop threads with libfermata" ON)

enable_testing()
add_subdirectory(${BOEHM_SOURCE} boehm)

# As a shared library it is one file that includes the rest, among which no call could be redirected.
file(STRINGS ${BOEHM_SOURCE}/extra/gc.c parts REGEX "^# *include \"\\.\\./[a-z_0-9]+\\.c\"")
list(TRANSFORM parts REPLACE ".*/([a-z_0-9]+\\.c).*" "${BOEHM_SOURCE}/\\1")
set_target_properties(gc PROPERTIES SOURCES "${parts}")

add_library(stop_timer MODULE stop_timer.c)
target_include_directories(stop_timer PRIVATE ${BOEHM_SOURCE}/include)
target_link_libraries(stop_timer PRIVATE gc)
set_source_files_properties(adapter.c stop_timer.c DIRECTORY . ${BOEHM_SOURCE} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Werror")

if(NOT ON_FERMATA)
  return()
endif()

# Renames GC_name to host_name in the file that defines it, so that every other file calls the adapter's.
function(take_over file)
  list(TRANSFORM ARGN REPLACE "(.+)" "GC_\\1=host_\\1")
  set_source_files_properties(${BOEHM_SOURCE}/${file} DIRECTORY ${BOEHM_SOURCE} PROPERTIES COMPILE_DEFINITIONS "${ARGN}")
endfunction()

take_over(pthread_stop_world.c stop_init stop_world start_world push_all_stacks suspend_thread resume_thread
          is_thread_suspended)
take_over(pthread_support.c do_blocking_inner call_with_gc_active)
take_over(thread_local_alloc.c init_thread_local destroy_thread_local)

add_subdirectory(../.. fermata EXCLUDE_FROM_ALL)
target_sources(gc PRIVATE adapter.c)
# The collector exports its targets, and so may link only to others that are exported or imported.
add_library(imported_fermata INTERFACE IMPORTED GLOBAL)
target_link_libraries(imported_fermata INTERFACE fermata::fermata)
target_link_libraries(gc PRIVATE imported_fermata)
target_link_options(gc PRIVATE LINKER:--wrap=pthread_mutex_lock)
