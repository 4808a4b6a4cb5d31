// A chunk is a header and then events, each with its size and type. Type 0 holds the metadata, a tree that
// describes all other types, and type 1 holds pools of values that events refer to by key.
#include "formats/jfr_chunk.hpp"

#include <algorithm>
#include <cmath>

#include "text/cursor.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

constexpr int64_t metadata_event = 0;
constexpr int64_t pools_event = 1;
constexpr int max_depth = 32;
constexpr size_t max_fields = 64;
constexpr size_t max_text = 1 << 14;

// Offsets in the header.
enum : size_t { size_at = 8, metadata_at = 24, start_at = 32, start_ticks_at = 48, frequency_at = 56 };

void require(bool holds, const char* what) {
  if (!holds) throw DamagedRecording(what);
}

uint64_t big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

uint64_t header_field(std::string_view header, size_t at) { return big_endian(header.substr(at, 8)); }

// Stack traces and symbols fill most of the pools, and nothing here needs them.
bool is_name(std::string_view type) {
  return type == "java.lang.String" || type == "java.lang.Thread" ||
         contains_any(type, {"types.GC", "types.G1YCType", "types.VMOperationType"});
}

}  // namespace

class JfrChunk::Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  std::string_view bytes(uint64_t count) {
    require(count <= rest_.size(), "a value runs past the end of its event");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint8_t byte() { return bytes(1)[0]; }

  // Seven bits to a byte, the lowest first, and all eight of a ninth.
  int64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const uint64_t next = byte();
      value |= (next & 0x7f) << shift;
      if (next < 0x80) return static_cast<int64_t>(value);
    }
    return static_cast<int64_t>(value | uint64_t{byte()} << 56);
  }

  size_t count() {
    const auto value = static_cast<uint64_t>(number());
    require(value <= rest_.size(), "a list is longer than its event");
    return value;
  }

 private:
  std::string_view rest_;
};

int64_t JfrChunk::Fields::number(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &Value::name);
  return found == values_.end() ? unknown : found->number;
}

std::string_view JfrChunk::Fields::text(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &Value::name);
  return found == values_.end() ? std::string_view() : found->text;
}

uint64_t JfrChunk::size_of(std::string_view header) {
  require(header.starts_with(magic), "something other than a chunk follows a chunk");
  require(big_endian(header.substr(magic.size(), 2)) == 2,
          "it is not in the format of JDK 11 and later, or of OpenJDK 8");
  return header_field(header, size_at);
}

bool JfrChunk::is_readable(std::string_view header) {
  return header_field(header, metadata_at) != 0 && header_field(header, size_at) > header_size;
}

JfrChunk::JfrChunk(std::string_view bytes) : bytes_(bytes) {
  const uint64_t metadata = header_field(bytes, metadata_at), frequency = header_field(bytes, frequency_at);
  require(metadata < bytes.size() && frequency > 0 && header_field(bytes, start_at) < INT64_MAX / 2,
          "a chunk's header makes no sense");
  start_ = static_cast<Nanos>(header_field(bytes, start_at));
  start_ticks_ = static_cast<int64_t>(header_field(bytes, start_ticks_at));
  nanos_per_tick_ = second / static_cast<double>(frequency);
  Input input(bytes.substr(metadata));
  input.number();
  require(input.number() == metadata_event, "a chunk has no metadata");
  read_metadata(input);
  for_each_body([&](int64_t type, Input& body) {
    if (type == pools_event) read_pools(body);
  });
}

Nanos JfrChunk::duration_of(int64_t ticks) const {
  return std::llround(std::clamp(static_cast<double>(ticks) * nanos_per_tick_, -1e17, 1e17));
}

Nanos JfrChunk::wall_clock_at(int64_t ticks) const {
  const auto since_start =
      static_cast<int64_t>(static_cast<uint64_t>(ticks) - static_cast<uint64_t>(start_ticks_));
  return std::max<Nanos>(0, start_ + duration_of(since_start));
}

void JfrChunk::for_each_body(const std::function<void(int64_t type, Input& body)>& visit) const {
  for (Input events(bytes_.substr(header_size)); events.left() > 0;) {
    // The size counts its own bytes.
    const auto size = static_cast<uint64_t>(Input(events).number());
    Input body(events.bytes(size));
    body.number();
    visit(body.number(), body);
  }
}

void JfrChunk::for_each_event(const std::vector<std::string_view>& types, const Visitor& visit) {
  std::map<int64_t, const Type*> wanted;
  for (const auto& [id, type] : types_)
    if (id > pools_event && std::ranges::find(types, type.name) != types.end()) wanted[id] = &type;
  for_each_body([&](int64_t id, Input& body) {
    const auto found = wanted.find(id);
    if (found == wanted.end()) return;
    Fields fields;
    read_value(body, *found->second, "", &fields, 0);
    visit(found->second->name, fields);
  });
}

JfrChunk::Type& JfrChunk::type_of(int64_t id) {
  const auto found = types_.find(id);
  require(found != types_.end(), "a value has a type that the chunk does not describe");
  return found->second;
}

void JfrChunk::read_metadata(Input& input) {
  constexpr size_t max_strings = 1 << 20;
  for (int skipped = 0; skipped < 3; ++skipped) input.number();  // Its time, duration and id.
  const size_t count = input.count();
  require(count <= max_strings, "the metadata is too large");
  std::vector<std::string> strings(count);
  for (std::string& string : strings) string = read_string(input).substr(0, 200);
  read_element(input, strings, nullptr, 0);
  for (const auto& [id, type] : types_)
    if (type.name == "java.lang.String") string_type_ = &type;
}

void JfrChunk::read_element(Input& input, const std::vector<std::string>& strings, Type* owner, int depth) {
  require(depth < max_depth, "the metadata is nested too deeply");
  const auto next_string = [&]() -> std::string_view {
    const auto index = static_cast<uint64_t>(input.number());
    require(index < strings.size(), "the metadata names a string that it lacks");
    return strings[index];
  };
  const std::string_view element = next_string();
  std::map<std::string_view, std::string_view> attributes;
  for (size_t left = input.count(); left > 0; --left) {
    const std::string_view key = next_string();
    attributes[key] = next_string();
  }
  Type* described = nullptr;
  if (element == "class") {
    described = &types_[Cursor(attributes["id"]).integer()];
    described->name = attributes["name"];
  } else if (element == "field" && owner != nullptr) {
    owner->fields.push_back({std::string(attributes["name"]), Cursor(attributes["class"]).integer(),
                             attributes["constantPool"] == "true", attributes["dimension"] == "1"});
  }
  for (size_t left = input.count(); left > 0; --left) read_element(input, strings, described, depth + 1);
}

void JfrChunk::read_pools(Input& input) {
  for (int skipped = 0; skipped < 3; ++skipped) input.number();  // Its time, duration and link to the last.
  input.byte();
  for (size_t pools = input.count(); pools > 0; --pools) {
    Type& type = type_of(input.number());
    const bool is_kept = is_name(type.name);
    for (size_t left = input.count(); left > 0; --left) {
      const int64_t key = input.number();
      Fields fields;
      read_value(input, type, "", is_kept ? &fields : nullptr, 0);
      if (fields.values_.empty()) continue;
      const std::string_view java_name = fields.text("javaName");
      type.pool[key] = java_name.empty() ? std::string_view(fields.values_[0].text) : java_name;
    }
  }
}

std::string JfrChunk::read_string(Input& input) const {
  enum Encoding : uint8_t { null, empty, pooled, utf8, utf16, latin1 };
  const uint8_t encoding = input.byte();
  if (encoding == null || encoding == empty) return {};
  if (encoding == pooled) {
    const int64_t key = input.number();
    return string_type_ != nullptr && string_type_->pool.contains(key) ? string_type_->pool.at(key) : "";
  }
  require(encoding <= latin1, "a string has an unknown encoding");
  if (encoding != utf16) return std::string(input.bytes(input.count()).substr(0, max_text));
  // The names that matter here are ASCII.
  std::string text;
  for (size_t left = input.count(); left > 0; --left) {
    const int64_t unit = input.number();
    text += unit >= 0 && unit < 0x80 ? static_cast<char>(unit) : '?';
  }
  return text.substr(0, max_text);
}

void JfrChunk::read_value(Input& input, const Type& type, std::string_view name, Fields* fields, int depth) {
  require(depth < max_depth, "a type is nested too deeply");
  const auto keep = [&](std::string_view key, int64_t number, std::string text) {
    if (fields != nullptr && fields->values_.size() < max_fields)
      fields->values_.push_back({key, number, std::move(text)});
  };
  if (type.fields.empty()) {
    if (&type == string_type_) return keep(name, unknown, read_string(input));
    if (type.name == "boolean" || type.name == "byte") return keep(name, input.byte(), {});
    if (type.name == "float" || type.name == "double") return (void)input.bytes(type.name == "float" ? 4 : 8);
    return keep(name, input.number(), {});
  }
  for (const Field& field : type.fields) {
    const Type& field_type = type_of(field.type);
    for (size_t left = field.is_array ? input.count() : 1; left > 0; --left) {
      if (!field.is_pooled) {
        read_value(input, field_type, field.name, fields, depth + 1);
        continue;
      }
      const auto found = field_type.pool.find(input.number());
      keep(field.name, unknown, found == field_type.pool.end() ? "" : found->second);
    }
  }
}

}  // namespace fermata::report
