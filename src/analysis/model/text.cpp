#include "analysis/model/text.hpp"

#include <algorithm>
#include <cmath>

namespace headroom {
namespace {

/// Divides by `step` until the value reads well, and gives it with that step's prefix.
std::string scaled(double value, double step, const std::vector<std::string_view>& prefixes,
                   std::string_view unit) {
  std::size_t index = 0;
  while (index + 1 < prefixes.size() && std::abs(value) >= step - 0.5) {
    value /= step;
    ++index;
  }
  return fmt::format("{} {}{}", significant(value), prefixes[index], unit);
}

}  // namespace

std::string significant(double value, int digits) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
  std::string number = fmt::format("{:.{}f}", value, std::max(0, digits - 1 - magnitude));
  if (contains(number, ".")) {
    number.erase(number.find_last_not_of('0') + 1);
    if (number.back() == '.') number.pop_back();
  }
  return number;
}

std::string with_si_prefix(double value, std::string_view unit) {
  return scaled(value, 1000, {"", "k", "M", "G", "T", "P", "E"}, unit);
}

std::string percent(double fraction) { return significant(fraction * 100, fraction < 0.01 ? 1 : 2) + "%"; }

std::string to_text(Bytes bytes) { return with_si_prefix(bytes.value(), "B"); }

std::string binary_text(Bytes bytes) {
  return scaled(bytes.value(), 1024, {"", "Ki", "Mi", "Gi", "Ti", "Pi"}, "B");
}

std::string to_text(Seconds time) {
  if (time == Seconds(0)) return "0 s";
  return scaled(time.value() * 1e9, 1000, {"n", "u", "m", ""}, "s");
}

std::string to_text(ByteRate rate) {
  // Memory is quoted in GB/s however fast it is, and data sheets give tenths: 204.8, 3352.
  const double gigabytes = rate.value() / 1e9;
  if (gigabytes < 1 || gigabytes >= 1e5) return with_si_prefix(rate.value(), "B/s");
  return significant(gigabytes, gigabytes < 100 ? 3 : 4) + " GB/s";
}

std::string to_text(Flops flops) { return with_si_prefix(flops.value(), "FLOP"); }
std::string to_text(FlopRate rate) { return with_si_prefix(rate.value(), "FLOP/s"); }
std::string to_text(Hertz clock) { return significant(clock.value() / 1e6) + " MHz"; }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) {
    if (&part != &parts.front()) whole += separator;
    whole += part;
  }
  return whole;
}

std::vector<std::string> split(std::string_view whole, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= whole.size();) {
    const std::size_t end = std::min(whole.find(separator, start), whole.size());
    parts.emplace_back(whole.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view trim(std::string_view padded) {
  constexpr std::string_view blanks = " \t\r\n\v\f";
  const std::size_t first = padded.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return padded.substr(first, padded.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view mixed) {
  std::string result(mixed);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

bool starts_with(std::string_view whole, std::string_view prefix) {
  return whole.substr(0, prefix.size()) == prefix;
}

bool ends_with(std::string_view whole, std::string_view suffix) {
  return whole.size() >= suffix.size() && whole.substr(whole.size() - suffix.size()) == suffix;
}

bool contains(std::string_view whole, std::string_view part) {
  return whole.find(part) != std::string_view::npos;
}

std::string for_shell(const std::string& word) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("-_./:,+", {&letter, 1});
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return word;
  if (word.find_first_of("\"$`\\!") == std::string::npos) return '"' + word + '"';
  return '\'' + join(split(word, '\''), "'\\''") + '\'';
}

}  // namespace headroom
