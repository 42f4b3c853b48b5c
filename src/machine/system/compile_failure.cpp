#include "machine/system/compile_failure.hpp"

#include <algorithm>
#include <set>

#include "analysis/model/text.hpp"

namespace headroom {
namespace {

bool tells_of_error(const std::string& line) { return contains(line, "error:") || contains(line, "error #"); }

/// What stands in the first quotes after the word "error".
std::string quoted_in(const std::string& line) {
  const std::size_t open = line.find_first_of("'\"", line.find("error"));
  if (open == std::string::npos) return "";
  return line.substr(open + 1, line.find(line[open], open + 1) - open - 1);
}

std::string header_named_in(const std::string& line) {
  if (contains(line, "file not found") || contains(line, "open source file")) return quoted_in(line);
  const std::size_t end = line.find(": No such file");
  if (end == std::string::npos) return "";
  const std::size_t start = line.rfind(' ', end) + 1;
  return line.substr(start, end - start);
}

/// "NAME=VALUE" for a name that the line says is unknown.
std::string missing_macro(const std::string& line) {
  const bool is_type = contains(line, "unknown type name");
  const bool is_unknown = is_type || contains(line, "undeclared identifier") ||
                          contains(line, "is undefined") || contains(line, "was not declared");
  const std::string name = is_unknown ? quoted_in(line) : "";
  return name.empty() ? "" : name + (is_type ? "=TYPE" : "=VALUE");
}

std::string mending(const std::vector<std::string>& errors) {
  if (const std::string header = header_named_in(errors.front()); !header.empty())
    return fmt::format("Give the folder that holds {} with -I DIR.", header);
  if (missing_macro(errors.front()).empty()) return "";
  // After the first unknown name, those in capitals are likely macros too, and the rest its consequences.
  std::vector<std::string> flags;
  std::set<std::string> seen;
  for (const std::string& line : errors) {
    const std::string macro = missing_macro(line);
    const bool in_capitals =
        std::none_of(macro.begin(), macro.end(), [](char c) { return c >= 'a' && c <= 'z'; });
    if (!macro.empty() && (flags.empty() || in_capitals) && seen.insert(quoted_in(line)).second)
      flags.push_back("-D " + macro);
  }
  return fmt::format("If the host program or its build defines {}, give {}.",
                     flags.size() == 1 ? "that" : "these", join(flags, " "));
}

}  // namespace

std::string missing_header(std::string_view log) {
  const std::vector<std::string> lines = split(log, '\n');
  const auto first = std::find_if(lines.begin(), lines.end(), tells_of_error);
  return first == lines.end() ? "" : header_named_in(*first);
}

InputError compile_failure(const std::string& path, std::string_view log) {
  const std::vector<std::string> lines = split(trim(log), '\n');
  std::vector<std::string> errors;
  std::copy_if(lines.begin(), lines.end(), std::back_inserter(errors), tells_of_error);
  if (errors.empty())
    return InputError(fmt::format("{} does not compile:\n{}", path, trim(log).substr(0, 2000)));
  std::vector<std::string> shown = {errors.front()};
  // The source's line and the mark under it, where the compiler shows them.
  const auto first = std::find(lines.begin(), lines.end(), errors.front());
  if (lines.end() - first > 2 && contains(first[2], "^") && !tells_of_error(first[1]))
    shown.insert(shown.end(), first + 1, first + 3);
  if (errors.size() > 1) shown.push_back(fmt::format("It is the first of {} errors.", errors.size()));
  if (const std::string flag = mending(errors); !flag.empty()) shown.push_back(flag);
  return InputError(fmt::format("{} does not compile:\n{}", path, join(shown, "\n")));
}

}  // namespace headroom
