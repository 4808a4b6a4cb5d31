#include "jit/x86/merge_fences.hpp"

#include <fmt/core.h>

#include "graph_text.hpp"

namespace fermata::vm::jit {
namespace {

class MergeFences : public GraphTest {
 protected:
  // Whether a volatile store keeps its fence before the nodes of `rest`.
  bool keeps_fence_before(std::string_view rest) {
    const std::string text =
        after(merge_fences, fmt::format("v0 = parameter.ref\nstore I #16 sequential v0 0 1\n{}", rest));
    EXPECT_EQ(count_of("#16 sequential", text) + count_of("#16 release", text), 1) << text;
    return count_of("#16 sequential", text) == 1;
  }
};

TEST_F(MergeFences, ALaterLockedInstructionServes) {
  for (const char* node :
       {"store I #20 sequential v0 0 1", "fence sequential", "v1 = fetch_add.i32 I #20 sequential v0 0 1"}) {
    EXPECT_FALSE(keeps_fence_before(fmt::format("v2 = load.i32 I #24 v0 0\n{}\nreturn", node))) << node;
  }
}

TEST_F(MergeFences, NotAfterAnOrderedLoadOrAReturn) {
  EXPECT_TRUE(keeps_fence_before("return"));
  for (const char* node : {"v1 = load.i32 I #24 sequential v0 0", "v1 = load.i32 I #24 acquire v0 0",
                           "v1 = load.i32 I #24 opaque v0 0", "fence acquire", "pause"}) {
    EXPECT_TRUE(keeps_fence_before(fmt::format("{}\nfence sequential\nreturn", node))) << node;
  }
}

TEST_F(MergeFences, EveryWayNeedsOne) {
  const auto with = [](std::string_view second_way) {
    return fmt::format("branch equal v0 null B1 B2\nB1\nfence sequential\nreturn\nB2\n{}", second_way);
  };
  EXPECT_FALSE(keeps_fence_before(with("fence sequential\nreturn")));
  EXPECT_TRUE(keeps_fence_before(with("return")));
}

TEST_F(MergeFences, AnUnlockThatServesIsToldSo) {
  EXPECT_FALSE(keeps_fence_before("unlock v0\nreturn"));
  EXPECT_EQ(count_of("unlock sequential", printed()), 1) << printed();
}

}  // namespace
}  // namespace fermata::vm::jit
