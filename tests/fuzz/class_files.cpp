// The class file parser, the verifier, and what relies on verified code. FUZZ_CLASSES may name a folder of
// the classes that the verifier asks for.
#include <filesystem>
#include <fstream>
#include <map>

#include "../classfile/hierarchy.hpp"
#include "../classfile/map_checks.hpp"
#include "classfile/byte_reader.hpp"
#include "classfile/bytecode.hpp"
#include "classfile/null_pointer_message.hpp"
#include "classfile/syntax.hpp"
#include "target.hpp"

namespace fermata::fuzz {
namespace {

using namespace vm;
using Classes = std::map<std::string_view, std::unique_ptr<ClassFile>>;

// The checks of maps and messages take quadratic time.
constexpr size_t longest_code_to_compare = 600;

Classes load_classes() {
  Classes classes;
  const char* folder = std::getenv("FUZZ_CLASSES");
  if (folder == nullptr) return classes;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".class") continue;
    std::ifstream stream(entry.path());
    auto file =
        parse_class_file({std::istreambuf_iterator(stream), {}}, {.expected_name = {}, .trusted = true});
    const std::string_view name = file->name();
    classes.try_emplace(name, std::move(file));
  }
  return classes;
}

const ClassFile* fetch(std::string_view name) {
  static const Classes classes = load_classes();
  const auto found = classes.find(name);
  if (found == classes.end()) throw ClassFileError{java_error::no_class_definition, std::string(name)};
  return found->second.get();
}

}  // namespace

void try_input(std::string_view input) {
  try {
    const auto file =
        parse_class_file({input.begin(), input.end()}, {.expected_name = {}, .privileged = true});
    if (file->major_version < java_version::v6) return;  // The JDK's libverify checks these.
    if (file->super_class != 0) fetch(file->constants.text_of(file->super_class));
    Hierarchy hierarchy(*file, true, fetch);
    verify_class(*file, hierarchy);
    for (const MethodInfo& method : file->methods) {
      const Bytes code = method.code.bytecode;
      if (code.empty() || code.size() > longest_code_to_compare) continue;
      compare_maps_with_frames(*file, method);
      for (uint32_t bci = 0; bci < code.size(); bci += instruction_length(code, bci))
        describe_null_pointer(file->constants, method, method.code, bci);
    }
  } catch (const ClassFileError& error) {
    require(std::string_view(error.java_class) != wrong_reference_map, "the maps agree with the frames");
    require(!error.message.empty(), "a refusal has a message");
  }
}

}  // namespace fermata::fuzz
