// The VM's options, as a file of them. Reading them opens no log, and follows no further file.
#include "options/option_parser.hpp"
#include "target.hpp"

void fermata::fuzz::try_input(std::string_view input) {
  try {
    const vm::OptionDraft draft = vm::read_options("/jdk", {"-XX:VMOptionsFile=" + as_file(input)}, false);
    const vm::Options& chosen = draft.options;
    require(chosen.young_size < chosen.max_heap_size && chosen.initial_heap_size <= chosen.max_heap_size,
            "the heap's sizes fit together");
    require(chosen.processor_count > 0 && chosen.compile_threshold > 0, "counts are positive");
    for (const vm::LogOutput& log : draft.logs)
      require(!describe_log_output(log).empty(), "a log can be listed");
  } catch (const vm::StartupError& error) {
    require(!error.message.empty(), "a refusal has a message");
  }
}
