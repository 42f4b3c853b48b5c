#include "machine/source/tokens.hpp"

#include <algorithm>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

bool in_word(char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }

}  // namespace

bool is_name(std::string_view token) { return in_word(token[0]) && !is_digit(token[0]); }

bool is_attribute(std::string_view token) { return starts_with(token, "__") && ends_with(token, "__"); }

std::size_t end_of_token(std::string_view code, std::size_t at) {
  const auto past = [&](std::size_t from, std::string_view mark) {
    return std::min(std::min(code.find(mark, from), code.size()) + mark.size(), code.size());
  };
  if (code.substr(at, 2) == "//") return past(at, "\n");
  if (code.substr(at, 2) == "/*") return past(at + 2, "*/");
  const char first = code[at];
  std::size_t end = at + 1;
  if (first == '"' || first == '\'') {
    while (end < code.size() && code[end] != first && code[end] != '\n') end += code[end] == '\\' ? 2 : 1;
    return std::min(end + 1, code.size());
  }
  while (in_word(first) && end < code.size() && in_word(code[end])) ++end;
  return end;
}

Tokens tokens_of(std::string_view code) {
  Tokens tokens;
  for (std::size_t at = 0, end = 0; at < code.size(); at = end) {
    end = end_of_token(code, at);
    const bool is_comment = code[at] == '/' && end > at + 1;
    if (!is_comment && static_cast<unsigned char>(code[at]) > ' ')
      tokens.push_back(code.substr(at, in_word(code[at]) ? end - at : 1));
  }
  return tokens;
}

std::size_t closing(const Tokens& tokens, std::size_t open, std::string_view close) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    depth += tokens[at] == tokens[open] ? 1 : tokens[at] == close ? -1 : 0;
    if (depth == 0) return at;
  }
  return tokens.size();
}

std::vector<Tokens> listed(const Tokens& tokens, std::size_t open, std::size_t close) {
  std::vector<Tokens> items;
  int brackets = 0;
  int angles = 0;
  for (std::size_t at = open + 1; at < close; ++at) {
    const std::string_view token = tokens[at];
    brackets += (contains("([{", token) ? 1 : 0) - (contains(")]}", token) ? 1 : 0);
    const bool opens_template =
        token == "<" && is_name(tokens[at - 1]) && at + 1 < close && tokens[at + 1] != "<";
    if (brackets == 0) angles += opens_template ? 1 : token == ">" && angles > 0 ? -1 : 0;
    const bool cuts = token == "," && brackets == 0 && angles == 0;
    if (items.empty() || cuts) items.emplace_back();
    if (!cuts) items.back().push_back(token);
  }
  return items;
}

std::string spelled(const Tokens& tokens) {
  std::string text;
  for (const std::string_view token : tokens) {
    if (!text.empty() && in_word(text.back()) && in_word(token[0])) text += ' ';
    text += token;
  }
  return text;
}

}  // namespace headroom
