// The sizes of nurseries, for programs that are described by what they allocate and keep.
#include "heap/nursery_sizing.hpp"

#include <gtest/gtest.h>

namespace fermata::vm {
namespace {

constexpr HeapSettings defaults{.least_nursery_size = 384 * kib, .most_nursery_size = 384 * mib};

struct Program {
  size_t bytes_per_microsecond = 50;
  size_t lasting_per_mib = 4000;  // Objects that live on.
  size_t in_use = 0;              // Objects that are among the newest, and live at any moment.
  size_t root_work = 50;
};

// Returns the size of each nursery.
std::vector<size_t> run(NurserySizing& sizing, const Program& program, size_t collections) {
  constexpr size_t object_size = 32;
  std::vector<size_t> sizes;
  while (sizes.size() < collections) {
    const size_t size = sizes.emplace_back(sizing.size());
    const auto filling_nanoseconds = static_cast<int64_t>(size * 1000 / program.bytes_per_microsecond);
    const ScavengePlan plan = sizing.plan(size, filling_nanoseconds, false);
    const auto survivors_of = [&](size_t bytes) {
      return program.in_use + program.lasting_per_mib * bytes / mib;
    };
    const size_t work = survivors_of(size), newest = survivors_of(plan.newest_regions * Region::size);
    sizing.note({.has_evacuated = work <= plan.budget,
                 .nursery_bytes = size,
                 .copied_bytes = work * object_size,
                 .work = work,
                 .root_work = program.root_work,
                 .share_of_newest = static_cast<double>(newest) / static_cast<double>(work)});
  }
  return sizes;
}

size_t least_size_for(const Program& program, const HeapSettings& settings = defaults) {
  NurserySizing sizing(settings);
  return std::ranges::min(run(sizing, program, 100));
}

TEST(NurserySizing, ASlowProgramWithLastingSurvivorsSeldomHasAFullNursery) {
  NurserySizing sizing(defaults);
  const std::vector<size_t> sizes = run(sizing, {}, 10'000);
  EXPECT_GE(std::ranges::count(sizes, Region::size), 9'990);
}

TEST(NurserySizing, BriefStopsStayRare) {
  EXPECT_GT(least_size_for({.bytes_per_microsecond = 1000}), mib);
  EXPECT_GT(least_size_for({.root_work = 5000}), mib);
}

TEST(NurserySizing, ObjectsThatAreMerelyInUseAreNotTenuredMoreOften) {
  EXPECT_GE(least_size_for({.lasting_per_mib = 100, .in_use = 3000}), 4 * mib);
}

TEST(NurserySizing, FindsOutThatSurvivorsHaveCeasedToLast) {
  NurserySizing sizing(defaults);
  ASSERT_EQ(run(sizing, {}, 1000).back(), Region::size);
  EXPECT_EQ(run(sizing, {.lasting_per_mib = 0, .in_use = 3000}, 5000).back(), 16 * mib);
}

TEST(NurserySizing, ABurstOfAllocationEndsTheBriefStopsAtOnce) {
  NurserySizing sizing(defaults);
  ASSERT_EQ(run(sizing, {}, 1000).back(), Region::size);
  EXPECT_GT(run(sizing, {.bytes_per_microsecond = 1000}, 2).back(), mib);
}

TEST(NurserySizing, KeepsToWhatTheUserHasChosen) {
  HeapSettings settings = defaults;
  settings.pause_goal_nanoseconds = 1'000'000;
  EXPECT_GT(least_size_for({}, settings), mib);
  EXPECT_GE(
      least_size_for(
          {}, {.least_nursery_size = mib, .most_nursery_size = 384 * mib, .has_chosen_least_nursery = true}),
      mib);
}

}  // namespace
}  // namespace fermata::vm
