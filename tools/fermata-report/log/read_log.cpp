// Orders a rotated set, then reads each file with a few threads: they take turns to read a chunk, parse
// side by side, and take turns again, in the same order, to assemble.
#include "log/read_log.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "log/assembler.hpp"
#include "log/chunk_reader.hpp"

namespace fermata::report {
namespace {

// Reading and assembling are serial, so more threads would only wait.
constexpr unsigned max_threads = 3;
// How many stops may lie between a table's row and its line: few within a file, many across files.
constexpr size_t merge_window_of_one_file = 1 << 12;
constexpr size_t merge_window_of_several_files = 1 << 18;

// Unknown for pipes, which can be read only once.
int64_t regular_file_size(const std::string& path) {
  struct stat status {};
  return path != "-" && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size
                                                                                    : unknown;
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

class Pipeline {
 public:
  Pipeline(ChunkReader& reader, Assembler& assembler, std::function<void()> after_read)
      : reader_(reader), assembler_(assembler), after_read_(std::move(after_read)) {}

  void run() {
    {
      std::vector<std::jthread> helpers;
      for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), max_threads); ++i)
        helpers.emplace_back([this] { work(); });
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work() {
    std::string buffer;
    std::vector<Record> records;
    try {
      while (process_chunk(buffer, records)) continue;
    } catch (...) {
      const std::lock_guard lock(assembling_);
      if (!failure_) failure_ = std::current_exception();
      turn_changed_.notify_all();
    }
  }

  bool process_chunk(std::string& buffer, std::vector<Record>& records) {
    std::unique_lock reading(reading_);
    const auto chunk = reader_.next(buffer);
    if (!chunk) return false;
    const int64_t turn = chunks_read_++;
    after_read_();
    reading.unlock();

    parse_records(*chunk, records);

    std::unique_lock assembling(assembling_);
    turn_changed_.wait(assembling, [&] { return chunks_assembled_ == turn || failure_; });
    if (failure_) return false;
    assembler_.add(records);
    ++chunks_assembled_;
    turn_changed_.notify_all();
    return true;
  }

  std::mutex reading_;  // Guards the reader and chunks_read_.
  ChunkReader& reader_;
  int64_t chunks_read_ = 0;

  std::mutex assembling_;  // Guards the assembler, chunks_assembled_ and failure_.
  Assembler& assembler_;
  int64_t chunks_assembled_ = 0;
  std::exception_ptr failure_;
  std::condition_variable turn_changed_;

  std::function<void()> after_read_;
};

}  // namespace

LogFacts read_log(std::vector<std::string> paths, StopSink& sink, const ProgressCallback& progress) {
  int64_t size = 0;
  bool all_regular = true;
  for (const std::string& path : paths) {
    const int64_t file_size = regular_file_size(path);
    all_regular &= file_size != unknown;
    size += file_size;
  }
  if (all_regular && paths.size() > 1) sort_oldest_first(paths);

  LogFacts facts;
  Assembler assembler(facts, sink,
                      paths.size() > 1 ? merge_window_of_several_files : merge_window_of_one_file);
  int64_t done = 0;
  for (const std::string& path : paths) {
    ChunkReader reader(path);
    Pipeline(reader, assembler, [&] {
      if (progress) progress(done + reader.position(), all_regular ? size : 0);
    }).run();
    done += reader.position();
    facts.files.push_back(reader.name());
    facts.overlong_lines += reader.overlong_lines();
    if (reader.truncated()) facts.truncated_files.push_back(reader.name());
  }
  assembler.finish();
  return facts;
}

}  // namespace fermata::report
