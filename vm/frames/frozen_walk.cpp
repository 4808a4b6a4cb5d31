#include "frames/frozen_walk.hpp"

#include "frames/frozen_stack.hpp"
#include "objects/class_history.hpp"

namespace fermata::vm {

using frozen::Reader, frozen::Record;

FrozenWalk::FrozenWalk(Handle chunk, FrozenFrames::Position position) : first_chunk_(chunk) {
  describe({chunk.get(), position});
}

FrozenFrames FrozenWalk::here() const {
  Ref chunk = first_chunk_.get();
  for (size_t count = 0; count < chunks_passed_; ++count) chunk = frozen::chunk_fields::parent.get(chunk);
  return {chunk, position_};
}

void FrozenWalk::describe(const FrozenFrames& frames) {
  has_frame_ = frames.chunk != nullptr;
  if (!has_frame_) return;
  const Reader reader(frames);
  position_ = frames.position;
  redefinitions_ = reader.summary().redefinitions;
  code_ = reader.record().is_compiled() ? &reader.record().code() : nullptr;
  if (code_ != nullptr) {
    site_ = &code_->site_at(reader.record().return_address());
  } else {
    method_ = reader.frame().method;
    bci_ = reader.frame().bci();
  }
}

void FrozenWalk::next() {
  const FrozenFrames frames = here();
  Reader reader(frames);
  do {
    reader.next();
  } while (reader && reader.record().kind == Record::monitor);
  if (!reader) ++chunks_passed_;
  describe(reader ? FrozenFrames{frames.chunk, reader.position()} : frozen::frames_below(frames.chunk));
}

Slot FrozenWalk::value_at(Location location) const {
  if (location.kind > Location::in_frame) return code_->constant_at(location);
  const Reader reader(here());
  if (location.kind == Location::in_register) return reader.word(location.index);
  // The frame's words end with the payload.
  return reader.word(reader.record().size - code_->frame_words + location.index);
}

Method* FrozenWalk::method_of(const Scope& scope) const { return method_as_of(scope.method, redefinitions_); }
Method* FrozenWalk::method() const { return method_as_of(method_, redefinitions_); }

Slot FrozenWalk::local(size_t index) const { return Reader(here()).word(index); }

void FrozenWalk::for_each_monitor(FunctionRef<void(Object*)> visit) const {
  Reader reader(here());
  for (reader.next(); reader && reader.record().kind == Record::monitor; reader.next())
    visit(reader.word(0).as<Object*>());
}

}  // namespace fermata::vm
