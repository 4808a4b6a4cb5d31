// The collectors' messages that belong to no one collection: stalls, pacing, triggers, and the JVM's setup.
#include "formats/messages.hpp"
#include "text/cursor.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;
constexpr size_t npos = std::string_view::npos;

// Shenandoah explains each cycle in a sentence with figures.
std::string_view cause_of_trigger(std::string_view sentence) {
  constexpr std::pair<std::string_view, std::string_view> causes[] = {
      {"allocation rate", "Allocation Rate"},
      {"System.gc()", "System.gc()"},
      {"Metadata", "Metadata GC Threshold"},
      {"Diagnostic Command", "Diagnostic Command"},
      {"Jvmti", "JvmtiEnv ForceGarbageCollection"},
      {"Heap Inspection", "Heap Inspection Initiated GC"},
      {"Heap Dump", "Heap Dump Initiated GC"},
      {"Humongous", "Humongous Allocation Failure"},
      {"Allocation Failure", "Allocation Failure"},
      {"Learning", "Learning"},
      {"threshold", "Free Threshold"},
      {"Time since last GC", "Timer"}};
  for (const auto& [words, cause] : causes)
    if (contains(sentence, words)) return cause;
  return "Heuristics";
}

class UnnumberedMessage {
 public:
  UnnumberedMessage(std::string_view prefix, std::string_view message, Output& output)
      : prefix_(prefix), cursor_(message), output_(output) {}

  Outcome parse(char first) {
    switch (first) {
      case 'A':
        if (cursor_.take("Allocation Stall (")) return stall(StallKind::allocation);
        return cursor_.take("Allocation Assist (") ? stall(StallKind::assist) : Outcome::unrelated;
      case 'R': return cursor_.take("Relocation Stall (") ? stall(StallKind::relocation) : Outcome::unrelated;
      case 'T':
        return cursor_.take("Trigger: ") || cursor_.take("Trigger (") ? trigger() : Outcome::unrelated;
      case 'U': return cursor_.take("Using ") ? collector() : Outcome::unrelated;
      case 'V': return cursor_.take("Version: ") ? version() : Outcome::unrelated;
      case 'C':
        return cursor_.take("CommandLine flags: ") ? named(Kind::flags, cursor_.rest()) : Outcome::unrelated;
      case 'H':
        if (cursor_.take("Heap Region Size: ") || cursor_.take("Heap region size: "))
          return size(Kind::region_size);
        return cursor_.take("Heap Max Capacity: ") ? size(Kind::heap_limit) : Outcome::unrelated;
      case 'M':
        if (cursor_.take("Mode: Generational")) return named(Kind::generational, {});
        return cursor_.take("Max Capacity: ") ? size(Kind::heap_limit) : Outcome::unrelated;
      case 'J': return cursor_.take("Java HotSpot(TM) ") ? banner() : Outcome::unrelated;
      case 'O':
        if (cursor_.take("Out Of Memory (")) return named(Kind::out_of_memory, {});
        return cursor_.take("OpenJDK ") ? banner() : Outcome::unrelated;
      default: return is_digit(first) ? pacing() : Outcome::unrelated;
    }
  }

 private:
  Outcome named(Kind kind, std::string_view name) {
    Record& record = output_.add(kind);
    record.name = name;
    record.time = output_.decorators.time(prefix_);
    return Outcome::read;
  }

  Outcome size(Kind kind) {
    const Bytes size = cursor_.size();
    if (size <= 0) return Outcome::unrelated;
    output_.add(kind).sizes = {.after = size};
    return Outcome::read;
  }

  Outcome add_stall(StallKind kind, std::string_view thread, Nanos duration) {
    named(Kind::stall, thread);
    output_.records.back().stall_kind = kind;
    output_.records.back().duration = duration;
    return Outcome::read;
  }

  // Read from the right, since the thread's name may hold anything.
  Outcome stall(StallKind kind) {
    const std::string_view rest = cursor_.rest();
    const size_t end = rest.rfind(") ");
    if (end == npos) return Outcome::damaged;
    Cursor time(rest.substr(end + 2));
    const Nanos duration = time.decimal(millisecond);
    if (!is_pause(duration) || !time.take("ms")) return Outcome::damaged;
    return add_stall(kind, rest.substr(0, end), duration);
  }

  // "56 of    57 ms ( 97.4%): main". Rows such as "<total>" sum up the threads.
  Outcome pacing() {
    const Nanos duration = cursor_.decimal(millisecond);
    if (!cursor_.take(" of ")) return Outcome::unrelated;
    cursor_.skip_spaces();
    const size_t thread =
        cursor_.integer() != unknown && cursor_.take(" ms (") ? cursor_.rest().find("%): ") : npos;
    if (thread == npos || !is_pause(duration)) return Outcome::unrelated;
    cursor_.advance(thread + 4);
    if (duration == 0 || cursor_.take("<total>") || cursor_.take("<average")) return Outcome::read;
    return add_stall(StallKind::pacing, cursor_.rest(), duration);
  }

  Outcome trigger() {
    output_.add(Kind::trigger).name = cause_of_trigger(cursor_.rest());
    return Outcome::read;
  }

  Outcome collector() {
    for (const std::string_view name :
         {"Serial", "Parallel", "Concurrent Mark Sweep", "G1", "The Z Garbage Collector", "Shenandoah"}) {
      if (!cursor_.take(name)) continue;
      cursor_.skip_spaces();
      return cursor_.rest().empty() || !is_name_character(cursor_.rest()[0]) ? named(Kind::start, name)
                                                                             : Outcome::unrelated;
    }
    return Outcome::unrelated;
  }

  // "17.0.10+7-LTS (release)"
  Outcome version() {
    const std::string_view rest = cursor_.rest();
    if (!contains_any(rest, {" (release)", "debug)"})) return Outcome::unrelated;
    return named(Kind::version, rest.substr(0, rest.find(' ')));
  }

  // "64-Bit Server VM (25.172-b01) for linux-amd64 JRE (1.8.0_172-b01), built on ..."
  Outcome banner() {
    const std::string_view rest = cursor_.rest();
    const size_t begin = rest.find("(1.", rest.find(" JRE "));
    if (begin == npos) return Outcome::unrelated;
    return named(Kind::version, rest.substr(begin + 1, rest.find(')', begin) - begin - 1));
  }

  std::string_view prefix_;
  Cursor cursor_;
  Output& output_;
};

}  // namespace

Outcome parse_unnumbered_message(std::string_view prefix, std::string_view message, Output& output) {
  return UnnumberedMessage(prefix, message, output).parse(message[0]);
}

}  // namespace fermata::report
