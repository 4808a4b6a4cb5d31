// The collectors' messages under -Xlog (JDK 9 and later, Fermata) that carry a number, as in "GC(12) ...".
#include "formats/messages.hpp"
#include "formats/sizes.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;
constexpr size_t npos = std::string_view::npos;

class NumberedMessage {
 public:
  NumberedMessage(std::string_view prefix, std::string_view message, Output& output)
      : prefix_(prefix), cursor_(message), output_(output) {}

  Outcome parse() {
    const int64_t id = cursor_.integer();
    if (id == unknown || !cursor_.take(") ")) return Outcome::unrelated;
    id_ = static_cast<int32_t>(id & INT32_MAX);
    text_ = cursor_.rest();
    // Generational ZGC says which generation it means.
    if (text_.size() > 3 && text_[1] == ':' && text_[2] == ' ') {
      generation_ = text_[0];
      cursor_.advance(3);
    }
    if (cursor_.take("Pause ")) return pause();
    if (!cursor_.rest().empty()) other(cursor_.rest()[0]);
    return Outcome::read;
  }

 private:
  Record& add(Kind kind) {
    Record& record = output_.add(kind);
    record.id = id_;
    return record;
  }

  void add_event(Kind kind, Nanos duration, const SizeChange& sizes) {
    Record& record = add(kind);
    record.name = label_;
    record.duration = duration;
    record.sizes = sizes;
    record.time = output_.decorators.time(prefix_, cursor_.rest());
  }

  // Takes the words up to the first number. False if there is none, as in the line that announces a phase.
  bool take_label() {
    const size_t end = find_pair(text_, 0, [](auto byte, auto next) {
      // A bracket begins the decorators of a line that broke in.
      return ((byte == ' ') | (byte == '[')) & (next >= '0') & (next <= '9');
    });
    label_ = text_.substr(0, end);
    if (end != npos) cursor_ = Cursor(text_.substr(end + 1));
    return end != npos;
  }

  Outcome pause() {
    if (!take_label()) {
      const size_t open = label_.rfind('(');
      return open != npos && label_.find(')', open) == npos ? Outcome::damaged : Outcome::read;
    }
    SizeChange sizes;
    const Cursor at_number = cursor_;
    if (!take_size_change(cursor_, sizes) || !cursor_.take(" ")) {
      sizes = {};
      cursor_ = at_number;
    }
    const Nanos duration = cursor_.decimal(millisecond);
    if (!cursor_.take("ms")) {
      // Shenandoah's statistics have a space before the unit.
      return sizes.after == unknown && text_[label_.size()] == ' ' && cursor_.take(" ") ? Outcome::read
                                                                                        : Outcome::damaged;
    }
    if (!is_pause(duration) || text_[label_.size()] == '[') return Outcome::damaged;
    add_event(Kind::pause, duration, sizes);
    return Outcome::read;
  }

  void other(char first) {
    switch (first) {
      case 'C':
        if (cursor_.take("Concurrent cleanup") || cursor_.take("Concurrent Sweep")) return reclaiming_phase();
        if (cursor_.take("Cannot finish degeneration")) add(Kind::failure).traits = trait::full;
        if (cursor_.take("CMS: ")) sizes(Kind::old_sizes);
        return;
      case 'D':
        if (cursor_.take("Degenerated GC upgrading to Full")) add(Kind::failure).traits = trait::full;
        return;
      case 'G':
        if (cursor_.take("Garbage Collection (")) cycle();
        return;
      case 'M':
        if (cursor_.take("Metaspace: ")) return metaspace();
        if (cursor_.take("Major Collection (") || cursor_.take("Minor Collection (")) cycle();
        return;
      case 'O':
        if (cursor_.take("Old regions: ")) old_regions();
        return;
      case 'P':
        if (cursor_.take("ParOldGen: ") || cursor_.take("PSOldGen: ")) return sizes(Kind::old_sizes);
        if (cursor_.take("Promotion failed")) add(Kind::failure).traits = trait::promotion_failure;
        return;
      case 'T':
        if (cursor_.take("Tenured: ")) return sizes(Kind::old_sizes);
        if (cursor_.take("To-space exhausted")) add(Kind::failure).traits = trait::evacuation_failure;
        return;
      case 'U':
        if (cursor_.take("User=")) cpu_times();
        return;
      case ' ':
      case 'A': return statistics_row();
      default: return;
    }
  }

  void sizes(Kind kind) {
    if (SizeChange change; take_size_change(cursor_, change)) add(kind).sizes = change;
  }

  void metaspace() {
    Cursor used = cursor_;
    if (const Bytes size = used.size(); size != unknown && used.take(" used"))
      add(Kind::metadata_sizes).sizes = {.after = size};
    else
      sizes(Kind::metadata_sizes);
  }

  void old_regions() {
    constexpr int64_t most_regions = 1 << 24;
    const int64_t before = cursor_.integer();
    const int64_t after = cursor_.take("->") ? cursor_.integer() : unknown;
    if (before >= 0 && after >= 0 && before < most_regions && after < most_regions)
      add(Kind::old_regions).sizes = {before, after};
  }

  void cpu_times() {
    const Nanos user = cursor_.decimal(second);
    const Nanos system = cursor_.take("s Sys=") ? cursor_.decimal(second) : unknown;
    const Nanos real = cursor_.take("s Real=") ? cursor_.decimal(second) : unknown;
    if (cursor_.take("s")) add(Kind::cpu_times).cpu = {user, system, real};
  }

  // CMS logs its sweep without sizes.
  void reclaiming_phase() {
    if (!take_label()) return;
    if (SizeChange change; take_size_change(cursor_, change))
      add_event(Kind::cycle, unknown, change);
    else if (label_.ends_with("Sweep"))
      add(Kind::sweep_end);
  }

  void cycle() {
    const std::string_view cause = cursor_.rest();
    if (!take_label()) {
      const size_t end = cause.rfind(')');
      if (end == npos || contains(cause, ") Aborted")) return;
      Record& record = add(Kind::trigger);
      record.name = cause.substr(0, end);
      if (text_.starts_with("Minor")) record.traits = trait::minor_cycle;
    } else if (SizeChange change; take_size_change(cursor_, change)) {
      const Nanos duration = cursor_.take(" ") ? cursor_.decimal(second) : unknown;
      add_event(Kind::cycle, cursor_.take("s") && is_pause(duration) ? duration : unknown, change);
    }
  }

  // ZGC's table, such as "Live:   -   11M (9%)   11M (9%)   -". The last size is that at the cycle's end.
  void statistics_row() {
    cursor_.skip_spaces();
    Kind kind = Kind::promoted;
    if (cursor_.take("Live: "))
      kind = generation_ == 0 ? Kind::live : generation_ == 'O' ? Kind::old_live : Kind::young_live;
    else if (generation_ != 'O' && cursor_.take("Allocated: "))
      kind = Kind::allocated;
    else if (!cursor_.take("Promoted: "))
      return;
    const std::string_view row = cursor_.rest();
    const size_t unit = row.rfind("M (");
    if (unit == npos) return;
    const Bytes size = Cursor(row.substr(row.rfind(' ', unit) + 1)).size();
    if (size != unknown) add(kind).sizes = {.after = size};
  }

  std::string_view prefix_;
  Cursor cursor_;
  Output& output_;
  int32_t id_ = unknown;
  std::string_view text_;  // What follows the number.
  std::string_view label_;
  char generation_ = 0;
};

}  // namespace

// Flattened, so that the parser lives in registers.
[[gnu::flatten]] Outcome parse_numbered_message(std::string_view prefix, std::string_view message,
                                                Output& output) {
  return NumberedMessage(prefix, message, output).parse();
}

}  // namespace fermata::report
