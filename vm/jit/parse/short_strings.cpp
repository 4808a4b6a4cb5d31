// Comparing and searching short strings of one byte to a character, without a call. Longer ones go to a leaf.
//
// A load here may begin up to 16 bytes before the characters, which the array's header makes safe. The bits
// that come from there are shifted out.
#include <algorithm>

#include "jit/callbacks/leaf_functions.hpp"
#include "jit/parse/parser.hpp"

namespace fermata::vm::jit {
namespace {

constexpr int32_t word_size = sizeof(uint64_t), vector_size = 32, most_places = 2 * vector_size;
static_assert(Object::elements_offset >= vector_size / 2);

}  // namespace

Parser::Intrinsic Parser::short_string_intrinsic(Method* method, const Arguments& arguments) {
  if (method->name == "equals") return compare_strings(method, arguments);
  if (!is_optimizing() || has_trapped()) return {};
  if (method->name == "indexOfChar") return find_character(method, arguments);
  const bool is_whole = method->descriptor == "([B[B)I";
  if (method->name != "indexOf" || (!is_whole && method->descriptor != "([BI[BII)I")) return {};
  Node *text = non_null(arguments[0]), *wanted = non_null(arguments[is_whole ? 1 : 2]);
  const auto range_of = [&](Node* array, size_t end, Node* first) {
    return is_whole ? ByteRange{array, graph_.int_constant(0), length_of(array)}
                    : checked_range(array, first, arguments[end]);
  };
  const ByteRange range = range_of(text, 1, is_whole ? nullptr : arguments[4]);
  Node* length = range_of(wanted, 3, graph_.int_constant(0)).end;
  return find_string(range, wanted, length,
                     [&] { return call_implementation(*implementation_of(*method), method, arguments); });
}

// Neither end is negative, so in the wrong order they differ by too little to wrap around to a short size.
Parser::ByteRange Parser::checked_range(Node* array, Node* first, Node* end) {
  guard(Condition::at_least, compute(Op::bit_or, first, end), graph_.int_constant(0), nullptr,
        SiteKind::unexpected);
  guard(Condition::at_most, end, length_of(array), nullptr, SiteKind::unexpected);
  return {array, first, end};
}

// Of the bytes at `offset` from an index of each array. The unknown alias keeps the loads below the checks.
Node* Parser::differing_bits(Type type, Node* one, Node* one_index, Node* other, Node* other_index,
                             int64_t offset) {
  Node* left = access(Op::load, {one, Object::elements_offset + offset, type, alias::unknown, one_index});
  return compute(
      Op::bit_xor, left,
      access(Op::load, {other, Object::elements_offset + offset, type, alias::unknown, other_index}));
}

// StringLatin1.equals, which String also uses for wide characters.
Node* Parser::compare_strings(Method* method, const Arguments& arguments) {
  Node *one = non_null(arguments[0]), *other = non_null(arguments[1]);
  if (other->is_constant()) std::swap(one, other);
  Node* length = length_of(one);
  const auto by_call = [&] {
    return choose(
        branch(Condition::at_most, length, graph_.int_constant(bulk_chunk_size), nullptr, nearly_always),
        [&] {
          return call_function(Kind::i32, have_equal_elements, {one, other, length});
        },
        [&] { return call_routine(method, arguments); });
  };
  const auto is_zero = [&](Node* bits) {
    return add(new_conditional(Op::test, Condition::equal, bits, graph_.constant(bits->kind, 0)));
  };
  const auto by_words = [&] { return is_zero(differing_bits_of_run(other, nullptr, one, length)); };
  const auto by_four_words = [&] {
    const auto word = [&](Node* index, int64_t offset) {
      return differing_bits(Type::long_integer, other, index, one, index, offset);
    };
    Node* bits = word(nullptr, 0);
    for (Node* more : {word(nullptr, word_size), word(length, -2 * word_size), word(length, -word_size)})
      bits = compute(Op::bit_or, bits, more);
    return is_zero(bits);
  };
  const auto if_longer = [&] {
    return choose(branch_if_between_one_and(4 * word_size, length, mostly), by_four_words, by_call);
  };
  const auto compare_elements = [&] {
    return is_profiling()
               ? by_call()
               : choose(branch_if_between_one_and(2 * word_size, length, mostly), by_words, if_longer);
  };
  return choose(branch(Condition::equal, length, length_of(other)), compare_elements,
                [&] { return graph_.int_constant(0); });
}

std::pair<Block*, Block*> Parser::branch_if_between_one_and(int32_t most, Node* number, float probability) {
  return branch(Condition::below, compute(Op::add, number, graph_.int_constant(-1)),
                graph_.int_constant(most), nullptr, probability);
}

// A long with a bit for each of up to 64 places from `first` on. `match(end, width)` gives those of the 16 or
// 32 places before `end`.
Node* Parser::match_places(Node* first, Node* count, FunctionRef<Node*(Node*, int32_t)> match) {
  Node* end = compute(Op::add, first, count);
  const auto in_one = [&](int32_t width) {
    return compute(Op::shift_unsigned, match(end, width),
                   compute(Op::subtract, graph_.int_constant(width), count));
  };
  const auto in_two = [&] {
    Node* upper = compute(Op::shift_left, match(end, vector_size),
                          compute(Op::add, count, graph_.int_constant(-vector_size)));
    return compute(Op::bit_or, upper,
                   match(compute(Op::add, first, graph_.int_constant(vector_size)), vector_size));
  };
  const auto if_at_most = [&](int32_t width) {
    return branch(Condition::at_most, count, graph_.int_constant(width), nullptr, half_the_time);
  };
  return choose(
      if_at_most(vector_size),
      [&] {
        return choose(
            if_at_most(vector_size / 2), [&] { return in_one(vector_size / 2); },
            [&] { return in_one(vector_size); });
      },
      in_two);
}

Node* Parser::match_bytes(Node* array, Node* end, int32_t width, Node* distance, Node* byte) {
  if (!distance->is_constant()) end = compute(Op::add, end, distance);
  Node* node = graph_.new_node(Op::match_bytes, Kind::i64, {array, end, byte});
  node->value = int64_t{Object::elements_offset} + (distance->is_constant() ? distance->value : 0) - width;
  node->scale = std::countr_zero<uint32_t>(width);
  return Graph::append(block_, node);
}

Node* Parser::find_character(Method* method, const Arguments& arguments) {
  Node* wanted = guard(Condition::below, arguments[1], graph_.int_constant(UINT8_MAX + 1), nullptr,
                       SiteKind::unexpected);
  const ByteRange range = checked_range(non_null(arguments[0]), arguments[2], arguments[3]);
  Node* count = compute(Op::subtract, range.end, range.first);
  const auto nearby = [&] {
    Node* bits = match_places(range.first, count, [&](Node* end, int32_t width) {
      return match_bytes(range.array, end, width, graph_.int_constant(0), wanted);
    });
    return choose(
        branch(Condition::not_equal, bits, graph_.long_constant(0)),
        [&] { return compute(Op::add, range.first, add(Op::trailing_zeros, Kind::i32, {bits})); },
        [&] { return graph_.int_constant(-1); });
  };
  return choose(branch_if_between_one_and(most_places, count, mostly), nearby,
                [&] { return call_implementation(*implementation_of(*method), method, arguments); });
}

// Zero if the first `length` bytes of `wanted`, from 1 to 16, are at `place` in the text.
Node* Parser::differing_bits_of_run(Node* text, Node* place, Node* wanted, Node* length) {
  if (length->is_constant() && length->value >= int64_t{sizeof(int32_t)}) {
    const Type type = length->value >= word_size ? Type::long_integer : Type::integer;
    Node* first = differing_bits(type, text, place, wanted, nullptr, 0);
    return compute(
        Op::bit_or, first,
        differing_bits(type, text, place, wanted, nullptr, length->value - int64_t{size_of(type)}));
  }
  Node* end = place != nullptr ? compute(Op::add, place, length) : length;
  Node* last = differing_bits(Type::long_integer, text, end, wanted, length, -word_size);
  const auto of_one_word = [&] {
    return compute(Op::shift_unsigned, last,
                   compute(Op::multiply, add(Op::negate, Kind::i32, {length}), graph_.int_constant(8)));
  };
  const auto of_two_words = [&] {
    return compute(Op::bit_or, last, differing_bits(Type::long_integer, text, place, wanted, nullptr, 0));
  };
  return choose(branch(Condition::at_most, length, graph_.int_constant(word_size)), of_one_word,
                of_two_words);
}

// Tries only the first place at which the first, the middle and the last wanted character match.
Node* Parser::find_string(const ByteRange& range, Node* wanted, Node* length, FunctionRef<Node*()> by_call) {
  std::vector<std::pair<Block*, Node*>> results, undecided;
  const auto go_on_if = [&](std::pair<Block*, Block*> ways, auto& otherwise, Node* result) {
    if (ways.second != nullptr) otherwise.emplace_back(ways.second, result);
    return (block_ = ways.first) != nullptr;
  };
  const auto may_exceed = [&](int64_t most) { return !length->is_constant() || length->value > most; };
  const auto wanted_at = [&](Node* index) {
    return wanted->is_object() && index->is_constant() && index->value < length_of(wanted)->value
               ? heap_.read(wanted, Object::elements_offset + index->value, Type::byte)
               : access(Op::load, {wanted, Object::elements_offset, Type::byte, alias::unknown, index});
  };
  Node* last = compute(Op::add, length, graph_.int_constant(-1));
  Node* count = compute(Op::subtract, compute(Op::subtract, range.end, range.first), last);
  if (go_on_if(branch_if_between_one_and(2 * word_size, length, nearly_always), undecided, nullptr) &&
      go_on_if(branch_if_between_one_and(most_places, count, mostly), undecided, nullptr)) {
    std::vector<Node*> indices{graph_.int_constant(0)}, bytes;
    if (may_exceed(1)) indices.push_back(last);
    if (may_exceed(2)) indices.push_back(compute(Op::shift_unsigned, length, graph_.int_constant(1)));
    std::ranges::transform(indices, std::back_inserter(bytes), wanted_at);
    Node* bits = match_places(range.first, count, [&](Node* end, int32_t width) {
      Node* all = match_bytes(range.array, end, width, indices[0], bytes[0]);
      for (size_t each = 1; each < indices.size(); ++each)
        all = compute(Op::bit_and, all, match_bytes(range.array, end, width, indices[each], bytes[each]));
      return all;
    });
    go_on_if(branch(Condition::not_equal, bits, graph_.long_constant(0)), results, graph_.int_constant(-1));
    Node* place = compute(Op::add, range.first, add(Op::trailing_zeros, Kind::i32, {bits}));
    if (may_exceed(3)) {
      Node* difference = differing_bits_of_run(range.array, place, wanted, length);
      go_on_if(branch(Condition::equal, difference, graph_.constant(difference->kind, 0), nullptr, mostly),
               undecided, nullptr);
    }
    results.emplace_back(block_, place);
  }
  join(undecided);
  if (block_ != nullptr) {
    Node* result = by_call();
    results.emplace_back(block_, result);
  }
  return join(results);
}

}  // namespace fermata::vm::jit
