#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "analysis/model/answer.hpp"

namespace headroom {

using Json = nlohmann::ordered_json;

/// A saved value of the wrong shape. The path to it grows as the exception rises.
struct FieldError {
  std::string path;
  std::string problem;
};

/// One JSON object being written or read. A type lists its fields once, in an overload of `map_fields`,
/// and that list serves both directions.
class Fields {
 public:
  static Fields writing(Json& object) { return {&object, nullptr}; }
  static Fields reading(const Json& object) { return {nullptr, &object}; }

  /// Always written, as null if unknown. A file may lack it.
  template <class Value>
  void operator()(const char* key, Value& value) {
    if (written_ != nullptr) {
      (*written_)[key] = to_json(value);
      return;
    }
    const Json* found = member(key);
    if (found == nullptr) return;
    try {
      from_json(*found, value);
    } catch (FieldError& error) {
      error.path.insert(0, std::string(".") + key);
      throw;
    }
  }

  /// A file must have it.
  template <class Value>
  void required(const char* key, Value& value) {
    check(key, read_ == nullptr || member(key) != nullptr, "is missing");
    (*this)(key, value);
  }

  /// Refuses a file in which this does not hold of the value under `key`.
  void check(const char* key, bool holds, const char* problem) const {
    if (read_ != nullptr && !holds) throw FieldError{std::string(".") + key, problem};
  }

  /// Written only when it is true, known or not empty.
  template <class Value>
  void when_set(const char* key, Value& value) {
    if (read_ != nullptr || is_set(value)) (*this)(key, value);
  }

  template <class Value>
  static Json to_json(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      return name_of(value);
    } else if constexpr (std::is_integral_v<Value>) {
      return value;
    } else {
      Json object = Json::object();
      Fields fields = writing(object);
      map_fields(fields, value);
      return object;
    }
  }

  template <class Value>
  static void from_json(const Json& json, Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      const auto named =
          json.is_string() ? from_name<Value>(json.get_ref<const std::string&>()) : std::nullopt;
      expect(named.has_value(), "a known name");
      value = *named;
    } else if constexpr (std::is_integral_v<Value>) {
      expect(json.is_number_integer() && json >= std::numeric_limits<Value>::min() &&
                 json <= std::numeric_limits<Value>::max(),
             "a whole number in range");
      value = json.get<Value>();
    } else {
      expect(json.is_object(), "an object");
      Fields fields = reading(json);
      map_fields(fields, value);
    }
  }

 private:
  Fields(Json* written, const Json* read) : written_(written), read_(read) {}

  /// Null if it is missing or null.
  const Json* member(std::string_view key) const;

  static void expect(bool holds, const char* shape) {
    if (!holds) throw FieldError{"", std::string("is not ") + shape};
  }

  static bool is_set(bool value) { return value; }
  template <class Value>
  static bool is_set(const std::optional<Value>& value) {
    return value.has_value();
  }
  template <class Container>
  static bool is_set(const Container& value) {
    return !value.empty();
  }

  static Json to_json(std::string& value) { return value; }
  static Json to_json(double& value);
  static Json to_json(Param& value);
  template <class Kind>
  static Json to_json(Quantity<Kind>& value) {
    double number = value.value();
    return to_json(number);
  }
  template <class Value>
  static Json to_json(std::optional<Value>& value) {
    return value ? to_json(*value) : Json();
  }
  template <class Value>
  static Json to_json(std::vector<Value>& values) {
    Json list = Json::array();
    for (Value& value : values) list.push_back(to_json(value));
    return list;
  }
  template <class Value>
  static Json to_json(std::map<std::string, Value>& values) {
    Json object = Json::object();
    for (auto& [key, value] : values) object[key] = to_json(value);
    return object;
  }

  template <class Value>
  static Json to_json(std::map<Precision, Value>& values) {
    Json object = Json::object();
    for (auto& [precision, value] : values) object[name_of(precision)] = to_json(value);
    return object;
  }

  static void from_json(const Json& json, bool& value);
  static void from_json(const Json& json, std::string& value);
  static void from_json(const Json& json, double& value);
  static void from_json(const Json& json, Param& value);
  template <class Kind>
  static void from_json(const Json& json, Quantity<Kind>& value) {
    double number = 0;
    from_json(json, number);
    value = Quantity<Kind>(number);
  }
  template <class Value>
  static void from_json(const Json& json, std::optional<Value>& value) {
    from_json(json, value.emplace());
  }
  template <class Value>
  static void from_json(const Json& json, std::vector<Value>& values) {
    expect(json.is_array(), "a list");
    values.clear();
    try {
      for (const Json& item : json) from_json(item, values.emplace_back());
    } catch (FieldError& error) {
      error.path.insert(0, "[" + std::to_string(values.size() - 1) + "]");
      throw;
    }
  }
  template <class Value>
  static void from_json(const Json& json, std::map<std::string, Value>& values) {
    expect(json.is_object(), "an object");
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      try {
        if (!item.is_null()) from_json(item, values[key]);
      } catch (FieldError& error) {
        error.path.insert(0, "." + key);
        throw;
      }
    }
  }

  template <class Value>
  static void from_json(const Json& json, std::map<Precision, Value>& values) {
    std::map<std::string, Value> by_name;
    from_json(json, by_name);
    for (auto& [name, value] : by_name) {
      const auto precision = precision_named(name);
      if (!precision) throw FieldError{"." + name, "is not a known type of number"};
      values[*precision] = std::move(value);
    }
  }

  Json* written_;
  const Json* read_;
};

/// Refuses an object whose "version" this release cannot read. `format` is what the message calls its format.
void require_version(const Json& object, int current, const std::string& origin, const char* format);

/// Under "counts", where there are any.
void counts_field(Fields& field, std::shared_ptr<const KernelCounts>& counts);

// The types that more than one file nests.
void map_fields(Fields& field, DeviceSpec& spec);
void map_fields(Fields& field, DeviceState& state);
void map_fields(Fields& field, Host& host);
void map_fields(Fields& field, SourceLine& source);
void map_fields(Fields& field, Finding& finding);
void map_fields(Fields& field, DeviceProfile& device);
void map_fields(Fields& field, Profile& profile);
void map_fields(Fields& field, RunSummary& run);
void map_fields(Fields& field, KernelSummary& kernel);
void map_fields(Fields& field, TimeShare& share);
void map_fields(Fields& field, Prediction& prediction);
void map_fields(Fields& field, PredictionReport& report);
void map_fields(Fields& field, Verdict& verdict);
void map_fields(Fields& field, Answer& answer);

}  // namespace headroom
