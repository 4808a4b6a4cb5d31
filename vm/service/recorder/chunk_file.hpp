// One file of the repository: a header, and then one segment for each flush.
//
// A segment has the new events, the constants that they are the first in this chunk to need, the metadata if
// that has changed, and a copy of the header. The header itself is written last, and in one piece. So it only
// ever covers whole segments, whenever a reader comes or the process is killed.
//
// All is for the blocked state, and for one thread at a time.
#pragma once

#include <span>
#include <unordered_set>

#include "service/recorder/metadata.hpp"
#include "service/recorder/storage.hpp"

namespace fermata::vm::recorder {

// On both of a chunk's clocks.
struct Moment {
  int64_t ticks = 0, nanoseconds_since_epoch = 0;
};

// Calls `visit` for each event of the block whose type is known and that is well-formed.
void scan_events(const Block& block, const Metadata& metadata,
                 FunctionRef<void(std::string_view event, std::span<const ConstantKey>)> visit);

class ChunkFile {
 public:
  enum class Purpose : uint8_t {
    opening,
    flush,
    closing,
    closing_for_good  // Readers are not to wait for another chunk.
  };

  // Null if the file cannot be made; errno then says why.
  static std::unique_ptr<ChunkFile> create(const std::string& path, Moment start);
  ~ChunkFile();
  ChunkFile(const ChunkFile&) = delete;
  ChunkFile& operator=(const ChunkFile&) = delete;

  // False if the disk refuses; errno then says why. The file then stays as it was, except that it gets
  // closed. `metadata_number` changes whenever the metadata does.
  bool append(std::span<const Block> blocks, const Metadata& metadata, uint64_t metadata_number, Moment now,
              Purpose purpose);
  size_t size() const { return layout_.size; }

  // Marks the chunk that is being written as complete, so that tools do not wait for more. For a signal
  // handler.
  static void close_in_emergency();

 private:
  static constexpr size_t header_size = 68;

  // The offsets are from the start of the file.
  struct Layout {
    size_t size = header_size, last_checkpoint = 0, metadata = 0;
    uint64_t metadata_number = 0;
  };

  ChunkFile(int file, Moment start) : file_(file), start_(start) {}
  std::string header(const Layout& layout, Moment now, Purpose purpose) const;
  std::string begin_checkpoint(Layout& next, size_t offset, Moment now, uint8_t kind) const;
  std::string pools_of(std::vector<ConstantKey> wanted);
  bool write_at(size_t offset, std::string_view bytes) const;

  const int file_;
  const Moment start_;
  Layout layout_;
  uint8_t generation_ = 0;
  std::unordered_set<ConstantKey, ConstantKey::Hash> written_constants_;
};

}  // namespace fermata::vm::recorder
