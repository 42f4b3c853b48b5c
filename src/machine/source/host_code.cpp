#include "machine/source/host_code.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/model/text.hpp"
#include "machine/source/directives.hpp"

namespace headroom {
namespace {

/// Of an operator or an explicit instance, which device code does not ask for by name.
constexpr std::string_view no_name = " ";

/// A declaration at the top of a file or a namespace, or a macro.
struct TopItem {
  std::size_t file = 0;
  Tokens tokens;
  Tokens names;  ///< That it declares. With none it is always kept.
  bool is_macro = false;
  bool kept = false;
};

/// Past the last token of the declaration that starts at `first`.
std::size_t end_of_item(const Tokens& code, std::size_t first) {
  bool is_function = false;
  bool has_value = false;
  for (std::size_t at = first; at < code.size(); ++at) {
    const std::string_view token = code[at];
    if (token == ";" || token == "}") return at + 1;
    if (token == "template" && at + 1 < code.size() && code[at + 1] == "<") at = closing(code, at + 1, ">");
    is_function |= token == "operator";
    has_value |= token == "=" && !is_function;
    if (token == "(") {
      is_function |= !has_value && at > first && !is_attribute(code[at - 1]) && code[at - 1] != "alignas";
      at = closing(code, at, ")");
    }
    if (token != "{") continue;
    const bool opens_scope = code[first] == "namespace" || (at > first && code[at - 1] == "\"");
    if (opens_scope) return at + 1;
    at = closing(code, at, "}");
    if (is_function) return std::min(at + 1, code.size());
  }
  return code.size();
}

Tokens names_declared(const Tokens& item) {
  const auto has = [&](std::string_view word) { return std::count(item.begin(), item.end(), word) != 0; };
  const bool is_scope = item.back() == "{" || (item[0] == "using" && has("namespace"));
  if (is_scope || item[0] == "enum" || (item[0] == "typedef" && (has("enum") || has("(")))) return {};
  if (item[0] == "template" && item.size() > 1 && item[1] != "<") return {no_name};
  Tokens names;
  bool in_value = false;
  for (std::size_t at = 0; at + 1 < item.size(); ++at) {
    const std::string_view token = item[at];
    if (token == "operator") return {no_name};
    if (token == "(" || token == "[" || token == "{")
      at = closing(item, at, token == "(" ? ")" : token == "[" ? "]" : "}");
    if (token == "=" || token == ",") in_value = token == "=";
    if (in_value || !is_name(token)) continue;
    if (item[at + 1] == "<") at = closing(item, at + 1, ">");
    const bool is_word_of_language = token == "template" || token == "std" || is_attribute(token);
    if (!is_word_of_language && at + 1 < item.size() && contains("(=[,;{:", item[at + 1]))
      names.push_back(token);
  }
  return names;
}

std::vector<TopItem> items_of(const SourceUnit& unit) {
  std::vector<TopItem> items;
  for (std::size_t file = 0; file < unit.size(); ++file) {
    const Directives parts = read_directives(unit[file].code);
    for (const Macro& macro : parts.macros) items.push_back({file, macro.body, {macro.name}, true});
    for (std::size_t first = 0, end = 0; first < parts.code.size(); first = end) {
      end = end_of_item(parts.code, first);
      TopItem item{file, Tokens(parts.code.data() + first, parts.code.data() + end)};
      item.names = names_declared(item.tokens);
      items.push_back(std::move(item));
    }
  }
  return items;
}

bool mentions(const TopItem& item, const std::set<std::string_view>& words) {
  return std::any_of(item.tokens.begin(), item.tokens.end(),
                     [&](std::string_view token) { return words.count(token) != 0; });
}

/// The keywords that mark device code, and the macros that hold one.
std::set<std::string_view> device_marks(const std::vector<TopItem>& items) {
  std::set<std::string_view> marks = {"__global__", "__device__", "__constant__", "__shared__",
                                      "__managed__"};
  constexpr int deepest_macro = 4;
  for (int depth = 0; depth < deepest_macro; ++depth) {
    for (const TopItem& item : items)
      if (item.is_macro && mentions(item, marks)) marks.insert(item.names[0]);
  }
  return marks;
}

void keep_what_is_reached(std::vector<TopItem>& items) {
  const std::set<std::string_view> marks = device_marks(items);
  std::multimap<std::string_view, TopItem*> unreached;
  std::vector<TopItem*> waiting;
  for (TopItem& item : items) {
    for (const std::string_view name : item.names) unreached.emplace(name, &item);
    if (!item.is_macro && (item.names.empty() || mentions(item, marks))) waiting.push_back(&item);
  }
  while (!waiting.empty()) {
    TopItem& item = *waiting.back();
    waiting.pop_back();
    if (item.kept) continue;
    item.kept = true;
    for (const std::string_view token : item.tokens) {
      const auto [first, last] = unreached.equal_range(token);
      for (auto each = first; each != last; ++each) {
        // A launch makes a function the host's, though a kernel may use its name for something else.
        if (each->second->is_macro || !contains(spelled(each->second->tokens), "<<<"))
          waiting.push_back(each->second);
      }
      unreached.erase(first, last);
    }
  }
}

}  // namespace

SourceUnit without_host_code(const SourceUnit& unit) {
  std::vector<TopItem> items = items_of(unit);
  keep_what_is_reached(items);
  SourceUnit stripped = unit;
  for (const TopItem& item : items) {
    if (item.kept || item.is_macro) continue;
    const std::string& code = unit[item.file].code;
    for (const std::string_view token : item.tokens) {
      const std::size_t first = token.data() - code.data();
      for (std::size_t at = first, end = end_of_token(code, first); at < end; ++at)
        if (code[at] != '\n') stripped[item.file].code[at] = ' ';
    }
  }
  return stripped;
}

}  // namespace headroom
