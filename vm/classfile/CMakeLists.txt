add_library(fermata_vm_classfile OBJECT
  attribute_parser.cpp
  bytecode.cpp
  class_file.cpp
  constant_pool_parser.cpp
  descriptor.cpp
  member_parser.cpp
  reference_maps.cpp
  subroutine_graph.cpp
  subroutines.cpp
  syntax.cpp)
target_include_directories(fermata_vm_classfile PUBLIC ${PROJECT_SOURCE_DIR}/vm)
target_link_libraries(fermata_vm_classfile PUBLIC fmt::fmt)
