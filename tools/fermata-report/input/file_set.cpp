// Orders the files by how they open, and merges those that overlap.
#include "input/file_set.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <tuple>

#include "input/fingerprint.hpp"
#include "input/record_reader.hpp"

namespace fermata::report {
namespace {

using Clock = Nanos Timestamp::*;

// Overlapping globs and links such as `latest.log` name one file twice. The first name stays.
void drop_repeated_files(std::vector<std::string>& paths) {
  std::set<std::pair<dev_t, ino_t>> seen;
  std::erase_if(paths, [&](const std::string& path) {
    struct stat status {};
    // A path that leads nowhere stays too, so that reading it gives the error.
    return path != "-" && stat(path.c_str(), &status) == 0 &&
           !seen.emplace(status.st_dev, status.st_ino).second;
  });
}

// Unknown for a pipe, which can be read only once.
int64_t size_of(const std::string& path) {
  struct stat status {};
  return path != "-" && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size
                                                                                    : unknown;
}

struct File {
  std::string path;
  int64_t size = unknown;
  // How it opens.
  std::optional<Timestamp> start{};
  std::optional<Fingerprint> first_stop{}, first_collection{};
  bool has_stop_lines = false;

  std::unique_ptr<RecordReader> reader{};
  std::span<const Record> unread{};
  Place origin{};
  int64_t position = 0;
  Nanos now = 0;  // The time of its next event.
  bool drops_event = false;

  bool has_only_stops() const { return first_stop && !first_collection; }
  bool has_only_collections() const { return first_collection && !first_stop; }

  void look_at_opening() {
    constexpr int chunks_to_search = 16;
    const bool can_reopen = size != unknown;
    reader = std::make_unique<RecordReader>(path);
    for (int searched = 0; !start && searched < (can_reopen ? chunks_to_search : 1); ++searched) {
      const Batch* batch = reader->next();
      if (batch == nullptr) break;
      take(*batch);
      for (auto rest = unread; !rest.empty(); rest = rest.subspan(1)) {
        const Record& record = rest[0];
        if (!record.is_event() || record.kind == Record::Kind::timeout) continue;
        const bool is_stop = record.kind == Record::Kind::stop;
        if (!start || !start->is_known()) start = record.time;
        if (auto& first = is_stop ? first_stop : first_collection; !first) first.emplace(rest);
        has_stop_lines |= is_stop && !is_table(record.form);
      }
    }
    if (!can_reopen) return;
    reader.reset();
    unread = {};
    position = 0;
  }

  void take(const Batch& batch) {
    unread = batch.records;
    origin.line = batch.lines_before;
    position = batch.position;
  }
};

bool could_be_one_jvm(const Timestamp& one, const Timestamp& other) {
  if (std::min({one.wall, one.uptime, other.wall, other.uptime}) == unknown) return true;
  return std::abs((one.wall - one.uptime) - (other.wall - other.uptime)) < second;
}

class FileSet {
 public:
  FileSet(const std::vector<std::string>& paths, RecordSink& sink, LogFacts& facts,
          const ProgressCallback& progress)
      : sink_(sink), facts_(facts), progress_(progress) {
    for (const std::string& path : paths) {
      const int64_t size = size_of(path);
      size_ = size == unknown || size_ == unknown ? unknown : size_ + size;
      waiting_.push_back({path, size});
      if (paths.size() > 1) waiting_.back().look_at_opening();
    }
    sort_oldest_first();
    facts.is_unaligned = clock_ == nullptr && std::ranges::any_of(waiting_, &File::has_stop_lines) &&
                         std::ranges::any_of(waiting_, &File::has_only_collections);
  }

  void read() {
    while (!waiting_.empty() || !open_.empty()) {
      if (open_.empty()) {
        sink_.begin_file();
        recent_.clear();
        open(0, 0);
        continue;
      }
      // A collector logs its pause before the stop's line. Of two copies, the larger has more details.
      const auto file = std::ranges::min_element(open_, {}, [](const File& each) {
        return std::tuple(each.now, each.has_only_stops(), -each.size);
      });
      if (!file->unread.empty())
        pass_on_some(*file);
      else if (!refill(*file))
        open_.erase(file);
    }
  }

 private:
  // HotSpot reuses the numbers of rotated files in a ring, so only the contents tell their order.
  void sort_oldest_first() {
    for (const Clock clock : {&Timestamp::wall, &Timestamp::uptime}) {
      if (std::ranges::any_of(waiting_,
                              [&](auto& file) { return file.start && (*file.start).*clock == unknown; }))
        continue;
      clock_ = clock;
      std::ranges::sort(waiting_, {}, [&](const File& file) {
        return std::pair(file.start ? (*file.start).*clock : INT64_MAX, std::string_view(file.path));
      });
      return;
    }
  }

  void open(size_t index, Nanos now) {
    File& file = open_.emplace_back(std::move(waiting_[index]));
    waiting_.erase(waiting_.begin() + static_cast<ptrdiff_t>(index));
    if (!file.reader) file.reader = std::make_unique<RecordReader>(file.path);
    file.origin.file = static_cast<uint32_t>(facts_.files.size());
    file.now = clock_ != nullptr && file.start ? (*file.start).*clock_ : now;
    facts_.files.push_back(file.reader->name());
    done_ += file.position;
    look_ahead(file);
  }

  bool refill(File& file) {
    const Batch* batch = file.reader->next();
    if (batch == nullptr) {
      file.reader->add_facts(facts_);
      return false;
    }
    done_ += batch->position - file.position;
    file.take(*batch);
    look_ahead(file);
    if (progress_) progress_(done_, size_);
    return true;
  }

  Nanos time_of(const Record& event) const {
    if (clock_ == nullptr || event.time.*clock_ == unknown) return unknown;
    // A row has the time at which its stop began, and must come after the pauses within it.
    const bool is_row = event.kind == Record::Kind::stop && event.form == Form::millisecond_table;
    return event.time.*clock_ + (is_row ? event.duration + 2 * Fingerprint::slack : 0);
  }

  // What is no event goes with the one before, whose time the file keeps until then.
  void look_ahead(File& file) const {
    if (file.unread.empty() || !file.unread[0].is_event()) return;
    if (const Nanos time = time_of(file.unread[0]); time != unknown) file.now = time;
  }

  // Which waiting file overlaps `file` from the first of `records` on: a copy, or the other half of its log.
  std::optional<size_t> overlapping_file(const File& file, std::span<const Record> records) const {
    constexpr size_t files_to_try = 8;
    const Record& event = records[0];
    if (!event.is_event()) return std::nullopt;
    const Nanos time = time_of(event);
    for (size_t index = 0; index < std::min(waiting_.size(), files_to_try); ++index) {
      const File& other = waiting_[index];
      if (!other.start) break;
      if (time != unknown && time + Fingerprint::slack < (*other.start).*clock_) break;
      const auto& first = event.kind == Record::Kind::stop ? other.first_stop : other.first_collection;
      if (first && first->may_match(event) && first->matches(Fingerprint(records))) return index;
      const bool complements = (file.has_only_stops() && other.has_only_collections()) ||
                               (file.has_only_collections() && other.has_only_stops());
      if (complements && clock_ != nullptr && could_be_one_jvm(event.time, *other.start)) return index;
    }
    return std::nullopt;
  }

  void pass_on_some(File& file) {
    const bool is_alone =
        open_.size() == 1 && (recent_.empty() || file.now > recent_.back().time + Fingerprint::slack);
    const size_t limit = is_alone ? file.unread.size() : 1;
    std::optional<size_t> overlapping;
    size_t count = waiting_.empty() ? limit : 0;
    while (count < limit && !(overlapping = overlapping_file(file, file.unread.subspan(count)))) ++count;
    if (is_alone) recent_.clear();
    if (count > 0 && is_alone) sink_.add(file.unread.first(count), file.origin);
    if (count > 0 && !is_alone && !is_repeated(file)) pass_on_beside_others(file.unread[0], file.origin);
    file.unread = file.unread.subspan(count);
    look_ahead(file);
    if (overlapping) open(*overlapping, file.now);
  }

  // The other file may be past its own header, so this one's is no restart.
  void pass_on_beside_others(Record record, Place origin) {
    if (record.kind == Record::Kind::start) record.kind = Record::Kind::collector;
    sink_.add({&record, 1}, origin);
  }

  // Whether the file's next record has been passed on from another.
  bool is_repeated(File& file) {
    constexpr size_t events_remembered = 1024;
    const Record& record = file.unread[0];
    // The next event may be the first that only this file has, so what can safely be said twice is.
    const bool is_harmless = record.describes_jvm() || record.kind == Record::Kind::entering ||
                             record.kind == Record::Kind::application_time ||
                             record.kind == Record::Kind::trigger;
    if (!record.is_event()) return file.drops_event && !is_harmless;
    // Without a clock, copies keep in step by counting events.
    if (clock_ == nullptr) file.now += millisecond;
    const Fingerprint fingerprint(file.unread);
    for (auto seen = recent_.rbegin(); seen != recent_.rend() && seen->time + Fingerprint::slack >= file.now;
         ++seen) {
      if (seen->file == file.origin.file || seen->last_repeated_by == file.origin.file ||
          !seen->event.matches(fingerprint))
        continue;
      seen->last_repeated_by = file.origin.file;
      ++facts_.duplicates;
      return file.drops_event = true;
    }
    if (recent_.size() == events_remembered) recent_.pop_front();
    recent_.push_back({fingerprint, file.now, file.origin.file, file.origin.file});
    return file.drops_event = false;
  }

  struct Seen {
    Fingerprint event;
    Nanos time;
    uint32_t file, last_repeated_by;
  };

  RecordSink& sink_;
  LogFacts& facts_;
  const ProgressCallback& progress_;
  Clock clock_ = nullptr;  // One that all files have.
  std::vector<File> waiting_;
  std::deque<File> open_;
  std::deque<Seen> recent_;
  int64_t done_ = 0, size_ = 0;
};

}  // namespace

void read_files(std::vector<std::string> paths, RecordSink& sink, LogFacts& facts,
                const ProgressCallback& progress) {
  drop_repeated_files(paths);
  FileSet(paths, sink, facts, progress).read();
}

}  // namespace fermata::report
