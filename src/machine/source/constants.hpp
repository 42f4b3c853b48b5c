#pragma once

// The values that host code's expressions have, as far as its text shows them.

#include <array>
#include <map>
#include <optional>

#include "machine/source/directives.hpp"
#include "machine/source/unit.hpp"

namespace headroom {

/// A `dim3`. A side is empty if only a run would tell it.
using KnownSides = std::array<std::optional<double>, 3>;

/// It holds views of the unit and the macros.
class Constants {
 public:
  /// `macros` are #define lines that override the unit's.
  Constants(const SourceUnit& unit, std::string_view macros);

  /// All the unit's, without its preprocessor lines.
  const Tokens& code() const { return code_; }

  // `at` is where in `code` the expression stands, which decides what its names mean.
  std::optional<double> number(const Tokens& expression, std::size_t at) const;
  KnownSides sides(const Tokens& expression, std::size_t at) const;

 private:
  Tokens expanded(const Tokens& expression) const;
  std::optional<std::size_t> last_setting(std::string_view name, std::string_view member,
                                          std::size_t at) const;
  Tokens value_after(std::size_t sign) const;
  KnownSides sides_listed(const Tokens& tokens, std::size_t open, std::size_t at) const;
  std::optional<double> variable(std::string_view name, std::size_t at) const;

  Tokens code_;
  /// Empty for one that is defined in different ways.
  std::map<std::string_view, std::optional<Macro>> macros_;
  /// What is left for one question, so that no text can make it endless.
  mutable int steps_ = 0;
  mutable int depth_ = 0;
};

}  // namespace headroom
