// Each test breaks one rule of the intermediate form. The other tests of this folder verify sound graphs.
#include "graph_text.hpp"

namespace fermata::vm::jit {
namespace {

class VerifyGraph : public GraphTest {
 protected:
  void expect_refusal(const char* rule, std::string_view text) {
    read(text);
    EXPECT_DEATH(verify_graph(*graph_, "the test"), rule) << text;
  }
};

TEST_F(VerifyGraph, RefusesAUseThatItsValueDoesNotDominate) {
  expect_refusal("after the test, at v[0-9]+: an input does not dominate its use", R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    v1 = negate.i32 v0
    jump B3
    B2
    jump B3
    B3
    return v1)");
}

TEST_F(VerifyGraph, RefusesACriticalEdge) {
  expect_refusal("an edge is critical", R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    jump B2
    B2
    return)");
}

TEST_F(VerifyGraph, RefusesMalformedNodes) {
  expect_refusal("kinds differ", "v0 = parameter.i32\n v1 = add.i32 v0 1L\n return");
  expect_refusal("the state is missing", "poll\n return");
  expect_refusal("the block ends in the wrong place", "return\n return");
  expect_refusal("differ in number", "jump B1\n B1\n v0 = phi.i32 1 2\n return");
}

TEST_F(VerifyGraph, RefusesAnOrderThatMeansNothing) {
  expect_refusal("memory order", "v0 = load.i32 I release thread 0\n return");
  expect_refusal("memory order", "store I acquire thread 0 1\n return");
  expect_refusal("memory order", "v0 = fetch_add.i32 I thread 0 1\n return");
  expect_refusal("memory order", "fence\n return");
}

TEST_F(VerifyGraph, RefusesAnEncodedReferenceAcrossASafepointOrInAState) {
  expect_refusal("may cross a safepoint", "t0 = load.i64 J thread 0\n poll []\n v1 = copy.ref t0\n return");
  expect_refusal("is in a state", "t0 = load.i64 J thread 0\n trap [t0]");
}

TEST_F(VerifyGraph, RefusesTwoTemporariesAtOnce) {
  expect_refusal("a temporary has been overwritten", R"(
    t0 = load.i64 J thread 0
    t1 = load.i64 J #8 thread 0
    v2 = add.i64 t0 t1
    return)");
}

TEST_F(VerifyGraph, RefusesAnUninitializedObjectThatTheSlowPathWouldFind) {
  expect_refusal("the node must not be skipped", R"(
    v0 = load.i64 J thread 0
    slow_path_if equal v0 0L
    v1 = copy.ref v0
    slow: t2 = runtime_call.ref []
    v3 = rejoin.ref v1 t2
    return)");
}

TEST_F(VerifyGraph, RefusesMalformedSlowPaths) {
  expect_refusal("nothing leads to the slow path", "slow: pause\n rejoin\n return");
  expect_refusal("there is no slow path to rejoin", "rejoin\n return");
  expect_refusal("does not rejoin", "slow_path_if equal thread 0L\n slow: pause\n return");
  expect_refusal("not computed on this path", R"(
    slow_path_if equal thread 0L
    slow: v0 = load.i32 I thread 0
    rejoin
    return v0)");
}

}  // namespace
}  // namespace fermata::vm::jit
