// Looks names up, and decodes each the first time that it appears.
#include "log/names.hpp"

#include <algorithm>

#include "log/collection_types.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

std::string decode_name(std::string_view logged, Record::Wrapping wrapping = Record::Wrapping::none,
                        bool escaped_by_fermata = false) {
  std::string name(logged);
  if (wrapping == Record::Wrapping::json) name = unescape(name);
  if (wrapping == Record::Wrapping::xml) name = unescape_xml(name);
  if (escaped_by_fermata) name = unescape(name);
  if (name.size() > Names::max_name) name = name.substr(0, Names::max_name) + "...";
  return valid_utf8(name);
}

// Past the limit, the index of `others`.
template <typename Item, typename Make>
uint16_t append(std::vector<Item>& items, size_t limit, const Item& others, Make make) {
  if (items.size() < limit)
    items.push_back(make());
  else if (items.size() == limit)
    items.push_back(others);
  return static_cast<uint16_t>(items.size() - 1);
}

}  // namespace

template <typename Add>
uint16_t Names::Index::find(std::string_view text, uint32_t tag, size_t limit, Add add) {
  text = text.substr(0, 4 * max_name);
  size_t slot = text.size() * 31 + static_cast<size_t>(tag % 1021) * 17;
  if (!text.empty()) slot += static_cast<size_t>(text.front() * 7 + text[text.size() / 2] * 61 + text.back());
  const Entry*& recent = recent_[slot % recent_.size()];
  if (recent != nullptr && recent->tag == tag && recent->text == text) [[likely]]
    return recent->index;
  key_.assign(text).append(reinterpret_cast<const char*>(&tag), sizeof tag);
  auto found = entries_.find(key_);
  if (found == entries_.end()) {
    const uint16_t index = add();
    if (index >= limit || entries_.size() >= 4 * limit) return index;
    found = entries_.emplace(key_, Entry{std::string(text), tag, index}).first;
  }
  recent = &found->second;
  return recent->index;
}

uint16_t Names::operation(std::string_view name, Record::Wrapping wrapping) {
  if (name.empty()) return unnamed_operation;
  return operations_.find(name, 0, max_operations, [&] {
    return append<std::string>(facts_.operations, max_operations, "(other operations)",
                               [&] { return decode_name(name, wrapping); });
  });
}

uint16_t Names::cause(std::string_view text) {
  if (text.empty()) return no_cause;
  return cause_index_.find(text, 0, max_causes, [&] {
    return append<std::string>(causes_, max_causes, "(other causes)", [&] { return decode_name(text); });
  });
}

uint16_t Names::collection_type(std::string_view label, uint16_t traits, uint16_t cycle_cause) {
  return collection_types_.find(label, uint32_t{cycle_cause} << 16 | traits, max_collection_types, [&] {
    std::vector<CollectionType>& types = facts_.collection_types;
    if (types.size() > max_collection_types) return static_cast<uint16_t>(max_collection_types);
    CollectionType type = describe_collection(decode_name(label), traits, causes_[cycle_cause]);
    if (type.is_pause())
      type.operation = operation(type.cause.empty() ? type.name : type.name + " (" + type.cause + ")");
    // Different lines can mean the same.
    if (const auto known = std::ranges::find(types, type); known != types.end())
      return static_cast<uint16_t>(known - types.begin());
    CollectionType others;
    others.name = "(other collections)";
    return append(types, max_collection_types, others, [&] { return type; });
  });
}

int16_t Names::culprit(const Record& record, size_t jvm) {
  const std::string key = std::string(record.name.substr(0, 2 * max_name))
                              .append("\n")
                              .append(record.location.substr(0, 2 * max_name));
  return static_cast<int16_t>(culprits_.find(key, static_cast<uint32_t>(jvm), max_culprits, [&] {
    return append(facts_.culprits, max_culprits, Culprit{"(other threads)", "", jvm}, [&] {
      const bool escaped_by_fermata = record.kind != Record::Kind::late_thread;
      return Culprit{decode_name(record.name, record.wrapping, escaped_by_fermata),
                     decode_name(record.location, record.wrapping), jvm};
    });
  }));
}

}  // namespace fermata::report
