#include "service/recorder/output.hpp"

#include <fmt/core.h>

#include <cstring>

#include "logging/log.hpp"
#include "service/recorder/chunk_file.hpp"
#include "service/recorder/constants.hpp"
#include "service/recorder/event.hpp"
#include "threads/states.hpp"

namespace fermata::vm::recorder {
namespace {

constinit EventKind data_loss{"jdk.DataLoss"};

// Both change under Output::lock, and are read without it. Their accesses pair with each other.
constinit std::atomic<int64_t> current_start{0};
constinit std::atomic<size_t> current_size{0};

class Output {
 public:
  Mutex<LockRank::recording_file> lock;  // Taken only in the blocked state.
  bool is_final = false;

  void store_metadata(std::string_view descriptor) {
    metadata_ = std::make_shared<const Metadata>(descriptor);
    ++metadata_number_;
    if (first_metadata_ != nullptr) return;
    first_metadata_ = metadata_;
    set_vm_metadata(*first_metadata_);
  }

  void switch_to(const std::optional<std::string>& path) {
    // A chunk ends when the next begins, and after all of its events.
    const std::vector<Block> blocks = file_ != nullptr ? take_events() : std::vector<Block>();
    const Moment moment = now();
    const bool was_final = std::exchange(is_final, false);
    if (file_ != nullptr)
      append(blocks, moment, was_final ? ChunkFile::Purpose::closing_for_good : ChunkFile::Purpose::closing);
    file_.reset();
    current_size = 0;
    current_start = moment.nanoseconds_since_epoch;
    if (path) {
      path_ = *path;
      has_warned_ = false;
      file_ = ChunkFile::create(path_, moment);
      file_ != nullptr ? append({}, moment, ChunkFile::Purpose::opening) : warn();
    }
    set_has_disk(file_ != nullptr);
  }

  void flush() {
    if (file_ != nullptr) {
      const std::vector<Block> blocks = take_events();
      append(blocks, now(), ChunkFile::Purpose::flush);
    }
    if (!are_many_constants_new()) return;
    for (const Block& block : gather_events(/*takes=*/false)) {
      scan_events(block, *metadata_, [](std::string_view, std::span<const ConstantKey> references) {
        std::ranges::for_each(references, use_constant);
      });
    }
    drop_unused_constants();
  }

  bool has_file() const { return file_ != nullptr; }

 private:
  // Readers order chunks by their start, so this never goes back, even if the system's clock does.
  Moment now() {
    const int64_t ticks = uptime_nanoseconds();
    latest_time_ = std::max(read_clock(CLOCK_REALTIME), latest_time_ + 1);
    return {ticks, latest_time_};
  }

  std::vector<Block> take_events() {
    if (const size_t lost = take_lost_bytes(); lost != 0) {
      total_lost_ += lost;
      if (data_loss.is_wanted())
        commit_without_thread(data_loss.id(), Interval::now(), {{"amount", lost}, {"total", total_lost_}});
    }
    return gather_events(/*takes=*/true);
  }

  void append(std::span<const Block> blocks, Moment moment, ChunkFile::Purpose purpose) {
    if (!file_->append(blocks, *metadata_, metadata_number_, moment, purpose)) {
      warn();
      for (const Block& block : blocks) note_lost_bytes(block->size());
    }
    current_size = file_->size();
  }

  void warn() {
    if (std::exchange(has_warned_, true)) return;
    write_log(LogTopic::recorder_warning, fmt::format("Events are being lost, since {} cannot be written: {}",
                                                      path_, std::strerror(errno)));
  }

  std::shared_ptr<const Metadata> metadata_, first_metadata_;
  uint64_t metadata_number_ = 0;
  std::unique_ptr<ChunkFile> file_;
  std::string path_;
  bool has_warned_ = false;
  int64_t latest_time_ = 0;
  size_t total_lost_ = 0;
};

void with_output(JavaThread& thread, FunctionRef<void(Output&)> use) {
  static Output& output = immortal<Output>();
  const BlockedScope blocked(thread);
  const std::lock_guard lock(output.lock);
  use(output);
}

}  // namespace

void store_metadata(JavaThread& thread, std::string_view descriptor) {
  with_output(thread, [&](Output& output) { output.store_metadata(descriptor); });
}

void set_output(JavaThread& thread, const std::optional<std::string>& path) {
  with_output(thread, [&](Output& output) {
    // What was committed while the last recording ended belongs to none.
    if (!settings.is_recording) gather_events(/*takes=*/true);
    output.switch_to(path);
  });
}

void mark_chunk_final(JavaThread& thread) {
  with_output(thread, [](Output& output) { output.is_final = true; });
}

void flush_output(JavaThread& thread) {
  with_output(thread, [](Output& output) { output.flush(); });
}

void end_output(JavaThread& thread) {
  with_output(thread, [](Output& output) {
    if (output.has_file()) output.switch_to(std::nullopt);
    gather_events(/*takes=*/true);
  });
}

int64_t chunk_start() { return current_start; }

bool is_chunk_full() { return current_size > settings.chunk_size; }

}  // namespace fermata::vm::recorder
