#include "heap/census.hpp"

#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

void Census::examine(Object* object, Report report) const {
  // A pinned object gets its class a moment after its cell.
  if (object->class_id != 0 && object->klass()->is_subtype_of(wanted_))
    report(spaces_.barrier.keep_alive(object));
}

bool Census::advance_pass(Report report) {
  constexpr size_t bytes_per_step = 2 * kib;
  const BlockSpace& blocks = spaces_.blocks;
  if (next_offset_ == 0) pass_began_ = blocks.filling();
  if (next_offset_ >= blocks.extent().size) {
    covered_ = pass_began_;
    next_offset_ = 0;
    ++passes_;
    return false;
  }
  const AddressRange range{blocks.extent().start + next_offset_, bytes_per_step};
  if (blocks.last_filling(range.start) <= covered_) {
    next_offset_ = align_up(next_offset_ + 1, BlockSpace::block_size);
  } else {
    blocks.for_each_object_in(range, [&](Object* object) { examine(object, report); });
    next_offset_ += bytes_per_step;
  }
  return true;
}

bool Census::advance(Report report) {
  constexpr size_t most_passes = 3;
  const std::lock_guard lock(spaces_.lock);
  return advance_pass(report) || (passes_ < most_passes && covered_ != spaces_.blocks.filling());
}

void Census::finish(Report report) {
  assert_world_is_stopped();
  const std::lock_guard lock(spaces_.lock);  // The sweep goes on.
  while (covered_ != spaces_.blocks.filling() && advance_pass(report)) {
  }
  for (AddressRange range : spaces_.young.used_ranges()) {
    while (range.size != 0) {
      if (Object* object = take_first_object(range)) examine(object, report);
    }
  }
  spaces_.large.for_each_unfreed_object([&](Object* object) { examine(object, report); });
}

}  // namespace fermata::vm
