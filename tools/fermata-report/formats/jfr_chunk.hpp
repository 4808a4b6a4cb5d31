// Decodes one chunk of a Flight Recorder file, which describes its own types. It knows no event by name.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "text/units.hpp"

namespace fermata::report {

// Everything here throws this if the chunk is damaged.
struct DamagedRecording : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class JfrChunk {
 public:
  static constexpr std::string_view magic{"FLR\0", 4};
  static constexpr size_t header_size = 68;

  // The fields of one event. Those of nested values are found by their own names.
  class Fields {
   public:
    // Unknown and empty if there is no such field.
    int64_t number(std::string_view name) const;
    std::string_view text(std::string_view name) const;

   private:
    friend class JfrChunk;
    struct Value {
      std::string_view name;
      int64_t number = unknown;
      std::string text{};
    };
    std::vector<Value> values_;
  };

  // The size of the whole chunk, from its header.
  static uint64_t size_of(std::string_view header);
  // False if the JVM died before the chunk had a description of its types.
  static bool is_readable(std::string_view header);

  explicit JfrChunk(std::string_view bytes);

  using Visitor = std::function<void(std::string_view type, const Fields& fields)>;
  void for_each_event(const std::vector<std::string_view>& types, const Visitor& visit);

  Nanos duration_of(int64_t ticks) const;
  Nanos wall_clock_at(int64_t ticks) const;

 private:
  class Input;
  struct Field {
    std::string name;
    int64_t type = 0;
    bool is_pooled = false, is_array = false;
  };
  struct Type {
    std::string name;
    std::vector<Field> fields;
    std::map<int64_t, std::string> pool;  // Only the text of each value, for the types that are names.
  };

  void for_each_body(const std::function<void(int64_t type, Input& body)>& visit) const;
  void read_metadata(Input& input);
  void read_element(Input& input, const std::vector<std::string>& strings, Type* owner, int depth);
  void read_pools(Input& input);
  void read_value(Input& input, const Type& type, std::string_view name, Fields* fields, int depth);
  std::string read_string(Input& input) const;
  Type& type_of(int64_t id);

  std::string_view bytes_;
  Nanos start_ = 0;
  int64_t start_ticks_ = 0;
  double nanos_per_tick_ = 1;
  std::map<int64_t, Type> types_;
  const Type* string_type_ = nullptr;
};

}  // namespace fermata::report
