#include "service/recorder/chunk_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "platform/files.hpp"
#include "service/recorder/constants.hpp"
#include "service/recorder/kill_mark.hpp"
#include "service/recorder/records.hpp"

namespace fermata::vm::recorder {
namespace {

constexpr uint64_t metadata_event = 0, checkpoint_event = 1;
constexpr uint8_t plain_checkpoint = 0, ends_flush = 1, has_header = 2;

// The header's state is 0 once the chunk is complete. Until then it counts the flushes, and never comes to
// 255.
constexpr size_t state_offset = 64;
constexpr uint8_t complete = 0, last_generation = 254;
constexpr uint16_t has_compressed_integers = 1, is_final = 2;

// For close_in_emergency, with whose loads the stores pair.
constinit std::atomic<int> open_file{-1};
constinit std::atomic<size_t> open_file_size{0};

}  // namespace

void scan_events(const Block& block, const Metadata& metadata,
                 FunctionRef<void(std::string_view, std::span<const ConstantKey>)> visit) {
  std::vector<ConstantKey> references;
  for (std::string_view rest = *block; !rest.empty();) {
    const uint64_t size = Input(rest).number();
    if (size == 0 || size > rest.size()) return;
    const std::string_view event = rest.substr(0, size);
    rest.remove_prefix(size);
    Input input(event);
    input.number();
    const RecordType* type = metadata.find(input.number());
    if (type == nullptr) continue;
    references.clear();
    scan_value(input, *type, [&](ConstantKey key) { references.push_back(key); });
    if (!input.has_failed() && input.rest().empty()) visit(event, references);
  }
}

std::unique_ptr<ChunkFile> ChunkFile::create(const std::string& path, Moment start) {
  constexpr mode_t as_the_umask_allows = 0666;
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, as_the_umask_allows);
  return std::unique_ptr<ChunkFile>(file >= 0 ? new ChunkFile(file, start) : nullptr);
}

ChunkFile::~ChunkFile() {
  open_file = -1;
  keep_word_at_death();
  close(file_);
}

void ChunkFile::close_in_emergency() {
  const int file = open_file.exchange(-1);
  if (file < 0) return;
  std::ignore = ftruncate(file, static_cast<off_t>(open_file_size));
  std::ignore = pwrite(file, &complete, sizeof complete, state_offset);
}

bool ChunkFile::write_at(size_t offset, std::string_view bytes) const {
  return lseek(file_, static_cast<off_t>(offset), SEEK_SET) >= 0 && write_fully(file_, bytes);
}

std::string ChunkFile::header(const Layout& layout, Moment now, Purpose purpose) const {
  constexpr uint16_t major_version = 2, minor_version = 1;
  constexpr int64_t ticks_per_second = 1'000'000'000;
  static_assert(ticks_per_second % 256 == 0, "a kill clears its last byte");
  std::string bytes("FLR", sizeof "FLR");
  put_big_endian(bytes, major_version, sizeof major_version);
  put_big_endian(bytes, minor_version, sizeof minor_version);
  for (const size_t offset : {layout.size, layout.last_checkpoint, layout.metadata})
    put_big_endian(bytes, offset, sizeof offset);
  const int64_t duration = now.nanoseconds_since_epoch - start_.nanoseconds_since_epoch;
  for (const int64_t time : {start_.nanoseconds_since_epoch, duration, start_.ticks, ticks_per_second})
    put_big_endian(bytes, time, sizeof time);
  FERMATA_VM_ASSERT(bytes.size() == state_offset);
  put_byte(bytes, purpose >= Purpose::closing ? complete : generation_);
  put_byte(bytes, 0);
  put_big_endian(bytes, has_compressed_integers | (purpose == Purpose::closing_for_good ? is_final : 0),
                 sizeof is_final);
  return bytes;
}

// Each checkpoint has the distance to the one before it.
std::string ChunkFile::begin_checkpoint(Layout& next, size_t offset, Moment now, uint8_t kind) const {
  std::string body;
  put_number(body, checkpoint_event);
  put_number(body, now.ticks);
  put_number(body, 0);  // Its duration.
  const size_t previous = std::exchange(next.last_checkpoint, offset);
  put_number(body, previous != 0 ? previous - offset : 0);
  put_byte(body, kind);
  return body;
}

// Those constants and all that they refer to, but for what the chunk has already. Empty if that leaves none.
std::string ChunkFile::pools_of(std::vector<ConstantKey> wanted) {
  struct Pool {
    size_t count = 0;
    std::string entries;
  };
  std::map<uint64_t, Pool> pools;  // By type.
  while (!wanted.empty()) {
    const ConstantKey key = wanted.back();
    wanted.pop_back();
    const std::optional<Constant> constant =
        written_constants_.contains(key) ? std::nullopt : copy_constant(key);
    if (!constant) continue;
    written_constants_.insert(key);
    Pool& pool = pools[key.type];
    ++pool.count;
    put_number(pool.entries, key.id);
    pool.entries += constant->bytes;
    wanted.insert(wanted.end(), constant->references.begin(), constant->references.end());
  }
  std::string bytes;
  if (!pools.empty()) put_number(bytes, pools.size());
  for (const auto& [type, pool] : pools) {
    put_number(bytes, type);
    put_number(bytes, pool.count);
    bytes += pool.entries;
  }
  return bytes;
}

bool ChunkFile::append(std::span<const Block> blocks, const Metadata& metadata, uint64_t metadata_number,
                       Moment now, Purpose purpose) {
  std::string segment;
  std::vector<ConstantKey> wanted;
  // Most events refer to what those just before them did.
  RepeatFilter repeats;
  for (const Block& block : blocks) {
    scan_events(block, metadata, [&](std::string_view event, std::span<const ConstantKey> references) {
      segment += event;
      for (const ConstantKey key : references) {
        if (!repeats.has_seen(key)) wanted.push_back(key);
      }
    });
  }
  Layout next = layout_;
  const auto offset = [&] { return layout_.size + segment.size(); };
  if (const std::string pools = pools_of(std::move(wanted)); !pools.empty())
    put_event(segment, begin_checkpoint(next, offset(), now, plain_checkpoint) + pools);
  if (std::exchange(next.metadata_number, metadata_number) != metadata_number) {
    next.metadata = offset();
    std::string body;
    for (const uint64_t number :
         {metadata_event, static_cast<uint64_t>(now.ticks), uint64_t{0}, metadata_number})
      put_number(body, number);
    put_event(segment, body + metadata.descriptor());
  }

  // A stream over JMX rebuilds the file's header from this copy: one pool, with one constant, which is an
  // array.
  generation_ = generation_ % last_generation + 1;
  std::string last =
      begin_checkpoint(next, offset(), now, purpose == Purpose::flush ? has_header | ends_flush : has_header);
  for (const uint64_t number :
       {uint64_t{1}, vm_type("jdk.types.ChunkHeader").id, uint64_t{1}, uint64_t{1}, header_size})
    put_number(last, number);
  put_event(segment, last.append(header_size, '\0'));
  next.size = offset();
  const std::string new_header = header(next, now, purpose);
  segment.replace(segment.size() - header_size, header_size, new_header);

  // A reader that finds the file long enough for a header takes it for one, so the first comes with its
  // segment.
  const bool is_written = layout_.metadata == 0
                              ? write_at(0, header(layout_, now, Purpose::opening) + segment)
                              : write_at(layout_.size, segment);
  if (is_written && write_at(0, new_header)) {
    // The bytes around the state are zero anyway: the last of the ticks per second, and the two that follow.
    if (layout_.metadata == 0) clear_word_at_death(file_, state_offset - 1);
    layout_ = next;
    open_file_size = layout_.size;
    open_file = file_;
    return true;
  }
  const int error = errno;
  written_constants_.clear();
  // Readers take a complete chunk without metadata for a damaged file, and the JDK skips an empty one.
  const bool has_content = layout_.metadata != 0;
  std::ignore = ftruncate(file_, static_cast<off_t>(has_content ? layout_.size : 0));
  if (has_content && purpose >= Purpose::closing) write_at(0, header(layout_, now, purpose));
  errno = error;
  return false;
}

}  // namespace fermata::vm::recorder
