// Orders a rotated set, then reads each file with a few threads. They take turns to read a chunk and
// parse side by side. Whichever finishes the oldest chunk assembles it and those that wait behind it,
// so the order of the log is kept without any thread sleeping for its turn.
#include "log/read_log.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "log/assembler.hpp"
#include "log/chunk_reader.hpp"

namespace fermata::report {
namespace {

// Reading and assembling are serial, so more threads would only wait.
constexpr unsigned max_threads = 4;
constexpr size_t max_waiting_chunks = 12;
// How many stops may lie between a table's row and its line: few within a file, many across files.
constexpr size_t merge_window_of_one_file = 1 << 13;
constexpr size_t merge_window_of_several_files = 1 << 18;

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

// Unknown if there is a pipe among them, which can be read only once.
int64_t total_size(const std::vector<std::string>& paths) {
  int64_t size = 0;
  for (const std::string& path : paths) {
    struct stat status {};
    if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return unknown;
    size += status.st_size;
  }
  return size;
}

std::optional<Timestamp> time_of_first_stop(const std::string& path) {
  constexpr int chunks_to_search = 16;
  ChunkReader reader(path);
  std::string buffer;
  std::vector<Record> records;
  for (int searched = 0; searched < chunks_to_search; ++searched) {
    const auto chunk = reader.next(buffer);
    if (!chunk) break;
    parse_records(*chunk, records);
    for (const Record& record : records)
      if (record.kind == Record::Kind::stop) return record.stop.time;
  }
  return std::nullopt;
}

// HotSpot reuses the numbers of rotated files in a ring, so only the contents tell their order.
void sort_oldest_first(std::vector<std::string>& paths) {
  std::vector<std::optional<Timestamp>> starts;
  starts.reserve(paths.size());
  for (const std::string& path : paths) starts.push_back(time_of_first_stop(path));
  for (const auto clock : {&Timestamp::wall, &Timestamp::uptime}) {
    if (std::any_of(starts.begin(), starts.end(),
                    [&](auto& start) { return start && (*start).*clock == unknown; }))
      continue;
    std::vector<std::pair<Nanos, std::string>> order;
    order.reserve(paths.size());
    for (size_t i = 0; i < paths.size(); ++i)
      order.emplace_back(starts[i] ? (*starts[i]).*clock : INT64_MAX, paths[i]);
    std::sort(order.begin(), order.end());
    for (size_t i = 0; i < paths.size(); ++i) paths[i] = order[i].second;
    return;
  }
}

// A file that rotation has just begun may have such lines and no stop yet.
bool has_collector_lines(std::string_view text) {
  constexpr std::string_view signs[] = {"][gc",     "][safepoint",         "][logging",          "[GC",
                                        "[Full GC", "GC log file created", "CommandLine flags: "};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.find(sign) != text.npos; });
}

bool is_blank(std::string_view text) {
  constexpr std::string_view spaces_and_byte_order_mark = " \t\n\uFEFF";
  return text.find_first_not_of(spaces_and_byte_order_mark) == text.npos;
}

class Pipeline {
 public:
  Pipeline(ChunkReader& reader, Assembler& assembler, std::function<void()> after_read)
      : reader_(reader), assembler_(assembler), after_read_(std::move(after_read)) {}

  void run() {
    // A file of one chunk has no work for a second thread.
    if (!process_chunk() || !process_chunk()) return;
    {
      std::vector<std::jthread> helpers;
      for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), max_threads); ++i)
        helpers.emplace_back([this] { work(); });
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  // Once it has run.
  bool has_seen_only_other_text() const { return has_text_ && !has_log_lines_; }

 private:
  struct Chunk {
    std::string buffer;
    std::vector<Record> records;
  };

  void work() {
    try {
      while (process_chunk()) continue;
    } catch (...) {
      const std::lock_guard lock(queue_mutex_);
      if (!failure_) failure_ = std::current_exception();
      queue_changed_.notify_all();
    }
  }

  bool process_chunk() {
    std::unique_ptr<Chunk> chunk = take_spare_chunk();
    if (!chunk) return false;
    std::unique_lock reading(reader_mutex_);
    const auto text = reader_.next(chunk->buffer);
    if (!text) return false;
    const int64_t number = chunks_read_++;
    after_read_();
    reading.unlock();
    parse_records(*text, chunk->records);
    if (!has_log_lines_ && (!chunk->records.empty() || has_collector_lines(*text))) has_log_lines_ = true;
    if (!has_text_ && !is_blank(*text)) has_text_ = true;
    hand_in(number, std::move(chunk));
    return true;
  }

  // Null once any thread has failed.
  std::unique_ptr<Chunk> take_spare_chunk() {
    std::unique_lock lock(queue_mutex_);
    queue_changed_.wait(lock, [&] { return parsed_.size() < max_waiting_chunks || failure_; });
    if (failure_) return nullptr;
    if (spare_.empty()) return std::make_unique<Chunk>();
    std::unique_ptr<Chunk> chunk = std::move(spare_.back());
    spare_.pop_back();
    return chunk;
  }

  void hand_in(int64_t number, std::unique_ptr<Chunk> chunk) {
    std::unique_lock lock(queue_mutex_);
    parsed_.emplace(number, std::move(chunk));
    // The count moves on only after a chunk is assembled, so one thread at a time finds a chunk here.
    while (auto oldest = parsed_.extract(chunks_assembled_)) {
      lock.unlock();
      assembler_.add(oldest.mapped()->records);
      lock.lock();
      ++chunks_assembled_;
      spare_.push_back(std::move(oldest.mapped()));
      queue_changed_.notify_all();
    }
  }

  std::mutex reader_mutex_;  // Guards the next two.
  ChunkReader& reader_;
  int64_t chunks_read_ = 0;

  Assembler& assembler_;
  std::function<void()> after_read_;
  // They only ever become true. The accesses pair with each other, and with the end of the helper threads.
  std::atomic<bool> has_text_{false}, has_log_lines_{false};

  std::mutex queue_mutex_;  // Guards the rest.
  std::condition_variable queue_changed_;
  std::map<int64_t, std::unique_ptr<Chunk>> parsed_;
  std::vector<std::unique_ptr<Chunk>> spare_;
  int64_t chunks_assembled_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

LogFacts read_log(std::vector<std::string> paths, StopSink& sink, const ProgressCallback& progress) {
  drop_repeated_files(paths);
  const int64_t size = total_size(paths);
  if (size != unknown && paths.size() > 1) sort_oldest_first(paths);

  LogFacts facts;
  Assembler assembler(facts, sink,
                      paths.size() > 1 ? merge_window_of_several_files : merge_window_of_one_file);
  int64_t done = 0;
  for (const std::string& path : paths) {
    ChunkReader reader(path);
    Pipeline pipeline(reader, assembler, [&] {
      if (progress) progress(done + reader.source().position(), size);
    });
    pipeline.run();
    const ByteSource& source = reader.source();
    done += source.position();
    facts.files.push_back(source.name());
    facts.overlong_lines += reader.overlong_lines();
    if (source.truncated()) facts.truncated_files.push_back(source.name());
    if (pipeline.has_seen_only_other_text()) facts.unrecognized_files.push_back(source.name());
  }
  assembler.finish();
  return facts;
}

}  // namespace fermata::report
