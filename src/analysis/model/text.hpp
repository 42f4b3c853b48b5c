#pragma once

// Quantities as text, and the few string helpers that C++17 lacks.

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "headroom/units.hpp"

namespace headroom {

/// Three significant digits, but no digit before the point is dropped: "0.48", "18.7", "3109".
std::string significant(double value, int digits = 3);
std::string with_si_prefix(double value, std::string_view unit);
std::string percent(double fraction);

std::string to_text(Bytes bytes);      ///< "98.3 kB".
std::string binary_text(Bytes bytes);  ///< "256 MiB".
std::string to_text(Seconds time);
std::string to_text(ByteRate rate);
std::string to_text(Flops flops);
std::string to_text(FlopRate rate);
std::string to_text(Hertz clock);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view whole, char separator);
std::string_view trim(std::string_view padded);
std::string lower(std::string_view mixed);
bool starts_with(std::string_view whole, std::string_view prefix);
bool ends_with(std::string_view whole, std::string_view suffix);
bool contains(std::string_view whole, std::string_view part);
/// As one word of a command, in quotes if it needs them.
std::string for_shell(const std::string& word);

}  // namespace headroom
