#include "machine/source/constants.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "analysis/model/number.hpp"
#include "analysis/model/quantity.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

constexpr int most_steps = 100;
constexpr std::size_t longest_expression = 400;

bool is_integer_word(std::string_view word) {
  static const std::set<std::string_view> words = {"int",    "unsigned", "long",     "uint",   "short",
                                                   "size_t", "uint32_t", "uint64_t", "int64_t"};
  return words.count(word) != 0;
}

/// Casts to integers change nothing that is followed here.
Tokens without_casts(const Tokens& tokens) {
  Tokens kept;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    std::size_t end = at + 1;
    while (end < tokens.size() && is_integer_word(tokens[end])) ++end;
    const bool around_type = end > at + 1 && end < tokens.size() && !(at > 0 && tokens[at - 1] == "sizeof");
    if (around_type && (tokens[at] == "(" ? tokens[end] == ")" : tokens[at] == "<" && tokens[end] == ">")) {
      at = end;
    } else if (tokens[at] != "static_cast" && tokens[at] != "std" && tokens[at] != ":") {
      kept.push_back(tokens[at]);
    }
  }
  return kept;
}

/// "0x10u" and "256UL" as plain digits.
std::string plain_number(std::string_view token) {
  if (starts_with(lower(token), "0x"))
    return std::to_string(std::strtoull(std::string(token).c_str(), nullptr, 16));
  return std::string(token.substr(0, token.find_last_not_of("uUlLfF") + 1));
}

/// Counts how deep the questions go, and gives the outermost a new allowance.
class Descent {
 public:
  Descent(int& depth, int& steps) : depth_(depth) { steps = depth_++ == 0 ? most_steps : steps - 1; }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { --depth_; }

 private:
  int& depth_;
};

}  // namespace

Constants::Constants(const SourceUnit& unit, std::string_view macros) {
  for (const SourceFile& file : unit) {
    const Directives parts = read_directives(file.code);
    code_.insert(code_.end(), parts.code.begin(), parts.code.end());
    for (const Macro& macro : parts.macros) {
      std::optional<Macro>& known = macros_.emplace(macro.name, macro).first->second;
      if (known && known->body != macro.body) known.reset();
    }
  }
  for (const Macro& macro : read_directives(macros).macros) macros_[macro.name] = macro;
}

Tokens Constants::expanded(const Tokens& expression) const {
  Tokens tokens = expression;
  for (std::size_t at = 0; at < tokens.size() && tokens.size() < longest_expression && steps_ > 0;) {
    const auto found = macros_.find(tokens[at]);
    const bool called = at + 1 < tokens.size() && tokens[at + 1] == "(";
    if (found == macros_.end() || !found->second || (found->second->takes_arguments && !called)) {
      ++at;
      continue;
    }
    const Macro& macro = *found->second;
    const std::size_t last =
        macro.takes_arguments ? std::min(closing(tokens, at + 1, ")"), tokens.size() - 1) : at;
    const std::vector<Tokens> arguments = listed(tokens, at + 1, last);
    Tokens next(tokens.data(), tokens.data() + at);
    for (const std::string_view token : macro.body) {
      const std::size_t index =
          std::find(macro.parameters.begin(), macro.parameters.end(), token) - macro.parameters.begin();
      const Tokens part =
          index < std::min(macro.parameters.size(), arguments.size()) ? arguments[index] : Tokens{token};
      next.insert(next.end(), part.begin(), part.end());
    }
    next.insert(next.end(), tokens.data() + last + 1, tokens.data() + tokens.size());
    tokens = std::move(next);
    --steps_;
  }
  return tokens;
}

/// The last token of `name` or `name.member` where it was last declared or assigned, in a scope around `at`.
std::optional<std::size_t> Constants::last_setting(std::string_view name, std::string_view member,
                                                   std::size_t at) const {
  int braces = 0;
  int brackets = 0;
  bool in_head = false;  // Of a function or a loop whose body holds `at`.
  for (std::size_t place = std::min(at, code_.size()); place-- > 1;) {
    const std::string_view token = code_[place];
    if (token == "{" && braces == 0) in_head = true;
    if (token == "}" || (token == ";" && brackets == 0)) in_head = false;
    if (token == "}" || token == "{") braces = std::max(0, braces + (token == "}" ? 1 : -1));
    if (token == ")" || token == "(") brackets = std::max(0, brackets + (token == ")" ? 1 : -1));
    if (braces > 0 || token != name || place + 4 >= code_.size() || code_[place - 1] == ".") continue;
    const std::string_view before = code_[place - 1];
    const std::string_view after = code_[place + 1];
    const bool declared = (is_name(before) && before != "return") || before == ",";
    if (brackets > 0) {
      // A parameter, a loop's counter and what a call may fill in are no constants.
      if (before == "&" || (in_head && declared && contains(",)=", after))) return std::nullopt;
    } else if (after == ".") {
      if (code_[place + 2] == member && code_[place + 3] == "=" && code_[place + 4] != "=") return place + 2;
    } else if (after == "=" ? code_[place + 2] != "=" : declared && contains("({;,", after)) {
      return place;
    } else if (contains("+-*/", after) && code_[place + 2] == "=") {
      return std::nullopt;
    }
  }
  return std::nullopt;
}

Tokens Constants::value_after(std::size_t sign) const {
  std::size_t end = sign + 1;
  for (; end < code_.size() && !contains(";,}", code_[end]); ++end) {
    if (code_[end] == "(" || code_[end] == "{") end = closing(code_, end, code_[end] == "(" ? ")" : "}");
  }
  return {code_.data() + sign + 1, code_.data() + std::min(end, code_.size())};
}

std::optional<double> Constants::variable(std::string_view name, std::size_t at) const {
  if (name == "true" || name == "false") return name == "true" ? 1 : 0;
  const auto place = last_setting(name, "", at);
  return place && code_[*place + 1] == "=" ? number(value_after(*place + 1), *place) : std::nullopt;
}

std::optional<double> Constants::number(const Tokens& expression, std::size_t at) const {
  const Descent descent(depth_, steps_);
  const Tokens tokens = without_casts(expanded(expression));
  if (steps_ <= 0 || tokens.empty() || tokens.size() >= longest_expression) return std::nullopt;
  std::string text;
  for (std::size_t place = 0; place < tokens.size(); ++place) {
    const std::string_view token = tokens[place];
    const std::string_view next = place + 1 < tokens.size() ? tokens[place + 1] : "";
    if (!is_name(token) || next == "(" || (place > 1 && tokens[place - 2] == "sizeof")) {
      text += is_digit(token[0]) ? plain_number(token) : token == "^" ? "?" : std::string(token);
      continue;
    }
    std::optional<double> value;
    if (next == "." && place + 2 < tokens.size() && contains("xyz", tokens[place + 2])) {
      place += 2;
      value = sides({token}, at)[tokens[place][0] - 'x'];
    } else if (macros_.count(token) == 0) {
      value = variable(token, at);
    }
    if (!value) return std::nullopt;
    text += fmt::format("({})", *value);
  }
  try {
    const double value = evaluate_expression(text);
    return contains(text, ".") ? value : std::trunc(value);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

KnownSides Constants::sides_listed(const Tokens& tokens, std::size_t open, std::size_t at) const {
  const std::vector<Tokens> given =
      listed(tokens, open, closing(tokens, open, tokens[open] == "(" ? ")" : "}"));
  if (given.size() == 1) return sides(given[0], at);
  KnownSides result{1, 1, 1};
  for (std::size_t side = 0; side < result.size() && side < given.size(); ++side)
    result[side] = number(given[side], at);
  return result;
}

KnownSides Constants::sides(const Tokens& expression, std::size_t at) const {
  const Descent descent(depth_, steps_);
  const Tokens tokens = expanded(expression);
  if (steps_ <= 0 || tokens.empty()) return {};
  if (tokens[0] == "{") return sides_listed(tokens, 0, at);
  if (tokens[0] == "dim3" && tokens.size() > 1) return sides_listed(tokens, 1, at);
  if (tokens.size() > 1 || !is_name(tokens[0])) {
    const auto threads = number(tokens, at);
    return threads ? KnownSides{threads, 1, 1} : KnownSides{};
  }
  KnownSides result;
  if (const auto place = last_setting(tokens[0], "", at)) {
    const std::string_view after = code_[*place + 1];
    if (after == "=") result = sides(value_after(*place + 1), *place);
    if (after == "(" || after == "{") result = sides_listed(code_, *place + 1, *place);
    if (after == ";" || after == ",") result = {std::nullopt, 1, 1};
  }
  for (std::size_t side = 0; side < result.size(); ++side) {
    const auto place = last_setting(tokens[0], std::string_view("xyz").substr(side, 1), at);
    if (place && code_[*place - 1] == ".") result[side] = number(value_after(*place + 1), *place);
  }
  return result;
}

}  // namespace headroom
