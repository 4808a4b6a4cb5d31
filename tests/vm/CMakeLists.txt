# Every cases/TOPIC/Name.java that has a main method is the test vm.TOPIC.Name; see run-case.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)

include(releases/find_jdks.cmake)

# Tests may use the JDK's copy of ASM to write what javac cannot, and its internal Unsafe.
set(javac_options -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -g -parameters -XDignore.symbol.file
                  --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED)
set(asm jdk.internal.org.objectweb.asm)

# JDK 25 has no ASM, so it finds that of 17 through a link in each folder of classes.
add_custom_command(OUTPUT ${classes}/asm VERBATIM
                   COMMAND ${FERMATA_JDK}/bin/jimage extract --dir ${classes}/asm --include regex:/java.base/${asm}/.*
                           ${FERMATA_JDK}/lib/modules)
add_custom_target(vm_asm DEPENDS ${classes}/asm)

# add_classes(NAME JDK SOURCES OPTION...): compiles into classes/NAME, as the target vm_classes_NAME.
function(add_classes name jdk sources)
  add_custom_command(OUTPUT ${classes}/${name}.stamp DEPENDS ${sources} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}/${name}
                     COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C.UTF-8 ${jdk}/bin/javac ${javac_options} ${ARGN}
                             -d ${classes}/${name} ${sources}
                     COMMAND ${CMAKE_COMMAND} -E create_symlink ../asm/java.base/jdk ${classes}/${name}/jdk
                     COMMAND ${CMAKE_COMMAND} -E touch ${classes}/${name}.stamp)
  add_custom_target(vm_classes_${name} DEPENDS ${classes}/${name}.stamp)
  add_dependencies(vm_classes_${name} vm_asm)
  add_dependencies(vm_tests vm_classes_${name})
endfunction()

# compile_java(NAME FOLDER): compiles FOLDER and support/ into classes/NAME. A source that needs a later release
# goes into classes/NAME-RELEASE instead, compiled by each such release with its preview features.
function(compile_java name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.java support/*.java)
  set(options --add-exports=java.base/${asm}=ALL-UNNAMED)
  if(name STREQUAL foreign)
    list(APPEND options --add-modules=jdk.incubator.foreign)
  endif()
  foreach(source IN LISTS sources)
    releases_of(${source} releases)
    if(17 IN_LIST releases)
      set(releases 17)
    endif()
    foreach(release IN LISTS releases)
      list(APPEND sources_${release} ${source})
    endforeach()
  endforeach()
  add_classes(${name} ${FERMATA_JDK} "${sources_17}" ${options})
  foreach(release IN LISTS later_releases)
    if(sources_${release})
      add_classes(${name}-${release} ${FERMATA_JDK_${release}} "${sources_${release}}" -nowarn --enable-preview
                  -source ${release} --add-modules=jdk.incubator.vector
                  --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -cp ${classes}/${name})
      add_dependencies(vm_classes_${name}-${release} vm_classes_${name})
    endif()
  endforeach()
endfunction()

# add_vm_test(NAME LABELS COMMAND...). The labels are:
#   debug  Quick enough for CI to run on the debug build too.
#   xint   Takes FERMATA_OPTIONS and does not need the compiler, so scripts/test-debug runs it under -Xint too.
function(add_vm_test name labels)
  add_test(NAME vm.${name} COMMAND ${ARGN})
  set_tests_properties(vm.${name} PROPERTIES TIMEOUT 300 LABELS "vm;${labels}")
endfunction()

# add_test_on_releases(NAME RELEASES LABELS COMMAND...): the same for each release, whose home takes the place of
# FERMATA_JDK in the command. On a later release the test is vm.jdkRELEASE.NAME, with the label jdkRELEASE, and
# `thorough` unless it is quick. Only one that 17 cannot run keeps its own labels.
function(add_test_on_releases name releases labels)
  foreach(release IN LISTS releases)
    if(release EQUAL 17)
      add_vm_test(${name} "${labels}" ${ARGN})
      continue()
    endif()
    set(later_labels jdk${release})
    if(NOT 17 IN_LIST releases)
      list(APPEND later_labels ${labels})
    elseif(NOT debug IN_LIST labels)
      list(APPEND later_labels thorough)
    endif()
    string(REPLACE ${FERMATA_JDK} ${FERMATA_JDK_${release}} command "${ARGN}")
    add_vm_test(jdk${release}.${name} "${later_labels}" ${command})
  endforeach()
endfunction()

add_custom_target(vm_tests ALL DEPENDS jvm fermata-java)

# add_native_part(NAME [PROGRAM] SOURCE...): a JNI library in tests/lib, or a program in tests/bin.
function(add_native_part name)
  cmake_parse_arguments(PARSE_ARGV 1 PART PROGRAM "" "")
  if(PART_PROGRAM)
    add_executable(${name} ${PART_UNPARSED_ARGUMENTS})
  else()
    add_library(${name} MODULE ${PART_UNPARSED_ARGUMENTS})
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/vm)
  target_include_directories(${name} SYSTEM PRIVATE ${FERMATA_JDK}/include ${FERMATA_JDK}/include/linux)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
  add_dependencies(vm_tests ${name})
endfunction()

add_native_part(jni_tests cases/jni/functions.c cases/jni/stops.c)
add_native_part(embedder PROGRAM embedding/embedder.c)
add_native_part(print_container_limits PROGRAM launcher/print_container_limits.cpp
                ${PROJECT_SOURCE_DIR}/vm/platform/machine.cpp)

# A C file that is named like a class is the JNI library or the agent of that name.
file(GLOB native_halves CONFIGURE_DEPENDS cases/*/[A-Z]*.c)
foreach(source IN LISTS native_halves)
  get_filename_component(name ${source} NAME_WE)
  add_native_part(${name} ${source})
endforeach()

file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${here}/cases cases/*)
foreach(topic IN LISTS topics)
  compile_java(${topic} cases/${topic})
  file(GLOB sources cases/${topic}/*.java)
  foreach(source IN LISTS sources)
    file(READ ${source} text)
    if(NOT text MATCHES "public static void main")
      continue()
    endif()
    set(labels "")
    if(NOT text MATCHES "// labels: slow")
      list(APPEND labels debug)
    endif()
    if(NOT topic STREQUAL jit)
      list(APPEND labels xint)
    endif()
    get_filename_component(name ${source} NAME_WE)
    releases_of(${source} releases)
    add_test_on_releases(${topic}.${name} "${releases}" "${labels}"
                         ${here}/run-case ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/${topic} ${source})
  endforeach()
endforeach()

compile_java(launcher launcher)
foreach(topic options refusals logs launcher containers)
  add_vm_test(launcher.${topic} debug
              ${here}/launcher/check ${topic} ${PROJECT_BINARY_DIR} ${classes}/launcher ${FERMATA_JDK})
endforeach()
# Only without assertions, because the debug build accepts these flags.
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  add_vm_test(launcher.release_refusals ""
              ${here}/launcher/check release_refusals ${PROJECT_BINARY_DIR} ${classes}/launcher ${FERMATA_JDK})
endif()

compile_java(compiler compiler)
foreach(topic graphs flags events)
  add_test_on_releases(compiler.${topic} "${all_releases}" debug ${here}/compiler/check ${topic} ${PROJECT_BINARY_DIR} ${FERMATA_JDK}
              ${classes}/compiler ${classes}/jit)
endforeach()
compile_java(random random)
add_test_on_releases(random "${all_releases}" "" ${here}/random/check ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/random 0 100)

add_native_part(collector_tests collector/collector.c)
compile_java(collector collector)
foreach(topic marking moving mutation one_thread late protocols budget)
  set(labels xint)
  if(NOT topic MATCHES "protocols|budget")
    list(APPEND labels debug)
  endif()
  add_test_on_releases(collector.${topic} "${all_releases}" "${labels}"
              ${here}/collector/check ${topic} ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/collector)
endforeach()
add_test_on_releases(collector.frozen "${later_releases}" debug
                     ${here}/collector/check frozen ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/collector)

add_native_part(fault_tests faults/faults.c)
compile_java(faults faults)
foreach(topic resources heap kernel mid_stop crashes)
  set(labels debug)
  if(topic STREQUAL resources)
    set(labels "")
  endif()
  add_test_on_releases(faults.${topic} "${all_releases}" "${labels}"
              ${here}/faults/check ${topic} ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes})
endforeach()

compile_java(litmus litmus)
add_vm_test(litmus "" ${here}/litmus/check ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/litmus 300000)
set_tests_properties(vm.litmus PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77)

compile_java(embedding embedding)
add_test_on_releases(embedding "${all_releases}" debug ${here}/embedding/check ${PROJECT_BINARY_DIR} ${FERMATA_JDK} ${classes}/embedding)

compile_java(workloads ${PROJECT_SOURCE_DIR}/workloads)
foreach(workload kernels pauses churn service)
  add_test_on_releases(workloads.${workload} "${all_releases}" "" ${here}/check-workload ${workload} ${PROJECT_BINARY_DIR} ${FERMATA_JDK}
              ${classes}/workloads)
endforeach()

# scripts/test-programs runs them all.
set(run_programs ${CMAKE_COMMAND} -E env JAVA_HOME=${FERMATA_JDK} ${PROJECT_SOURCE_DIR}/tests/programs/run
                 --reference "${FERMATA_JDK}/bin/java -XX:+UseSerialGC -XX:TieredStopAtLevel=1")
add_test_on_releases(programs "${all_releases}" "" ${run_programs} --case javac rhino h2 lucene junit http -- $<TARGET_FILE:fermata-java>)
add_test_on_releases(programs.stressed "${all_releases}" "" ${run_programs} --case javap xalan jctools streams
            -- $<TARGET_FILE:fermata-java> -XX:+SafepointALot -Xmn4m)

# So short a run is still warming up, and grows by up to a quarter. Only a long one can hold to the usual 10%.
add_vm_test(soak "" ${here}/soak/run --growth 40 --minutes 0.2 --seed 1 --case xalan
            -- $<TARGET_FILE:fermata-java> -Xmx48m -Xms48m -Xmn4m)
add_vm_test(soak.leaking "" ${here}/soak/run --minutes 0 --seed 1 --case xalan
            -- $<TARGET_FILE:fermata-java> -Xmx48m -Xms48m -XX:MaxDirectMemorySize=1g -Dleak=10000000)
set_tests_properties(vm.soak.leaking PROPERTIES PASS_REGULAR_EXPRESSION "FAILED: the resident size has grown")

# The JDK's tools and agents against running processes. Each class of tools/test_*.py is a test.
compile_java(tools tools/java)
add_native_part(test_agent tools/agent.c)
foreach(suite stock_tools.Counters stock_tools.Threads stock_tools.Heap stock_tools.Commands stock_tools.Load
              attach.Attach logs.Logs logs.Cleanup logs.BiasedLocking agents.Agents)
  set(labels xint)
  if(NOT suite MATCHES "Commands|Cleanup|Agents")
    list(APPEND labels debug)
  endif()
  add_test_on_releases(tools.${suite} "${all_releases}" "${labels}" ${CMAKE_COMMAND} -E env TOOLS_TEST_BUILD=${PROJECT_BINARY_DIR}
              JAVA_HOME=${FERMATA_JDK} PYTHONPATH=${here}/tools python3 -B -m unittest test_${suite})
endforeach()

add_subdirectory(unit)

# A folder may declare its own tests.
file(GLOB declarations CONFIGURE_DEPENDS */tests.cmake)
foreach(declaration IN LISTS declarations)
  include(${declaration})
endforeach()
