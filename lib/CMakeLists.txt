# libfermata. Its folders depend one way: api, process, protocol, sync, platform.
find_package(Threads REQUIRED)
include(CheckIncludeFileCXX)
check_include_file_cxx(sys/sdt.h FERMATA_HAVE_USDT)

set(sources
  api/domain.cpp
  api/fiber.cpp
  api/handshake.cpp
  api/jit.cpp
  api/mutex.cpp
  api/roots.cpp
  api/status.cpp
  api/stop.cpp
  api/thread.cpp
  api/unwind.cpp
  api/version.cpp
  api/vm_thread.cpp
  platform/context.cpp
  platform/loader.cpp
  platform/machine.cpp
  platform/priority.cpp
  platform/processors.cpp
  platform/signals.cpp
  platform/stack.cpp
  platform/system.cpp
  process/roster.cpp
  protocol/absence.cpp
  protocol/directory.cpp
  protocol/domain.cpp
  protocol/fibers.cpp
  protocol/gate.cpp
  protocol/handshake.cpp
  protocol/membership.cpp
  protocol/mutex.cpp
  protocol/priority_loans.cpp
  protocol/registry.cpp
  protocol/rendezvous.cpp
  protocol/rivalry.cpp
  protocol/snapshots.cpp
  protocol/statistics.cpp
  protocol/stop.cpp
  protocol/transitions.cpp
  protocol/visibility.cpp
  sync/turnstile.cpp)
# As one unit, since a stop passes through small functions of a dozen files.
add_library(fermata_objects OBJECT ${sources})
set_target_properties(fermata_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Only so that scripts/lint and editors find each file's compile command.
add_library(fermata_separate_objects OBJECT EXCLUDE_FROM_ALL ${sources})
foreach(objects fermata_objects fermata_separate_objects)
  target_include_directories(${objects} PRIVATE . ../include)
  target_compile_definitions(${objects} PRIVATE $<$<BOOL:${FERMATA_HAVE_USDT}>:FERMATA_HAVE_USDT>)
  target_compile_options(${objects} PRIVATE -fno-rtti -fno-plt -fno-semantic-interposition)
  set_target_properties(${objects} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()

add_library(fermata SHARED $<TARGET_OBJECTS:fermata_objects>)
add_library(fermata_static STATIC $<TARGET_OBJECTS:fermata_objects>)
add_library(fermata::fermata ALIAS fermata)
add_library(fermata::static ALIAS fermata_static)
set_target_properties(fermata PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                         LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# It is never unloaded: a thread's exit, or a handler that chains to the library's, may still run its code.
target_link_options(fermata PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                    LINKER:-z,now LINKER:-z,nodelete)
set_target_properties(fermata_static PROPERTIES OUTPUT_NAME fermata EXPORT_NAME static)
foreach(library fermata fermata_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PUBLIC Threads::Threads)
endforeach()
# For a project in C alone, whose linker would not add it.
target_link_libraries(fermata_static INTERFACE stdc++)

include(../cmake/InstallLibrary.cmake)
