// The collectors' logs up to JDK 8, in which a pause is a bracket that holds its parts:
//
//   1.2: [GC (Allocation Failure) 1.2: [ParNew: 8K->1K(9K), 0.008 secs] 8K->7K(31K), 0.010 secs]
//
// Many flags, and the concurrent threads, print into the middle of it and break it over lines. So brackets
// are matched within a line here, and the ones left over become records, to be matched across lines later.
#include <array>
#include <utility>

#include "formats/messages.hpp"
#include "formats/sizes.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;
constexpr size_t npos = std::string_view::npos;

enum class Bracket : uint8_t { pause, generation, permanent, concurrent, other };

// "[GC" also begins the lines of G1's workers and concurrent phases.
bool continues_as_pause(std::string_view text) {
  Cursor cursor(text);
  cursor.skip_spaces();
  const std::string_view rest = cursor.rest();
  return rest.empty() || is_digit(rest[0]) || std::string_view("([{#\"").find(rest[0]) != npos ||
         cursor.take("--") || cursor.take("Before GC") || cursor.take("Adaptive") ||
         cursor.take("PSAdaptive");
}

// "(System.gc())". G1 follows it with "(young)" and the like, which are no causes.
std::string_view take_cause(Cursor& cursor) {
  cursor.skip_spaces();
  const std::string_view text = cursor.rest();
  if (text.size() < 2 || text[0] != '(' || text[1] < 'A' || text[1] > 'Z') return {};
  size_t end = text.find(')');
  if (end != npos && text.substr(end - 1).starts_with("())")) ++end;
  if (end == npos) return {};
  cursor.advance(end + 1);
  return text.substr(1, end - 1);
}

class BracketedLine {
 public:
  BracketedLine(std::string_view line, Output& output) : line_(line), output_(output) {}

  Outcome parse() {
    const auto is_token = [](auto byte, auto next) {
      return (byte == '[') | (byte == ']') | ((byte == '(') & (next >= 'a')) |
             ((byte == '-') & (next == '>'));
    };
    for (size_t at = 0; (at = find_pair(line_, at, is_token)) != npos;
         at = cursor_.rest().data() - line_.data()) {
      cursor_ = Cursor(line_.substr(at + 1));
      switch (line_[at]) {
        case '[': open(at); break;
        case ']': close(at); break;
        case '(': remark_in_parentheses(); break;
        default: sizes(at);
      }
    }
    for (size_t level = 0; level < std::min(depth_, open_.size()); ++level)
      if (open_[level] != Bracket::pause) add(Kind::part_begin);
    if (traits_ != 0) add(Kind::pause_detail);
    return is_damaged_ ? Outcome::damaged : Outcome::read;
  }

 private:
  // Traits ride on the next record.
  Record& add(Kind kind) {
    Record& record = output_.add(kind);
    record.traits = std::exchange(traits_, 0);
    return record;
  }

  Bracket innermost() const { return depth_ <= open_.size() ? open_[depth_ - 1] : Bracket::other; }

  Timestamp time_before(size_t at) {
    std::string_view prefix = line_.substr(stamp_begin_, at - stamp_begin_);
    // -XX:+PrintGCID puts "#12: " after the stamps.
    if (prefix.ends_with(": ") && prefix.size() > 2) {
      size_t begin = prefix.size() - 2;
      while (begin > 0 && is_digit(prefix[begin - 1])) --begin;
      if (begin > 0 && prefix[begin - 1] == '#') prefix = prefix.substr(0, begin - 1);
    }
    return output_.decorators.time(prefix);
  }

  void open(size_t at) {
    const Bracket bracket = cursor_.rest().empty() ? Bracket::other : classify(at);
    if (depth_ < open_.size()) open_[depth_] = bracket;
    ++depth_;
    stamp_begin_ = at + 1;
  }

  Bracket with(uint16_t traits, Bracket bracket) {
    traits_ |= traits;
    return bracket;
  }

  Bracket classify(size_t at) {
    if (cursor_.take("GC")) {
      if (cursor_.take(" pause")) return begin_pause(at, trait::g1);
      if (cursor_.take(" remark")) return begin_pause(at, trait::g1 | trait::remark);
      if (cursor_.take(" cleanup")) return begin_pause(at, trait::g1 | trait::cleanup);
      return continues_as_pause(cursor_.rest()) ? begin_pause(at, 0) : Bracket::other;
    }
    if (cursor_.take("Times: user=")) return cpu_times();
    if (cursor_.take("PSYoungGen")) return with(trait::parallel, Bracket::generation);
    if (cursor_.take("ParNew") || cursor_.take("ASParNew")) return with(trait::cms, Bracket::generation);
    if (cursor_.take("DefNew")) return with(trait::serial, Bracket::generation);
    if (cursor_.take("Full GC")) return cursor_.take("]") ? Bracket::other : begin_pause(at, trait::full);
    if (cursor_.take("ParOldGen") || cursor_.take("PSOldGen"))
      return with(trait::parallel, Bracket::generation);
    if (cursor_.take("Tenured")) return with(trait::serial | trait::full, Bracket::generation);
    if (cursor_.take("Metaspace") || cursor_.take("PSPermGen") || cursor_.take("CMS Perm") ||
        cursor_.take("Perm"))
      return Bracket::permanent;
    if (cursor_.take("CMS-concurrent-")) {
      if (cursor_.take("sweep: ")) output_.add(Kind::sweep_end);
      return Bracket::concurrent;
    }
    if (cursor_.take("CMS") || cursor_.take("ASCMS"))
      return with(trait::cms | trait::full, Bracket::generation);
    if (cursor_.take("1 CMS-initial-mark")) return with(trait::cms | trait::initial_mark, Bracket::other);
    if (cursor_.take("1 CMS-remark") || cursor_.take("YG occupancy")) {
      traits_ |= trait::cms | trait::remark;
      add(Kind::pause_detail);
    } else if (cursor_.take("Eden: ")) {
      g1_sizes();
    } else if (cursor_.rest().starts_with("Pause ")) {
      shenandoah_phase(at, Kind::pause);
    } else if (cursor_.rest().starts_with("Concurrent cleanup")) {
      shenandoah_phase(at, Kind::cycle);
    }
    return Bracket::other;
  }

  Bracket begin_pause(size_t at, uint16_t traits) {
    traits_ = traits;
    Record& record = add(Kind::pause_begin);
    record.time = time_before(at);
    record.name = take_cause(cursor_);
    cursor_.skip_spaces();
    if (cursor_.take("--")) record.traits |= trait::promotion_failure;
    has_heap_sizes_ = false;
    // The closing bracket of a whole pause is still to come, and must close nothing more.
    return depth_ == 0 && take_plain_young_pause(record) ? Bracket::other : Bracket::pause;
  }

  // Nearly every pause is a young one with nothing printed into it. As one record, it takes half the time.
  bool take_plain_young_pause(Record& record) {
    Cursor cursor = cursor_;
    uint16_t traits = record.traits;
    if (traits != 0 && (traits != trait::g1 || !cursor.take("(young) "))) return false;
    SizeChange young, heap;
    if (!take_size_change(cursor, heap)) {
      const size_t open =
          cursor_.rest().starts_with('[') ? 0 : cursor_.rest().find_first_not_of("0123456789-+:.,T #");
      if (open == npos) return false;
      cursor = Cursor(cursor_.rest().substr(open));
      traits |= cursor.take("[PSYoungGen: ") ? trait::parallel
                : cursor.take("[ParNew: ")   ? trait::cms
                : cursor.take("[DefNew: ")   ? trait::serial
                                             : 0;
      if (traits == record.traits || !take_size_change(cursor, young)) return false;
      if (cursor.take(", ") && (cursor.decimal(second) == unknown || !cursor.take(" secs"))) return false;
      if (!cursor.take("] ") || !take_size_change(cursor, heap)) return false;
    }
    const Nanos duration = cursor.take(", ") ? cursor.decimal(second) : unknown;
    if (!is_pause(duration) || !cursor.take(" secs") || !cursor.rest().starts_with(']')) return false;
    record.kind = Kind::pause;
    record.traits = traits | trait::unnamed;
    record.duration = duration;
    record.sizes = heap;
    record.promoted = promoted_between(young, heap);
    cursor_ = cursor;
    return true;
  }

  void remark_in_parentheses() {
    if (cursor_.take("mixed)") || cursor_.take("partial)")) traits_ |= trait::mixed;
    if (cursor_.take("initial-mark)")) traits_ |= trait::initial_mark;
    if (cursor_.take("to-space ")) traits_ |= trait::evacuation_failure;
    if (cursor_.take("promotion failed)")) traits_ |= trait::promotion_failure;
    if (cursor_.take("concurrent mode failure)"))
      traits_ |= trait::cms | trait::full | trait::concurrent_mode_failure;
    if (cursor_.take("concurrent mode interrupted)")) traits_ |= trait::cms | trait::full;
  }

  size_t start_of_number(size_t end) const {
    while (end > 0 && (is_digit(line_[end - 1]) || ((line_[end - 1] == '.' || line_[end - 1] == ',') &&
                                                    end > 1 && is_digit(line_[end - 2]))))
      --end;
    return end;
  }

  void sizes(size_t arrow) {
    const Bracket bracket = depth_ == 0 ? Bracket::pause : innermost();
    if (arrow == 0 || bracket == Bracket::other || bracket == Bracket::concurrent) return;
    const size_t begin = start_of_number(arrow - 1);
    Cursor cursor(line_.substr(begin));
    SizeChange change;
    if (!take_size_change(cursor, change) || cursor.rest().data() <= &line_[arrow]) return;
    cursor_ = cursor;
    // A generation's sizes follow a colon, even if its name is lines away.
    has_generation_sizes_ =
        bracket == Bracket::generation || (depth_ == 0 && line_.substr(0, begin).ends_with(": "));
    const Kind kind = bracket == Bracket::permanent ? Kind::permanent_sizes
                      : has_generation_sizes_       ? Kind::generation_sizes
                                                    : Kind::heap_sizes;
    has_heap_sizes_ |= kind == Kind::heap_sizes;
    add(kind).sizes = change;
  }

  // The seconds in ", 0.0106548 secs", which ends at `end`.
  Nanos duration_before(size_t end) const {
    constexpr std::string_view unit = " secs";
    if (!line_.substr(0, end).ends_with(unit)) return unknown;
    const size_t begin = start_of_number(end - unit.size());
    const Nanos duration = Cursor(line_.substr(begin)).decimal(second);
    return line_.substr(0, begin).ends_with(", ") && is_pause(duration) ? duration : unknown;
  }

  void close(size_t at) {
    const bool closes_generation = std::exchange(has_generation_sizes_, false);
    const bool opened_here = depth_ > 0;
    last_closed_ = opened_here ? innermost() : Bracket::other;
    stamp_begin_ = at + 1;
    if (opened_here) --depth_;
    if (opened_here && last_closed_ != Bracket::pause) return;
    const Nanos duration = duration_before(at);
    Kind kind = Kind::bracket_end;
    if (duration == unknown || (!opened_here && closes_generation))
      kind = Kind::part_end;
    else if (opened_here || has_heap_sizes_ || cursor_.rest().starts_with(" [Times: "))
      kind = Kind::pause_end;
    add(kind).duration = duration;
  }

  Bracket cpu_times() {
    const Nanos user = cursor_.decimal(second);
    const Nanos system = cursor_.take(" sys=") ? cursor_.decimal(second) : unknown;
    const Nanos real = cursor_.take(", real=") ? cursor_.decimal(second) : unknown;
    if (cursor_.take(" secs") && last_closed_ != Bracket::concurrent)
      add(Kind::cpu_times).cpu = {user, system, real};
    return Bracket::other;
  }

  // "14.0M(14.0M)->0.0B(8192.0K) Survivors: 0.0B->2048.0K Heap: 14.0M(64.0M)->13.8M(64.0M)"
  [[gnu::noinline]] void g1_sizes() {
    SizeChange eden, survivors, heap;
    if (!take_size_change(cursor_, eden) || !cursor_.take(" Survivors: ") ||
        !take_size_change(cursor_, survivors) || !cursor_.take(" Heap: ") || !take_size_change(cursor_, heap))
      return;
    add(Kind::generation_sizes).sizes = {eden.before + survivors.before, eden.after + survivors.after};
    add(Kind::heap_sizes).sizes = heap;
  }

  // "Pause Final Mark (process weakrefs) 76M->77M(128M), 0.3 ms", or ", start" in place of the figures.
  [[gnu::noinline]] void shenandoah_phase(size_t at, Kind kind) {
    const std::string_view text = cursor_.rest();
    const size_t end = find_pair(text, 0, [](auto byte, auto next) {
      return (byte == ',') | (byte == ']') | (byte == '[') | ((byte == ' ') & (next >= '0') & (next <= '9'));
    });
    if (end == npos) return;
    Cursor cursor(text.substr(end));
    SizeChange change;
    if (cursor.take(" ") && !take_size_change(cursor, change)) return;
    if (!cursor.take(", ") || cursor.take("start")) return;
    const Nanos duration = cursor.decimal(millisecond);
    if (!is_pause(duration) || !cursor.take(" ms")) {
      is_damaged_ = true;
      return;
    }
    Record& record = add(kind);
    record.name = text.substr(0, end);
    record.duration = kind == Kind::pause ? duration : unknown;
    record.sizes = change;
    record.time = time_before(at);
    cursor_ = cursor;
  }

  std::string_view line_;
  Output& output_;
  Cursor cursor_{{}};
  std::array<Bracket, 8> open_{};
  size_t depth_ = 0;
  size_t stamp_begin_ = 0;
  Bracket last_closed_ = Bracket::other;
  uint16_t traits_ = 0;
  bool has_heap_sizes_ = false, has_generation_sizes_ = false, is_damaged_ = false;
};

}  // namespace

[[gnu::flatten]] Outcome parse_bracketed_messages(std::string_view line, Output& output) {
  return BracketedLine(line, output).parse();
}

}  // namespace fermata::report
