#include "machine/source/directives.hpp"

#include <algorithm>

#include "analysis/model/text.hpp"

namespace headroom {
namespace {

std::size_t end_of_directive(std::string_view file, std::size_t at) {
  for (;; ++at) {
    const std::size_t start = at;
    at = std::min(file.find('\n', at), file.size());
    if (at == file.size() || !ends_with(trim(file.substr(start, at - start)), "\\")) return at;
  }
}

Macro macro_from(const Tokens& line) {
  Macro macro{line[2]};
  macro.takes_arguments =
      line.size() > 3 && line[3] == "(" && line[3].data() == line[2].data() + line[2].size();
  const std::size_t last_of_head = macro.takes_arguments ? closing(line, 3, ")") : 2;
  for (std::size_t at = 4; at < last_of_head; ++at)
    if (is_name(line[at])) macro.parameters.push_back(line[at]);
  for (std::size_t at = last_of_head + 1; at < line.size(); ++at)
    if (line[at] != "\\") macro.body.push_back(line[at]);
  return macro;
}

}  // namespace

Directives read_directives(std::string_view file) {
  const Tokens tokens = tokens_of(file);
  const auto offset = [&](std::string_view token) {
    return static_cast<std::size_t>(token.data() - file.data());
  };
  Directives found;
  for (std::size_t at = 0; at < tokens.size();) {
    if (tokens[at] != "#") {
      found.code.push_back(tokens[at++]);
      continue;
    }
    const std::size_t end = end_of_directive(file, offset(tokens[at]));
    Tokens line;
    for (; at < tokens.size() && offset(tokens[at]) < end; ++at) line.push_back(tokens[at]);
    if (line.size() < 3) continue;
    if (line[1] == "define") found.macros.push_back(macro_from(line));
    if (line[1] != "include" || (line[2] != "\"" && line[2] != "<")) continue;
    const std::string_view rest = file.substr(offset(line[2]) + 1, end - offset(line[2]) - 1);
    const std::size_t length = rest.find_first_of("\">");
    if (length > 0 && length != std::string_view::npos) found.includes.push_back(rest.substr(0, length));
  }
  return found;
}

}  // namespace headroom
