// Sorts the records by the JVM that wrote them.
#include "log/read_log.hpp"

#include <algorithm>
#include <deque>

#include "log/assembler.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

// How many stops may lie between a table's row and its line: few within a file, many across files.
constexpr size_t merge_window_of_one_file = 1 << 13;
constexpr size_t merge_window_of_several_files = 1 << 18;

// The decorators "[host][812]" give "host 812".
std::string label_of(std::string_view source) {
  std::string label = valid_utf8(source.substr(0, Names::max_name));
  if (const size_t at = label.find("]["); at != label.npos) label.replace(at, 2, " ");
  return label.substr(0, label.find_last_not_of(' ') + 1);
}

class JvmSorter final : public RecordSink {
 public:
  JvmSorter(LogFacts& facts, const std::function<EventSink&()>& next_sink, size_t merge_window)
      : facts_(facts), names_(facts), next_sink_(next_sink) {
    add_jvm(merge_window);
  }

  void begin_file() override {
    for (Assembler& jvm : jvms_) jvm.begin_file();
  }

  void add(std::span<const Record> records, Place origin) override {
    for (size_t index = 0; index < records.size(); ++index) {
      // Another processor has parsed them, and has them in its cache.
      if (constexpr size_t ahead = 6; index + 2 * ahead < records.size()) {
        __builtin_prefetch(&records[index + 2 * ahead].time);
        __builtin_prefetch(&records[index + 2 * ahead].name);
        __builtin_prefetch(records[index + ahead].name.data());
      }
      const Record& record = records[index];
      // A line without a label, such as a warning on standard output, goes with the one before.
      if (!record.source.empty() && record.source != *current_source_) choose_jvm(record);
      current_->add(record, {origin.line + record.line, origin.file});
    }
  }

  void finish() {
    for (Assembler& jvm : jvms_) jvm.finish();
  }

 private:
  void add_jvm(size_t merge_window) {
    current_ = &jvms_.emplace_back(facts_, names_, next_sink_(), jvms_.size(), merge_window);
    current_source_ = &sources_.emplace_back();
  }

  void choose_jvm(const Record& record) {
    if (record.source_may_be_thread) {
      // The main thread logs the header, and never a collection.
      numbers_are_threads_ |= jvms_.size() == 1 && !current_source_->empty() && !current_->has_events() &&
                              !record.describes_jvm();
      if (numbers_are_threads_) return;
    }
    if (const auto known = std::ranges::find(sources_, record.source); known != sources_.end()) {
      current_ = &jvms_[known - sources_.begin()];
      current_source_ = &*known;
    } else if (jvms_.size() < max_jvms) {
      if (!current_source_->empty()) add_jvm(merge_window_of_one_file);
      *current_source_ = record.source;
      current_->facts().label = label_of(record.source);
    } else {
      current_ = &jvms_.back();
      current_source_ = &sources_.back();
      *current_source_ = record.source;
      current_->facts().label = "(other JVMs)";
    }
  }

  LogFacts& facts_;
  Names names_;
  const std::function<EventSink&()>& next_sink_;
  std::deque<Assembler> jvms_;
  std::deque<std::string> sources_;  // Of each JVM.
  Assembler* current_ = nullptr;
  std::string* current_source_ = nullptr;
  bool numbers_are_threads_ = false;
};

}  // namespace

LogFacts read_log(const std::vector<std::string>& paths, const std::function<EventSink&()>& next_sink,
                  const ProgressCallback& progress) {
  LogFacts facts;
  JvmSorter sorter(facts, next_sink,
                   paths.size() > 1 ? merge_window_of_several_files : merge_window_of_one_file);
  read_files(paths, sorter, facts, progress);
  sorter.finish();
  return facts;
}

}  // namespace fermata::report
