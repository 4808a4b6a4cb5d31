#include "graph_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <sstream>

#include "objects/heap_slot.hpp"

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace fermata::vm::jit {
namespace {

#define FERMATA_NAME(name, ...) #name,
constexpr std::string_view op_names[] = {FERMATA_JIT_OPERATIONS(FERMATA_NAME)};
constexpr std::string_view condition_names[] = {FERMATA_JIT_CONDITIONS(FERMATA_NAME)};
#undef FERMATA_NAME
constexpr std::string_view kind_names[] = {"", "i32", "i64", "f32", "f64", "ref"};
constexpr std::string_view order_names[] = {"plain",   "opaque",     "acquire",
                                            "release", "sequential", "publication"};

template <typename Enum>
std::optional<Enum> find_in(std::span<const std::string_view> names, std::string_view name) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return {};
}

bool is_numbered(std::string_view word, std::string_view letters) {
  return word.size() > 1 && letters.find(word[0]) != std::string_view::npos && std::isdigit(word[1]) != 0;
}

void replace(std::string& text, const std::string& part, std::string_view replacement) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += replacement.size())
    text.replace(at, part.size(), replacement);
}

std::string renumbered(const std::string& text) {
  std::string result;
  std::map<std::string, size_t> numbers;
  for (size_t start = 0; start < text.size();) {
    const size_t end = text.find_first_of(" ]\n", start);
    const std::string word = text.substr(start, end - start);
    result += is_numbered(word, "vt")
                  ? word[0] + std::to_string(numbers.try_emplace(word, numbers.size()).first->second)
                  : word;
    result += text[end];
    start = end + 1;
  }
  return result;
}

}  // namespace

class GraphTest::Reader {
 public:
  explicit Reader(GraphTest& test) : test_(test), graph_(*test.graph_), block_(graph_.blocks[0]) {}

  void read_line(const std::string& line) {
    const size_t bracket = line.find('[');
    FrameState* state = bracket != std::string::npos
                            ? state_of(line.substr(bracket + 1, line.find(']') - bracket - 1))
                            : nullptr;
    std::istringstream words(line.substr(0, bracket));
    std::string word;
    if (!(words >> word)) return;
    if (is_numbered(word, "B")) {
      block_ = block_named(word);
      block_->header_state = state;
      return;
    }
    const bool is_slow = word == "slow:";
    if (is_slow) words >> word;
    const bool has_result = is_numbered(word, "vt");
    Node* node = has_result ? operand(word) : graph_.new_node(Op::jump, Kind::none);
    if (has_result) words >> word >> word;  // The first is "=".
    read_operation(*node, word);
    node->is_slow = is_slow;
    node->state = state;
    while (words >> word) read_detail(*node, word);
    node->block = block_;
    (node->op == Op::phi ? block_->phis : block_->nodes).push_back(node);
  }

 private:
  Block* block_named(const std::string& name) {
    const size_t index = std::stoul(name.substr(1));
    while (graph_.blocks.size() <= index) graph_.new_block();
    return graph_.blocks[index];
  }

  // A phi may name a value before its line.
  Node* operand(const std::string& word) {
    if (word == "null") return graph_.null();
    if (word == "thread") return graph_.thread();
    if (!is_numbered(word, "vt"))
      return graph_.constant(word.back() == 'L' ? Kind::i64 : Kind::i32, std::stoll(word));
    Node*& node = test_.named_[word];
    if (node == nullptr) node = graph_.new_node(Op::jump, Kind::none);
    if (word[0] == 't') node->lifetime = Lifetime::temporary;
    return node;
  }

  FrameState* state_of(const std::string& list) {
    std::vector<Node*> values;
    std::istringstream words(list);
    for (std::string word; words >> word;) values.push_back(operand(word));
    FrameState* state = graph_.new_state({.method = &test_.method_}, values.size());
    std::ranges::copy(values, state->values.begin());
    return state;
  }

  static void read_operation(Node& node, const std::string& word) {
    const size_t dot = word.find('.');
    const std::string name = word.substr(0, dot);
    node.op = find_in<Op>(op_names, name == "return" || name == "throw" ? name + '_' : name).value();
    if (dot != std::string::npos) node.kind = find_in<Kind>(kind_names, word.substr(dot + 1)).value();
  }

  void read_detail(Node& node, const std::string& word) {
    if (const auto condition = find_in<Condition>(condition_names, word)) {
      node.condition = *condition;
    } else if (const auto order = find_in<MemoryOrder>(order_names, word)) {
      node.order = *order;
    } else if (word.size() == 1 && std::isupper(word[0]) != 0) {
      node.type = static_cast<Type>(word[0]);
      if (node.type == Type::reference) node.slot = SlotKind::strong;
    } else if (word[0] == '#') {
      node.value = std::stoll(word.substr(1));
      if (is_access(node.op)) node.alias = node.value % alias::field_count;
    } else if (word[0] == '*') {
      node.scale = std::countr_zero(std::stoul(word.substr(1)));
    } else if (word == "unknown" || word == "immutable") {
      node.alias = word == "unknown" ? alias::unknown : alias::immutable;
    } else if (word == "bytes") {
      node.alias = alias::first_element;
    } else if (word == "length") {
      node.is_array_length = true;
      node.alias = alias::immutable;
    } else if (word == "referent" || word == "peeked" || word == "root") {
      node.slot = word == "referent" ? SlotKind::referent
                  : word == "peeked" ? SlotKind::peeked
                                     : SlotKind::none;
    } else if (word == "Point" || word == "Huge" || word == "Points") {
      node.klass = word == "Point" ? &test_.point_ : word == "Huge" ? &test_.huge_ : &test_.points_;
    } else if (is_numbered(word, "B")) {
      Graph::connect(block_, block_named(word));
    } else {
      node.inputs.push_back(operand(word));
    }
  }

  GraphTest& test_;
  Graph& graph_;
  Block* block_;
};

GraphTest::GraphTest() {
  method_.name = "m";
  point_.name = "Point";
  point_.id = 100;
  point_.instance_size = 24;
  huge_.name = "Huge";
  huge_.id = 200;
  huge_.instance_size = mib;
  points_.name = "Points";
  points_.id = 300;
  points_.component = &point_;
  points_.element_shift = std::countr_zero(heap_slot_size());
  // Only Object has no superclass, and the compiler knows that everything is one.
  point_.super = points_.super = &huge_;
}

void GraphTest::read(std::string_view text) {
  graph_ = std::make_unique<Graph>();
  named_.clear();
  Reader reader(*this);
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) reader.read_line(line);
  analyze_control_flow(*graph_);
}

std::string GraphTest::printed() const {
  verify_graph(*graph_, "the test");
  std::string text = renumbered(to_text(*graph_));
  replace(text, "[m@0 ", "[");
  replace(text, "[m@0]", "[]");
  for (const Class* klass : {&point_, &huge_, &points_})
    replace(text, std::to_string(reinterpret_cast<intptr_t>(klass)), "&" + klass->name);
  replace(text, fmt::format("[thread+{}]", offsetof(JavaThread, carrier.is_marking)), "[is_marking]");
  replace(text, fmt::format("[thread+{}]", offsetof(JavaThread, carrier.allocation_buffer.end)), "[end]");
  replace(text, fmt::format("#{} thread", offsetof(JavaThread, carrier.allocation_buffer.top)),
          "#top thread");
  return text;
}

std::string without_indentation(std::string_view text) {
  std::string result;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines >> std::ws, line);) result += line + '\n';
  return result;
}

size_t count_of(std::string_view part, std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace fermata::vm::jit
