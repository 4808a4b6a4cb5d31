// Keeps a few parsed chunks ready for the caller.
#include "input/parallel_parser.hpp"

#include <algorithm>

#include "formats/lines.hpp"

namespace fermata::report {
namespace {

// Reading and the caller's work are serial, so more threads would only wait.
constexpr unsigned max_threads = 4;
constexpr size_t max_chunks_ahead = 12;

}  // namespace

ParallelParser::~ParallelParser() {
  const Lock lock(mutex_);
  is_at_end_ = true;
  changed_.notify_all();
}

bool ParallelParser::has_work() const {
  return !is_at_end_ && parsed_.size() + in_progress_ < max_chunks_ahead;
}

void ParallelParser::parse_one(Lock& lock) {
  std::unique_ptr<Batch> batch;
  if (!spare_.empty()) {
    batch = std::move(spare_.back());
    spare_.pop_back();
  }
  ++in_progress_;
  lock.unlock();
  int64_t number = unknown;
  std::exception_ptr failure;
  try {
    if (!batch) batch = std::make_unique<Batch>();
    Lock reading(reader_mutex_);
    if (const auto text = reader_.next(batch->buffer)) {
      batch->text = *text;
      batch->position = source_.position();
      const int64_t read = chunks_read_++;
      reading.unlock();
      batch->line_count = parse_lines(batch->text, batch->records);
      number = read;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  --in_progress_;
  if (!failure_) failure_ = failure;
  if (number == unknown)
    is_at_end_ = true;
  else
    parsed_.emplace(number, std::move(batch));
  changed_.notify_all();
}

void ParallelParser::help() {
  Lock lock(mutex_);
  while (!is_at_end_) {
    if (has_work())
      parse_one(lock);
    else
      changed_.wait(lock);
  }
}

std::unique_ptr<Batch> ParallelParser::next(std::unique_ptr<Batch> spent) {
  Lock lock(mutex_);
  if (spent) spare_.push_back(std::move(spent));
  // A short file has no work for a second thread.
  for (unsigned i = 1; handed_out_ == 2 && i < std::min(std::thread::hardware_concurrency(), max_threads);
       ++i)
    helpers_.emplace_back([this] { help(); });
  while (!failure_) {
    if (auto ready = parsed_.extract(handed_out_)) {
      ++handed_out_;
      // Waking a helper for every chunk would cost more than the chunk.
      if (parsed_.size() <= max_chunks_ahead / 2) changed_.notify_all();
      return std::move(ready.mapped());
    }
    if (is_at_end_ && in_progress_ == 0) return nullptr;
    if (has_work())
      parse_one(lock);
    else
      changed_.wait(lock);
  }
  std::rethrow_exception(failure_);
}

}  // namespace fermata::report
