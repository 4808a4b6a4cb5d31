find_package(Java 17 REQUIRED COMPONENTS Development)
include(UseJava)

fermata_add_test(classfile_test SOURCES classfile_test.cpp LIBRARIES fermata_vm_classfile LABEL classfile)

add_executable(class_judge class_judge.cpp map_checks.cpp)
target_link_libraries(class_judge PRIVATE fermata_vm_classfile)
target_compile_options(class_judge PRIVATE -O0 -g0)
set_target_properties(class_judge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# The JDK's own copy of ASM writes the class files that javac cannot.
set(asm_exports
  --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
  --add-exports=java.base/jdk.internal.org.objectweb.asm.tree=ALL-UNNAMED)
set(CMAKE_JAVA_COMPILE_FLAGS -Xlint:all -Werror ${asm_exports})
add_jar(classfile_oracle SOURCES
  oracle/Assembler.java
  oracle/Compare.java
  oracle/Corpus.java
  oracle/CraftedClasses.java
  oracle/FreshLoader.java
  oracle/HostileClasses.java
  oracle/Judge.java
  oracle/Mutations.java
  oracle/NullPointerMessages.java
  oracle/SubroutinePrograms.java
  oracle/Tally.java
  oracle/Verdict.java)

# compare_with_hotspot(COMPARISON COUNT [SOURCE...]); `compare` also runs them at full size.
function(compare_with_hotspot comparison count)
  add_test(NAME classfile.${comparison}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare ${PROJECT_BINARY_DIR} ${comparison} ${count} 1 ${ARGN})
  set_tests_properties(classfile.${comparison} PROPERTIES
                       TIMEOUT 300 LABELS classfile ENVIRONMENT JAVA=${Java_JAVA_EXECUTABLE})
endfunction()

compare_with_hotspot(intact 10000 java.base)
compare_with_hotspot(damaged 10000 java.xml jdk.compiler)
compare_with_hotspot(edited 5000 java.xml jdk.compiler)
compare_with_hotspot(null_pointers 300 java.xml jdk.compiler)
compare_with_hotspot(subroutines 300)
compare_with_hotspot(crafted 0)
compare_with_hotspot(hostile 0)
