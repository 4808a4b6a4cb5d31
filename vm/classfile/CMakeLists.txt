add_library(fermata_vm_classfile OBJECT
  attribute_parser.cpp
  bytecode.cpp
  class_file.cpp
  constant_pool_parser.cpp
  descriptor.cpp
  member_parser.cpp
  null_pointer_message.cpp
  reference_maps.cpp
  stack_map.cpp
  subroutine_graph.cpp
  subroutines.cpp
  syntax.cpp
  type_state.cpp
  verification_types.cpp
  verifier.cpp)
target_include_directories(fermata_vm_classfile PUBLIC ${PROJECT_SOURCE_DIR}/vm)
target_link_libraries(fermata_vm_classfile PUBLIC fmt::fmt)
