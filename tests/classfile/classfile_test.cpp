// What the comparisons with HotSpot cannot see: the contents of the descriptions that vm/classfile returns.
#include <gtest/gtest.h>

#include "classfile/bytecode.hpp"
#include "classfile/descriptor.hpp"
#include "classfile/null_pointer_message.hpp"
#include "classfile/reference_maps.hpp"
#include "classfile/subroutines.hpp"

namespace fermata::vm {
namespace {

using enum Opcode;
using Slots = std::vector<uint16_t>;

// Concatenates opcodes, single bytes and other data.
struct Data {
  Data(Opcode opcode) : bytes{static_cast<uint8_t>(opcode)} {}
  Data(int byte) : bytes{static_cast<uint8_t>(byte)} {}
  Data(std::string_view text) : bytes(text.begin(), text.end()) {}
  Data(std::initializer_list<Data> parts) {
    for (const Data& part : parts) bytes.insert(bytes.end(), part.bytes.begin(), part.bytes.end());
  }

  std::vector<uint8_t> bytes;
};

Data u2(size_t value) { return {static_cast<int>(value >> 8), static_cast<int>(value)}; }
Data u4(size_t value) { return {u2(value >> 16), u2(value)}; }

// Builds a class named Sample with one method.
class Sample {
 public:
  Data text(std::string_view value) { return constant({1, u2(value.size()), value}); }
  Data attribute(std::string_view name, const Data& body) {
    return {text(name), u4(body.bytes.size()), body};
  }

  const MethodInfo& parse(std::string_view descriptor, const Data& bytecode, const Data& handlers = {}) {
    const Data code = {u2(200),  u2(400), u4(bytecode.bytes.size()), bytecode, u2(handlers.bytes.size() / 8),
                       handlers, u2(0)};
    const Data rest = {u2(flags),
                       constant({7, text("Sample")}),
                       constant({7, text("java/lang/Object")}),
                       u2(0),
                       u2(0),
                       u2(1),
                       u2(method_flags),
                       text(method_name),
                       text(descriptor),
                       u2(2),
                       attribute("Code", code),
                       attribute("RuntimeVisibleAnnotations", annotations),
                       u2(0)};
    file = parse_class_file(Data{u4(0xCAFEBABE), u4(version), u2(count_), pool_, rest}.bytes, options);
    return file->methods[0];
  }

  ReferenceMap map_at(uint32_t bci) const {
    return compute_reference_map(file->constants, file->methods[0], file->methods[0].code, bci);
  }

  uint32_t version = 49;
  uint16_t flags = access::is_public, method_flags = access::is_static;
  std::string_view method_name = "run";
  Data annotations = u2(0);
  ParseOptions options;
  std::unique_ptr<ClassFile> file;

 private:
  Data constant(const Data& entry) {
    pool_ = {pool_, entry};
    return u2(count_++);
  }

  Data pool_ = {};
  size_t count_ = 1;
};

TEST(Descriptor, SplitsAndSpellsTypes) {
  const MethodDescriptor parts = split_method_descriptor("(J[[DLa)b;)[La/B;");
  EXPECT_EQ(parts.parameters, (std::vector<std::string_view>{"J", "[[D", "La)b;"}));
  EXPECT_EQ(external_type_name(parts.result), "a.B[]");
  EXPECT_EQ(external_type_name("V"), "void");
  EXPECT_EQ(parameter_slots("(J[[DLa)b;)V"), 4U);
}

TEST(Descriptor, KnowsClassNames) {
  for (const char* name : {"a", "a/b-c", "[[I", "[La/B;", "名前"})
    EXPECT_TRUE(is_valid_class_name(name)) << name;
  for (const char* name : {"", "a.b", "a//b", "a/", "[", "[V", "[La", "[I;", "La;"})
    EXPECT_FALSE(is_valid_class_name(name)) << name;
}

TEST(Parser, NormalizesTheFlagsOfOldClasses) {
  Sample sample;
  sample.flags = access::is_interface;
  sample.method_name = "<clinit>";
  sample.method_flags = access::is_native | access::is_private;
  EXPECT_EQ(sample.parse("()V", {return_}).flags, access::is_static);
  EXPECT_EQ(sample.file->flags, access::is_interface | access::is_abstract);
}

TEST(Parser, AcceptsPreviewClassesOnRequest) {
  Sample sample;
  sample.version = 0xFFFF0000 | 61;
  EXPECT_THROW(sample.parse("()V", {return_}), ClassFileError);
  sample.options.enable_preview = true;
  EXPECT_EQ(sample.parse("(JI)V", {return_}).argument_slots, 3);
}

TEST(Parser, RecordsVmAnnotationsOfPrivilegedClassesOnly) {
  Sample sample;
  const Data name = sample.text("value"), other = sample.text("LOther;");
  const Data nested = {other, u2(1), name, '[', u2(2), 'e', other, name, '@', other, u2(1), name, 's', name};
  sample.annotations = {u2(2), nested, sample.text("Ljdk/internal/vm/annotation/Hidden;"), u2(0)};
  EXPECT_EQ(sample.parse("()V", {return_}).vm_annotations, 0);
  sample.options.privileged = true;
  EXPECT_EQ(sample.parse("()V", {return_}).vm_annotations, vm_annotation::hidden);
}

TEST(ReferenceMap, DropsALocalThatDiffersBetweenPaths) {
  Sample sample;
  sample.parse("(I[I[I)V",
               {iload_0, ifeq, u2(5), iconst_0, istore_1, aconst_null, lconst_0, dup2_x1, return_});
  EXPECT_EQ(sample.map_at(4).locals, (Slots{1, 2}));
  const ReferenceMap end = sample.map_at(9);
  EXPECT_EQ(end.locals, Slots{2});
  EXPECT_EQ(end.stack, Slots{2});
  EXPECT_EQ(end.stack_depth, 5);
}

TEST(ReferenceMap, FollowsBackEdgesAndTwoSlotStores) {
  Sample sample;
  sample.parse("(I[I)V", {aconst_null, wide, astore, u2(300), lconst_0, lstore_0, goto_, u2(-2)});
  EXPECT_EQ(sample.map_at(5).locals, Slots{300});
}

TEST(ReferenceMap, HandlerSeesTheLocalsBeforeEachInstruction) {
  Sample sample;
  const Data bytecode = {iconst_0, istore_0, aconst_null, astore_0, iconst_0, istore_1, return_, athrow};
  sample.parse("([I[I)V", bytecode, {u2(0), u2(6), u2(7), u2(0)});
  EXPECT_EQ(sample.map_at(7).locals, Slots{1});
  EXPECT_EQ(sample.map_at(7).stack, Slots{0});
}

TEST(Subroutines, LeavesOtherCodeAlone) {
  Sample sample;
  EXPECT_EQ(inline_subroutines(sample.parse("()V", {bipush, jsr, return_}).code), nullptr);
}

TEST(Subroutines, ReturnsThroughTwoLevelsAndMovesScopes) {
  Sample sample;
  Code code = sample.parse("()V", {jsr_w, u4(6), return_, astore_0, jsr, u2(3), astore_1, nop, ret, 0}).code;
  code.local_variables = {{.start = 11, .length = 1, .name = 1, .descriptor = 1, .slot = 2}};
  const auto inlined = inline_subroutines(code);
  const Data entry = {aconst_null, goto_, u2(4), return_}, outer = {astore_0, aconst_null, goto_, u2(7)};
  const Data expected = {entry, outer, nop, goto_, u2(-7), astore_1, goto_, u2(-5)};
  EXPECT_EQ(inlined->bytecode, expected.bytes);
  ASSERT_EQ(inlined->code.local_variables.size(), 1U);
  EXPECT_EQ(inlined->code.local_variables[0].start, 10);
}

TEST(NullPointerMessage, StaysShortWhenAnExpressionIsReused) {
  Sample sample;
  Data bytecode = {aload_0, iconst_0};
  for (int level = 0; level < 5000; ++level) bytecode = {bytecode, aload_0, swap, aaload, iconst_0, iaload};
  bytecode = {bytecode, aaload, arraylength, ireturn};
  const MethodInfo& method = sample.parse("([[I)I", bytecode);
  const auto message =
      describe_null_pointer(sample.file->constants, method, method.code, bytecode.bytes.size() - 2);
  ASSERT_TRUE(message);
  EXPECT_TRUE(message->starts_with("Cannot read the array length because \"<parameter1>["));
  EXPECT_LT(message->size(), 2000U);
}

}  // namespace
}  // namespace fermata::vm
