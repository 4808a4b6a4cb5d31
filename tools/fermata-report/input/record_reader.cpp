// Tells the three sorts of file apart, and numbers the lines.
#include "input/record_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "formats/jfr_chunk.hpp"
#include "formats/jfr_events.hpp"
#include "formats/lines.hpp"
#include "text/search.hpp"
#include "text/sorting.hpp"

namespace fermata::report {
namespace {

// A file that rotation has just begun may have such lines and no event yet.
bool has_collector_lines(std::string_view text) {
  return contains_any(text, {"][gc", "][safepoint", "][logging", "[GC", "[Full GC", "GC log file created"});
}

bool is_blank(std::string_view text) {
  constexpr std::string_view spaces_and_byte_order_mark = " \t\r\n\uFEFF";
  return text.find_first_not_of(spaces_and_byte_order_mark) == text.npos;
}

// Restarts and mixed JVMs step back too, but not nearly every time.
bool is_newest_first(const std::vector<Record>& records) {
  int64_t forward = 0, back = 0;
  std::map<std::string_view, const Record*> last_by_source;
  for (const Record& record : records) {
    if (!record.is_event()) continue;
    const Record* last = std::exchange(last_by_source[record.source], &record);
    if (last == nullptr) continue;
    const auto count_step = [&](int64_t from, int64_t to) {
      if (from == unknown || to == unknown) return false;
      forward += to > from;
      back += to < from;
      return true;
    };
    count_step(last->time.wall, record.time.wall) || count_step(last->time.uptime, record.time.uptime) ||
        count_step(last->id, record.id);
  }
  return back >= 2 && back > 4 * forward;
}

// The records of each line keep their order.
void reverse_lines(std::vector<Record>& records) { sort_stably(records, std::greater(), &Record::line); }

}  // namespace

RecordReader::RecordReader(const std::string& path)
    : source_(path),
      is_recording_(source_.starts_with(JfrChunk::magic)),
      chunks_(source_),
      parser_(source_, chunks_) {}

const Batch* RecordReader::next() {
  const bool has_more = is_recording_  ? next_of_recording()
                        : is_reversed_ ? next_of_reversed_log()
                                       : next_of_text();
  return has_more ? batch_.get() : nullptr;
}

bool RecordReader::next_of_text() {
  batch_ = parser_.next(std::move(batch_));
  if (!batch_) return false;
  batch_->lines_before = std::exchange(lines_read_, lines_read_ + batch_->line_count);
  const std::string_view text(batch_->text.data(), batch_->text.size());
  has_log_lines_ = has_log_lines_ || !batch_->records.empty() || has_collector_lines(text);
  has_text_ = has_text_ || !is_blank(text);
  if (++chunks_seen_ > 1 || !is_newest_first(batch_->records)) return true;
  read_whole_log();
  return next_of_reversed_log();
}

void RecordReader::read_whole_log() {
  is_reversed_ = true;
  reversed_.push_back(std::move(batch_));
  std::string buffer;
  size_t size = 0;
  while (const auto text = chunks_.next(buffer)) {
    size += text->size();
    if (size > max_reversed_log)
      throw std::runtime_error(
          fmt::format("{} has its newest line first, and is over {} MB; reverse it with tac", name(),
                      max_reversed_log >> 20));
    Batch& batch = *reversed_.emplace_back(std::make_unique<Batch>());
    batch.buffer.assign(text->data(), text->size());
    batch.lines_before = lines_read_;
    lines_read_ += static_cast<uint32_t>(std::ranges::count(batch.buffer, '\n'));
  }
}

bool RecordReader::next_of_reversed_log() {
  if (reversed_.empty()) return false;
  batch_ = std::move(reversed_.back());
  reversed_.pop_back();
  // The file's first chunk has been parsed already.
  if (!reversed_.empty()) parse_lines(batch_->buffer, batch_->records);
  reverse_lines(batch_->records);
  batch_->position = source_.position();
  return true;
}

bool RecordReader::next_of_recording() try {
  if (!batch_) batch_ = std::make_unique<Batch>();
  std::string& chunk = batch_->buffer;
  chunk.resize(JfrChunk::header_size);
  const size_t got = source_.read(chunk.data(), chunk.size());
  if (got == 0) return false;
  is_truncated_ = true;
  if (got < chunk.size()) return false;
  const uint64_t size = JfrChunk::size_of(chunk);
  if (!JfrChunk::is_readable(chunk)) return false;
  if (size > max_recording_chunk)
    throw DamagedRecording(fmt::format("a chunk is over {} MB", max_recording_chunk >> 20));
  // It grows with what is there, so a header alone cannot claim the memory.
  while (chunk.size() < size) {
    const size_t known = chunk.size();
    chunk.resize(std::min<size_t>(size, known + (1 << 20)));
    if (source_.read(&chunk[known], chunk.size() - known) < chunk.size() - known) return false;
  }
  is_truncated_ = false;
  parse_recording(chunk, batch_->records, batch_->names);
  batch_->position = source_.position();
  return true;
} catch (const DamagedRecording& damage) {
  throw std::runtime_error(fmt::format("cannot read the Flight Recorder file {}: {}", name(), damage.what()));
}

void RecordReader::add_facts(LogFacts& facts) const {
  facts.overlong_lines += chunks_.overlong_lines();
  if (source_.truncated() || is_truncated_) facts.truncated_files.push_back(name());
  if (has_text_ && !has_log_lines_) facts.unrecognized_files.push_back(name());
  if (is_reversed_) facts.reversed_files.push_back(name());
  facts.has_recording |= is_recording_;
}

}  // namespace fermata::report
