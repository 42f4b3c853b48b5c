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

Tokens tokens_of(std::string_view code) {
  Tokens tokens;
  const auto past = [&](std::size_t at, std::string_view end) {
    return std::min(code.find(end, at), code.size()) + end.size();
  };
  for (std::size_t at = 0; at < code.size();) {
    const char first = code[at];
    std::size_t end = at + 1;
    if (code.substr(at, 2) == "//") {
      end = past(at, "\n");
    } else if (code.substr(at, 2) == "/*") {
      end = past(at + 2, "*/");
    } else if (first == '"' || first == '\'') {
      while (end < code.size() && code[end] != first && code[end] != '\n') end += code[end] == '\\' ? 2 : 1;
      ++end;
      tokens.push_back(code.substr(at, 1));
    } else if (static_cast<unsigned char>(first) > ' ') {
      while (in_word(first) && end < code.size() && in_word(code[end])) ++end;
      tokens.emplace_back(code.substr(at, end - at));
    }
    at = end;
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
  int depth = 0;
  for (std::size_t at = open + 1; at < close; ++at) {
    const std::string_view token = tokens[at];
    const bool arrow = token == ">" && tokens[at - 1] == "-";
    if (!arrow) depth += (contains("(<[{", token) ? 1 : 0) - (contains(")>]}", token) ? 1 : 0);
    if (items.empty() || (depth == 0 && token == ",")) items.emplace_back();
    if (depth != 0 || token != ",") items.back().push_back(token);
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
