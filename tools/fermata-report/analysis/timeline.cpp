// A slice's index is its time divided by the width, so slices can be added at either end.
#include "analysis/timeline.hpp"

#include <algorithm>

namespace fermata::report {
namespace {

void keep_least(Bytes& least, Bytes size) {
  if (size != unknown && (least == unknown || size < least)) least = size;
}

void add_heap(Timeline::Slice& slice, const SizeChange& heap, Bytes live) {
  slice.heap.before = std::max({slice.heap.before, heap.before, heap.after});
  slice.heap.capacity = std::max(slice.heap.capacity, heap.capacity);
  keep_least(slice.heap.after, heap.after);
  keep_least(slice.live, live);
}

}  // namespace

Timeline::Slice& Timeline::extend_to(Nanos at) {
  if (slices_.empty()) first_index_ = at >> width_bits_;
  const auto span_with = [&](int64_t index) {
    return std::max(index + 1, first_index_ + std::ssize(slices_)) - std::min(index, first_index_);
  };
  while (span_with(at >> width_bits_) > static_cast<int64_t>(max_slices)) widen();
  const int64_t index = at >> width_bits_;
  if (index < first_index_) {
    slices_.insert(slices_.begin(), first_index_ - index, Slice());
    first_index_ = index;
  }
  slices_.resize(span_with(index));
  return slices_[index - first_index_];
}

void Timeline::widen() {
  const int64_t offset = first_index_ & 1;
  std::vector<Slice> wider((slices_.size() + offset + 1) / 2);
  for (size_t index = 0; index < slices_.size(); ++index) {
    const Slice& half = slices_[index];
    Slice& whole = wider[(index + offset) / 2];
    if (whole.count == 0 || half.longest.stop.total > whole.longest.stop.total) whole.longest = half.longest;
    if (half.longest_stall.duration > whole.longest_stall.duration) whole.longest_stall = half.longest_stall;
    whole.count += half.count;
    whole.stall_count += half.stall_count;
    whole.paused += half.paused;
    whole.restarts |= half.restarts;
    add_heap(whole, half.heap, half.live);
  }
  slices_ = std::move(wider);
  first_index_ >>= 1;
  ++width_bits_;
}

Timeline::Slice& Timeline::slice_of(Moment moment, const Timestamp& time) {
  Slice& slice = slice_at(moment.at);
  if (moment.run > last_run_) [[unlikely]] {
    slice.restarts |= last_run_ >= 0;
    last_run_ = moment.run;
  }
  if (!time.is_known()) return slice;
  if (moment.at < first_at_) [[unlikely]] {
    first_at_ = moment.at;
    first_time_ = time;
  }
  if (moment.at >= last_at_) {
    last_at_ = moment.at;
    last_time_ = time;
  }
  return slice;
}

void Timeline::add(const Stop& stop, int64_t number) {
  const Nanos end = stop.moment.at;
  Nanos begin = end - stop.total;
  slice_at(begin);
  Slice& slice = slice_of(stop.moment, stop.time);
  if (slice.count == 0 || stop.total > slice.longest.stop.total) slice.longest = {stop, number};
  ++slice.count;
  for (Slice* covered = &slice_at(begin); begin < end; ++covered) {
    const Nanos part = std::min(end, (begin | (slice_width() - 1)) + 1) - begin;
    covered->paused = std::min(covered->paused + part, slice_width());
    begin += part;
  }
}

void Timeline::add(const Stall& stall) {
  Slice& slice = slice_of(stall.moment, stall.time);
  if (slice.stall_count++ == 0 || stall.duration > slice.longest_stall.duration) slice.longest_stall = stall;
}

void Timeline::add(const Collection& collection, Bytes live) {
  add_heap(slice_of(collection.moment, collection.time), collection.heap, live);
}

}  // namespace fermata::report
