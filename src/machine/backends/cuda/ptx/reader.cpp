#include "machine/backends/cuda/ptx/reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom::ptx {
namespace {

bool in_ptx_word(char letter) {
  return is_letter(letter) || is_digit(letter) || letter == '_' || letter == '$' || letter == '%';
}

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

std::string without_comments(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    const char next = end < text.size() ? text[end] : ' ';
    if (text[at] == '/' && next == '/') {
      end = text.find('\n', at);
    } else if (text[at] == '/' && next == '*') {
      end = std::min(text.find("*/", at + 2), text.size()) + 2;
      kept += ' ';
    } else {
      if (text[at] == '"') end = std::min(text.find_first_of("\"\n", end), text.size()) + 1;
      kept.append(text.substr(at, end - at));
    }
    at = end;
  }
  return kept;
}

std::vector<std::string> operands_in(std::string_view text) {
  std::vector<std::string> operands;
  int depth = 0;
  for (const char letter : text) {
    if (is_blank(letter)) continue;
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if (letter == ')' || letter == ']' || letter == '}') --depth;
    const bool cut = depth == 0 && letter == ',';
    if (operands.empty() || cut) operands.emplace_back();
    if (!cut) operands.back() += letter;
  }
  return operands;
}

Statement instruction_from(std::string_view text) {
  const auto first_word = [&] { return text.substr(0, text.find_first_of(" \t\r\n{[(")); };
  Statement statement;
  if (starts_with(text, "@")) {
    text = trim(text.substr(1));
    if (starts_with(text, "!")) {
      statement.guard = "!";
      text = trim(text.substr(1));
    }
    statement.guard += first_word();
    text = trim(text.substr(first_word().size()));
  }
  statement.text = text;
  statement.opcode = split(first_word(), '.');
  if (statement.opcode.empty()) statement.opcode.emplace_back();
  statement.operands = operands_in(text.substr(first_word().size()));
  return statement;
}

/// The first word that is neither a directive nor a number, outside round brackets.
std::string name_in(std::string_view head) {
  std::string outside;
  int depth = 0;
  for (const char letter : head) {
    if (letter == '(') ++depth;
    outside += depth == 0 ? letter : ' ';
    if (letter == ')') --depth;
  }
  for (const std::string_view word : words_of(outside))
    if (word[0] != '.' && !is_digit(word[0])) return std::string(word);
  return "";
}

class ModuleReader {
 public:
  ModuleReader(std::string_view text, const std::function<bool(const std::string&)>& is_users)
      : text_(without_comments(text)) {
    // The table of files comes last, and is needed first.
    for (std::size_t at = text_.find(".file"); at != std::string::npos; at = text_.find(".file", at + 1)) {
      const std::string_view line = std::string_view(text_).substr(at, text_.find('\n', at) - at);
      const std::vector<std::string> parts = split(line, '"');
      const auto number = parts.size() < 2 ? std::nullopt : integer_in(trim(parts[0].substr(5)));
      if (!number || !is_users(parts[1])) continue;
      users_files_[*number] = static_cast<int>(module_.files.size());
      module_.files.push_back(parts[1]);
    }
  }

  Module read() && {
    while (skip_blanks()) {
      if (next_is(".version") || next_is(".target") || next_is(".address_size")) {
        module_.header += fmt::format("{}\n", take_line());
      } else if (next_is(".file") || next_is(".loc")) {
        take_line();
      } else if (next_is(".section")) {
        take_until("}");
      } else {
        module_.definitions.push_back(definition());
      }
    }
    if (!contains(module_.header, ".target")) throw InputError("the PTX names no target");
    return std::move(module_);
  }

 private:
  bool skip_blanks() {
    while (at_ < text_.size() && is_blank(text_[at_])) ++at_;
    return at_ < text_.size();
  }

  bool next_is(std::string_view word) const {
    return text_.compare(at_, word.size(), word) == 0 && is_blank(text_[at_ + word.size()]);
  }

  std::string_view take(std::size_t end) {
    const std::string_view taken = std::string_view(text_).substr(at_, end - at_);
    at_ = std::min(end + 1, text_.size());
    return trim(taken);
  }

  std::string_view take_line() { return take(std::min(text_.find('\n', at_), text_.size())); }

  std::string_view take_until(const char* marks) {
    const std::size_t end = text_.find_first_of(marks, at_);
    if (end == std::string::npos) throw InputError("the PTX ends in the middle of a statement");
    return take(end);
  }

  Definition definition() {
    Definition found;
    found.head = take_until(";{=");
    const char mark = text_[at_ - 1];
    found.name = name_in(found.head);
    const std::vector<std::string_view> words = words_of(found.head);
    found.is_kernel = mark == '{' && std::find(words.begin(), words.end(), ".entry") != words.end();
    for (const std::string_view word : words) {
      if (found.is_kernel && word[0] != '.' && !is_digit(word[0]) && word != found.name)
        found.parameters.emplace_back(word);
    }
    if (mark == '=') found.head += fmt::format(" = {}", take_until(";"));
    if (mark == '{') read_body(found);
    return found;
  }

  void read_body(Definition& function) {
    std::vector<Statement>& body = function.body.emplace();
    place_ = {};
    places_.clear();
    for (int depth = 1;;) {
      if (!skip_blanks()) throw InputError("the PTX ends in the middle of a function");
      const char first = text_[at_];
      if (first == '{' || first == '}') {
        ++at_;
        depth += first == '{' ? 1 : -1;
        if (depth == 0) return;
        body.push_back({Statement::Kind::brace, std::string(1, first)});
      } else if (next_is(".loc")) {
        move_to(words_of(take_line()));
        if (function.place.line == 0) function.place = place_;
      } else if (next_is_label()) {
        body.push_back({Statement::Kind::label, std::string(take_until(":"))});
      } else if (first == '.') {
        body.push_back({Statement::Kind::directive, std::string(take_until(";"))});
      } else if (const std::string_view text = take_until(";"); !text.empty()) {
        body.push_back(instruction_from(text));
        body.back().place = place_;
      }
    }
  }

  bool next_is_label() const {
    std::size_t end = at_;
    while (in_ptx_word(text_[end])) ++end;
    if (end == at_) return false;
    while (text_[end] == ' ' || text_[end] == '\t') ++end;
    return text_[end] == ':';
  }

  /// ".loc FILE LINE COLUMN, function_name LABEL, inlined_at FILE LINE COLUMN".
  void move_to(const std::vector<std::string_view>& words) {
    const auto position = [&](std::size_t first) {
      Position numbers{};
      for (std::size_t index = 0; index < 3 && first + index < words.size(); ++index)
        numbers[index] = integer_in(words[first + index]).value_or(0);
      return numbers;
    };
    const Position own = position(1);
    const auto caller =
        places_.find(position(std::find(words.begin(), words.end(), "inlined_at") - words.begin() + 1));
    if (const auto file = users_files_.find(own[0]); file != users_files_.end()) {
      if (own[1] > 0) place_ = {file->second, static_cast<int>(own[1])};
    } else if (caller != places_.end()) {
      place_ = caller->second;
    }
    if (own[0] != 0) places_[own] = place_;
  }

  using Position = std::array<std::int64_t, 3>;

  const std::string text_;
  std::size_t at_ = 0;
  Module module_;
  std::map<std::int64_t, int> users_files_;
  std::map<Position, Place> places_;
  Place place_;
};

}  // namespace

bool Statement::has(std::string_view modifier) const {
  return std::find(opcode.begin(), opcode.end(), modifier) != opcode.end();
}

std::string Statement::printed() const {
  const char* end = kind == Kind::label ? ":" : kind == Kind::brace ? "" : ";";
  return (guard.empty() ? "" : "@" + guard + " ") + text + end + "\n";
}

const Definition* Module::find(std::string_view name) const {
  // A prototype comes before its function.
  const auto found = std::find_if(definitions.rbegin(), definitions.rend(),
                                  [&](const Definition& each) { return each.name == name; });
  return found == definitions.rend() ? nullptr : &*found;
}

std::string Module::printed() const {
  std::string text = header;
  for (const Definition& definition : definitions) {
    text += definition.head + (definition.body ? "\n{\n" : ";\n");
    if (!definition.body) continue;
    for (const Statement& statement : *definition.body) text += statement.printed();
    text += "}\n";
  }
  return text;
}

Module read_module(std::string_view text, const std::function<bool(const std::string&)>& is_users) {
  return ModuleReader(text, is_users).read();
}

Module part_for(const Module& module, const std::string& kernel) {
  std::multimap<std::string_view, const Definition*> named;
  for (const Definition& each : module.definitions) named.emplace(each.name, &each);
  std::set<std::string_view> reached;
  std::vector<std::string_view> waiting = {kernel};
  const auto reach = [&](std::string_view text) {
    for (const std::string_view word : words_of(text))
      if (named.count(word) != 0 && reached.count(word) == 0) waiting.push_back(word);
  };
  while (!waiting.empty()) {
    const std::string_view name = waiting.back();
    waiting.pop_back();
    if (!reached.insert(name).second) continue;
    for (auto [each, end] = named.equal_range(name); each != end; ++each) {
      reach(each->second->head);
      if (!each->second->body) continue;
      for (const Statement& statement : *each->second->body) reach(statement.text);
    }
  }
  Module part{module.header, {}, module.files};
  for (const Definition& each : module.definitions) {
    if (reached.count(each.name) == 0 || (each.name == kernel && !each.is_kernel)) continue;
    part.definitions.push_back(each);
    // A static kernel could not be looked up.
    if (starts_with(each.head, ".entry")) part.definitions.back().head.insert(0, ".visible ");
  }
  return part;
}

std::optional<Variable> variable_in(std::string_view declaration) {
  declaration = declaration.substr(0, declaration.find('='));
  Variable variable{name_in(declaration), "", 1};
  bool after_name = false;
  for (const std::string_view word : words_of(declaration)) {
    const std::string_view bare = word.substr(1);
    if (word == ".func" || word == ".entry" || word == ".param" || word == ".reg") return std::nullopt;
    if (word == ".global" || word == ".shared" || word == ".const" || word == ".local") variable.space = bare;
    if (word == ".v2" || word == ".v4") *variable.bytes *= word[2] - '0';
    if (word[0] == '.' && bits_of(bare) != 0) *variable.bytes *= bits_of(bare) / 8;
    if (after_name) *variable.bytes *= integer_in(word).value_or(1);
    after_name |= word == variable.name;
  }
  if (variable.space.empty() || variable.name.empty()) return std::nullopt;
  if (contains(declaration, "[]")) variable.bytes.reset();
  return variable;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    if (in_ptx_word(text[at]) || text[at] == '.') {
      while (end < text.size() && in_ptx_word(text[end])) ++end;
      words.push_back(text.substr(at, end - at));
    }
    at = end;
  }
  return words;
}

std::optional<std::int64_t> integer_in(std::string_view word) {
  const bool hexadecimal = starts_with(word, "0x");
  if (hexadecimal) word.remove_prefix(2);
  std::int64_t value = 0;
  const char* end = word.data() + word.size();
  const auto read = std::from_chars(word.data(), end, value, hexadecimal ? 16 : 10);
  return read.ec == std::errc() && read.ptr == end ? std::optional(value) : std::nullopt;
}

int bits_of(std::string_view type) {
  static const std::map<std::string_view, int> bits = {
      {"b1", 1},   {"s4", 4},   {"u4", 4},   {"b8", 8},     {"s8", 8},     {"u8", 8},      {"e4m3", 8},
      {"e5m2", 8}, {"b16", 16}, {"s16", 16}, {"u16", 16},   {"f16", 16},   {"bf16", 16},   {"b32", 32},
      {"s32", 32}, {"u32", 32}, {"f32", 32}, {"tf32", 32},  {"f16x2", 32}, {"bf16x2", 32}, {"b64", 64},
      {"s64", 64}, {"u64", 64}, {"f64", 64}, {"f32x2", 64}, {"b128", 128}};
  const auto found = bits.find(type);
  return found == bits.end() ? 0 : found->second;
}

}  // namespace headroom::ptx
