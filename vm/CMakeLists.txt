find_package(fmt REQUIRED)
find_package(Zydis REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ffi REQUIRED IMPORTED_TARGET libffi)
pkg_check_modules(crypto REQUIRED libcrypto>=3)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
find_path(FERMATA_JDK include/jni.h REQUIRED NO_DEFAULT_PATH DOC "The JDK 17 to build and test with"
          PATHS /usr/lib/jvm/java-17-openjdk-amd64 /usr/lib/jvm/java-17-openjdk-arm64 ENV JAVA_HOME)

# Each top folder is a library of objects, so that a test can link the lower ones alone.
file(STRINGS layers.txt layers REGEX "^[a-z]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS layers.txt)
list(TRANSFORM layers REPLACE "/.*" "")
list(REMOVE_DUPLICATES layers)

add_library(fermata_vm_settings INTERFACE)
target_include_directories(fermata_vm_settings INTERFACE .)
target_include_directories(fermata_vm_settings SYSTEM INTERFACE ${FERMATA_JDK}/include ${FERMATA_JDK}/include/linux)
target_link_libraries(fermata_vm_settings INTERFACE fermata::static fmt::fmt PkgConfig::ffi PkgConfig::deflate)

foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  set(target fermata_vm_${layer})
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PUBLIC fermata_vm_settings)
  # Java memory is read as whatever type the bytecode says, and Java rounds after every operation.
  target_compile_options(${target} PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-plt)
  # GCC takes a Root, which its destructor unlinks, for a dangling pointer.
  target_compile_options(${target} PRIVATE -Wno-missing-field-initializers -Wno-dangling-pointer)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(layer STREQUAL support)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <cstring> <deque> <functional> <map>
                              <memory> <mutex> <optional> <ranges> <span> <string> <unordered_map>
                              <unordered_set> <vector> <fmt/core.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM fermata_vm_support)
  endif()
  list(APPEND layer_targets ${target})
endforeach()

set_source_files_properties(options/option_parser.cpp options/system_properties.cpp service/crash/report.cpp
                            service/crash/surroundings.cpp
                            PROPERTIES COMPILE_DEFINITIONS FERMATA_VERSION="${PROJECT_VERSION}")

# So that `perf record -g` finds the Java callers of C++. The heap's loops and the interpreter need the register.
foreach(target IN LISTS layer_targets)
  if(NOT target MATCHES "_(heap|interpreter)$")
    target_compile_options(${target} PRIVATE -fno-omit-frame-pointer)
  endif()
endforeach()

# Compiled code reads the VM's own structures. GCC and Clang support offsetof for all that have no virtual base.
target_compile_options(fermata_vm_jit PRIVATE -Wno-invalid-offsetof)
target_link_libraries(fermata_vm_jit PUBLIC Zydis::Zydis)
target_link_libraries(fermata_vm_service PUBLIC Zydis::Zydis)

# GMP is under the LGPL, so it must stay a shared library that a user can replace.
target_link_libraries(fermata_vm_jit PUBLIC PkgConfig::gmp)
target_link_libraries(fermata_vm_jit PUBLIC PkgConfig::isal)
target_link_libraries(fermata_vm_natives PUBLIC PkgConfig::isal)
# Only the headers: jit/routines/digests.cpp loads libcrypto when it is first needed.
target_include_directories(fermata_vm_jit SYSTEM PRIVATE ${crypto_INCLUDE_DIRS})

# Merging the operations' dispatches would leave the processor one jump to predict for all of them.
set_source_files_properties(interpreter/interpreter.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-fno-gcse;-fno-crossjumping;-fno-tree-tail-merge;-fno-tree-slp-vectorize;--param=max-goto-duplication-insns=32>")

# These read fields that have just been written one by one, and a wider load would have to wait for the stores.
set_source_files_properties(runtime/continuations/freeze.cpp runtime/continuations/mounting.cpp
                            runtime/continuations/thaw.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

# The JDK's libraries bind to whichever loaded library has the SONAME libjvm.so.
add_library(jvm SHARED)
target_link_libraries(jvm PRIVATE ${layer_targets} ${CMAKE_DL_LIBS})
target_link_options(jvm PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/boot/exports.map LINKER:-z,defs)
set_target_properties(jvm PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fermata)

# The same objects, for tests that take only those which they need.
add_library(fermata_vm_archive STATIC EXCLUDE_FROM_ALL)
target_link_libraries(fermata_vm_archive PUBLIC ${layer_targets} ${CMAKE_DL_LIBS})

install(TARGETS jvm LIBRARY DESTINATION lib/fermata)
