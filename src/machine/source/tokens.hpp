#pragma once

// CUDA C++ or OpenCL C as words and marks, before any preprocessor has seen it.

#include <string>
#include <string_view>
#include <vector>

namespace headroom {

/// Views of the code, which must outlive them. None is empty.
using Tokens = std::vector<std::string_view>;

/// Words and single marks. Comments vanish, and a literal becomes its opening quote.
Tokens tokens_of(std::string_view code);

/// Past the word, mark, literal or comment that starts at `at`.
std::size_t end_of_token(std::string_view code, std::size_t at);

bool is_name(std::string_view token);

/// Such as `__launch_bounds__`.
bool is_attribute(std::string_view token);

/// The place of the bracket that closes the one at `open`, or the end.
std::size_t closing(const Tokens& tokens, std::size_t open, std::string_view close);

/// What lies between two brackets, cut at its outermost commas.
std::vector<Tokens> listed(const Tokens& tokens, std::size_t open, std::size_t close);

/// As a compiler would read them again: "const unsigned*".
std::string spelled(const Tokens& tokens);

}  // namespace headroom
