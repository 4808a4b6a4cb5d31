// A sample's weight is what its thread has allocated since its last one, so the weights add up to all that
// was allocated. For each site to get its true share, every byte must have the same chance of being sampled.
// So the throttle sets that chance by the recent rate of allocation, and does not just take the first comers.
#include "service/recorder/allocation_samples.hpp"

#include <random>

#include "service/recorder/descriptions.hpp"
#include "service/recorder/event.hpp"
#include "threads/events.hpp"

namespace fermata::vm::recorder {
namespace {

constinit EventKind allocation_sample{"jdk.ObjectAllocationSample"},
    in_new_buffer{"jdk.ObjectAllocationInNewTLAB"}, outside_buffer{"jdk.ObjectAllocationOutsideTLAB"};

// Buffers are too small for a look at the clock with each.
constexpr uint64_t mean_bytes_between_candidates = 128 * kib;

// All that the refill of a buffer has to look at, as a rule, in one word. Relaxed: a thread that sees it late
// reports a few allocations more or less.
struct alignas(uint32_t) Interest {
  uint16_t recording = 0;  // Counts the times that sampling has begun.
  bool wants_samples = false, wants_all = false;
};
constinit std::atomic<Interest> interest;

// The amounts are of AllocationBuffer::bytes_allocated.
struct Progress {
  uint16_t recording = 0;
  uint64_t last_sample = 0, last_candidate = 0, next_candidate = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Progress progress;

class Throttle {
 public:
  struct Verdict {
    bool is_sampled;
    uint64_t bytes_to_next_candidate;
  };

  // For an allocation that stands for so many bytes.
  Verdict judge(uint64_t bytes, int64_t now) {
    const std::lock_guard lock(lock_);
    return {admits(static_cast<double>(bytes), now), random_() % (2 * mean_bytes_between_candidates)};
  }

 private:
  bool admits(double bytes, int64_t now) {
    constexpr double shortest_window = 100e6;
    // Chance alone should seldom bring a window to its limit.
    constexpr double share_aimed_at = 0.8;
    const auto most = static_cast<double>(allocation_sample.chosen().most_events);
    const double period = static_cast<double>(allocation_sample.chosen().period) * 1e6;
    if (most <= 0 || period <= 0) return most < 0;
    const double window = std::max(shortest_window, period / most), budget = most * window / period;
    if (const auto elapsed = static_cast<double>(now - window_start_); elapsed >= window) {
      expected_bytes_ = std::exchange(window_bytes_, 0) * window / elapsed;
      window_start_ = now;
      samples_ = 0;
    }
    window_bytes_ += bytes;
    const double chance = share_aimed_at * budget * bytes / std::max(expected_bytes_, window_bytes_);
    if (samples_ >= std::round(budget) || std::uniform_real_distribution()(random_) >= chance) return false;
    ++samples_;
    return true;
  }

  Mutex<LockRank::recorder_settings> lock_;
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): it only has to break up the program's rhythms.
  std::minstd_rand random_;
  int64_t window_start_ = 0;
  double expected_bytes_ = 0, window_bytes_ = 0, samples_ = 0;
};

[[gnu::noinline]] void consider_sample(JavaThread& thread, Ref object, size_t size, uint16_t recording) {
  const uint64_t allocated = thread.carrier.allocation_buffer.bytes_allocated();
  Progress& own = progress;
  if (own.recording != recording || allocated < own.last_candidate)
    own = {recording, allocated - size, allocated - size, 0};
  static Throttle throttle;
  const Interval now = Interval::now();
  const Throttle::Verdict verdict =
      throttle.judge(allocated - std::exchange(own.last_candidate, allocated), now.start);
  own.next_candidate = allocated + verdict.bytes_to_next_candidate;
  if (!verdict.is_sampled) return;
  commit(allocation_sample.id(), thread, now,
         {{"objectClass", describe_class(object->klass())},
          {"weight", allocated - std::exchange(own.last_sample, allocated)}});
}

[[gnu::noinline]] void record_each(JavaThread& thread, Ref object, size_t size, size_t buffer_size) {
  const EventKind& kind = buffer_size != 0 ? in_new_buffer : outside_buffer;
  if (!kind.is_wanted()) return;
  commit(kind.id(), thread, Interval::now(),
         {{"objectClass", describe_class(object->klass())},
          {"allocationSize", size},
          {"tlabSize", buffer_size}});
}

}  // namespace

void review_allocation_settings() {
  static Mutex<LockRank::recorder_settings> lock;
  const std::lock_guard held(lock);
  const Interest earlier = interest.load(std::memory_order_relaxed);
  Interest now{earlier.recording, allocation_sample.is_wanted(),
               in_new_buffer.is_wanted() || outside_buffer.is_wanted()};
  if (now.wants_samples && !earlier.wants_samples) ++now.recording;
  interest.store(now, std::memory_order_relaxed);
  const bool listens = now.wants_samples || now.wants_all;
  if (listens != (earlier.wants_samples || earlier.wants_all))
    listens ? ++allocation_listeners : --allocation_listeners;
}

void record_allocation(JavaThread& thread, Ref object, size_t size, size_t buffer_size) {
  const Interest wanted = interest.load(std::memory_order_relaxed);
  const uint64_t allocated = thread.carrier.allocation_buffer.bytes_allocated();
  // The count starts over when a thread attaches again.
  const bool is_between_candidates = progress.recording == wanted.recording &&
                                     allocated >= progress.last_candidate &&
                                     allocated < progress.next_candidate;
  if (wanted.wants_samples && !is_between_candidates) consider_sample(thread, object, size, wanted.recording);
  if (wanted.wants_all) record_each(thread, object, size, buffer_size);
}

}  // namespace fermata::vm::recorder
