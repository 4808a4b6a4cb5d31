// Lets the Java programs in oracle/ put class files to vm/classfile, over standard input and output.
//
// A message is a letter, a big-endian length and that many bytes. A request holds a class file, and its
// letter selects a case in `answer`. Before the answer ('='), the judge may ask for a class by name ('?');
// an empty reply means that there is none.
#include <fmt/core.h>

#include <cstdio>
#include <map>

#include "classfile/byte_reader.hpp"
#include "classfile/bytecode.hpp"
#include "classfile/null_pointer_message.hpp"
#include "classfile/subroutines.hpp"
#include "classfile/syntax.hpp"
#include "hierarchy.hpp"
#include "map_checks.hpp"

namespace fermata::vm {
namespace {

// Asking about every instruction takes quadratic time.
constexpr size_t longest_code_to_compare = 2000;

struct Message {
  char letter;
  std::vector<uint8_t> body;
};

void append(std::string& output, uint32_t value, int size) {
  for (int byte = size - 1; byte >= 0; --byte) output += static_cast<char>(value >> 8 * byte);
}

void send(char letter, std::string_view body) {
  std::string message(1, letter);
  append(message, body.size(), 4);
  message += body;
  std::fwrite(message.data(), 1, message.size(), stdout);
  std::fflush(stdout);
}

std::optional<Message> receive() {
  uint8_t header[5];
  if (std::fread(header, sizeof header, 1, stdin) != 1) return std::nullopt;
  Message message{static_cast<char>(header[0]), std::vector<uint8_t>(read_s4(header + 1))};
  if (!message.body.empty() && std::fread(message.body.data(), message.body.size(), 1, stdin) != 1)
    return std::nullopt;
  return message;
}

const ClassFile* fetch(std::string_view name) {
  static std::map<std::string, std::unique_ptr<ClassFile>, std::less<>> known;
  const auto [entry, is_new] = known.try_emplace(std::string(name));
  if (is_new) {
    send('?', name);
    std::vector<uint8_t> bytes = receive().value().body;
    if (!bytes.empty())
      entry->second = parse_class_file(std::move(bytes), {.expected_name = name, .trusted = true});
  }
  if (entry->second == nullptr) throw ClassFileError{java_error::no_class_definition, std::string(name)};
  return entry->second.get();
}

// Four lines: the phase reached, the error or "ok", the classes that the verifier loaded, and the message.
std::string judge(std::vector<uint8_t> bytes, bool is_isolated) {
  std::string phase = "parse";
  try {
    const auto file = parse_class_file(std::move(bytes), {.expected_name = {}, .privileged = true});
    phase = "define";
    if (file->super_class != 0) fetch(file->constants.text_of(file->super_class));
    for (const uint16_t index : file->interfaces) fetch(file->constants.text_of(index));
    if (file->major_version < java_version::v6) return phase + "\nok\n\n";
    phase = "verify";
    Hierarchy hierarchy(*file, is_isolated, fetch);
    verify_class(*file, hierarchy);
    phase = "map";
    for (const MethodInfo& method : file->methods)
      if (!method.code.bytecode.empty()) compare_maps_with_frames(*file, method);
    return fmt::format("{}\nok\n{}\n", phase, hierarchy.loaded_names);
  } catch (const ClassFileError& error) {
    return fmt::format("{}\n{}\n\n{}", phase, error.java_class, error.message);
  }
}

// One line for each instruction: the method's name and descriptor, the offset, and the message or "null".
std::string list_null_pointer_messages(const ClassFile& file) {
  std::string lines;
  for (const MethodInfo& method : file.methods) {
    const Bytes bytecode = method.code.bytecode;
    if (bytecode.size() > longest_code_to_compare) continue;
    for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci))
      lines += fmt::format("{}{}\t{}\t{}\n", method.name, method.descriptor, bci,
                           describe_null_pointer(file.constants, method, method.code, bci).value_or("null"));
  }
  return lines;
}

// Rewrites a class whose last method has subroutines, and ends with its LineNumberTable. The class has no
// attributes.
std::string without_subroutines(const ClassFile& file) {
  const MethodInfo& method = file.methods.back();
  const auto inlined = inline_subroutines(method.code);
  const Code& code = inlined ? inlined->code : method.code;
  if (code.bytecode.size() <= longest_code_to_compare) compare_maps_with_loads(method, code);

  std::string body;
  append(body, code.max_stack, 2);
  append(body, code.max_locals, 2);
  append(body, code.bytecode.size(), 4);
  body.append(code.bytecode.begin(), code.bytecode.end());
  append(body, code.handlers.size(), 2);
  for (const ExceptionHandler& handler : code.handlers)
    for (const uint16_t value : {handler.start, handler.end, handler.target, handler.catch_type})
      append(body, value, 2);
  append(body, 1, 2);
  append(body, read_u2(&file.bytes[file.bytes.size() - 10 - 4 * method.code.line_numbers.size()]), 2);
  append(body, 2 + 4 * code.line_numbers.size(), 4);
  append(body, code.line_numbers.size(), 2);
  for (const LineNumber& entry : code.line_numbers) append(body, entry.start << 16 | entry.line, 4);

  constexpr size_t from_attribute_length_to_bytecode = 12;
  std::string result(file.bytes.data(), method.code.bytecode.data() - from_attribute_length_to_bytecode);
  append(result, body.size(), 4);
  result += body;
  append(result, 0, 2);
  return result;
}

std::string answer(Message request) {
  try {
    switch (request.letter) {
      case 'n': return list_null_pointer_messages(*parse_class_file(std::move(request.body), {}));
      case 's': return without_subroutines(*parse_class_file(std::move(request.body), {}));
      default: return judge(std::move(request.body), request.letter == 'i');
    }
  } catch (const ClassFileError& error) {
    return fmt::format("{}: {}", error.java_class, error.message);
  }
}

}  // namespace
}  // namespace fermata::vm

int main() {  // NOLINT(bugprone-exception-escape): ending the process is how the judge reports a broken pipe.
  while (auto request = fermata::vm::receive())
    fermata::vm::send('=', fermata::vm::answer(std::move(*request)));
}
