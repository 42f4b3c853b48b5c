#pragma once

// PTX as a list of statements, and the part of it that one kernel needs. Reading it takes no toolkit.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::ptx {

/// In a file of the user's, even for code that was inlined from a library. Line 0 is unknown.
struct Place {
  int file = 0;
  int line = 0;
};

struct Statement {
  enum class Kind { instruction, directive, label, brace };

  Kind kind = Kind::instruction;
  std::string text;                 ///< Without its guard, and without the final semicolon or colon.
  std::string guard;                ///< "%p1", "!%p1", or empty.
  std::vector<std::string> opcode;  ///< Cut at its dots. It has at least one part in an instruction.
  std::vector<std::string> operands;
  Place place;

  bool is(std::string_view name) const { return kind == Kind::instruction && opcode.front() == name; }
  bool has(std::string_view modifier) const;
  /// As it stands in a file.
  std::string printed() const;
};

struct Variable {
  std::string name;
  std::string space;                   ///< "global", "shared", "const" or "local".
  std::optional<std::uint64_t> bytes;  ///< Empty for dynamic shared memory.
};

/// A function, a prototype or a variable.
struct Definition {
  std::string name;
  std::string head;  ///< All that comes before the body or the semicolon.
  bool is_kernel = false;
  std::vector<std::string> parameters;  ///< A kernel's, by name.
  std::optional<std::vector<Statement>> body;
  Place place;
};

struct Module {
  std::string header;  ///< The version, target and address size.
  std::vector<Definition> definitions;
  std::vector<std::string> files;  ///< By `Place::file`.

  const Definition* find(std::string_view name) const;
  std::string printed() const;
};

/// Text that is no PTX is an InputError. `is_users` says which source files may be a `Place`.
Module read_module(std::string_view text, const std::function<bool(const std::string& path)>& is_users);

/// One kernel, with the functions and variables that it reaches.
Module part_for(const Module& module, const std::string& kernel);

/// The variable that a head or a directive declares, if it declares one in memory.
std::optional<Variable> variable_in(std::string_view declaration);

/// The names, registers and numbers in some text. A dot starts a new word, and stays with it.
std::vector<std::string_view> words_of(std::string_view text);

/// A decimal or hexadecimal number, and nothing else.
std::optional<std::int64_t> integer_in(std::string_view word);

/// 32 for "f32" and for "f16x2"; 0 for what is no type.
int bits_of(std::string_view type);

}  // namespace headroom::ptx
