#include "service/recorder/recorder.hpp"

#include "objects/loader.hpp"
#include "service/recorder/chunk_file.hpp"
#include "service/recorder/event_classes.hpp"
#include "service/recorder/natives.hpp"
#include "service/recorder/output.hpp"
#include "service/recorder/settings.hpp"
#include "threads/events.hpp"

namespace fermata::vm::recorder {

void prepare() {
  events.class_derived = complete_event_class;
  events.class_initializing = [](JavaThread& thread, Class& klass) {
    if (klass.name == natives_class && klass.loader->is_boot()) bind_natives(thread, klass);
    register_event_class(thread, klass);
  };
}

void finish(JavaThread& thread) {
  if (!settings.is_recording) return;
  mark_chunk_final(thread);
  end_recording(thread);
}

void finish_in_emergency() { ChunkFile::close_in_emergency(); }

}  // namespace fermata::vm::recorder
