#include "machine/source/definitions.hpp"

#include <optional>
#include <utility>

#include "analysis/model/text.hpp"

namespace headroom {
namespace {

/// Reads from just after `__global__` or `kernel`. Empty for a mere declaration.
std::optional<KernelDefinition> definition_at(const Tokens& tokens, std::size_t start) {
  std::optional<KernelDefinition> found;
  bool returns_void = start >= 2 && tokens[start - 2] == "void";
  for (std::size_t at = start; at < tokens.size() && !contains(";=,)#", tokens[at]); ++at) {
    returns_void |= tokens[at] == "void";
    if (tokens[at] == "{") {
      if (found) found->end = closing(tokens, at, "}");
      return returns_void ? found : std::nullopt;
    }
    if (tokens[at] != "(") continue;
    const std::size_t close = closing(tokens, at, ")");
    const std::string_view name = tokens[at - 1];
    if (is_name(name) && !is_attribute(name))
      found = KernelDefinition{"", std::string(name), {}, listed(tokens, at, close), start};
    at = close;
  }
  return std::nullopt;
}

}  // namespace

std::vector<KernelDefinition> definitions_in(const Tokens& tokens) {
  std::vector<KernelDefinition> found;
  std::vector<std::pair<std::string, std::size_t>> namespaces;  // With where each ends.
  std::vector<Tokens> template_parameters;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    if (!namespaces.empty() && namespaces.back().second == at) namespaces.pop_back();
    if (token == "namespace" && tokens[at + 2] == "{")
      namespaces.emplace_back(tokens[at + 1], closing(tokens, at + 2, "}"));
    if (token == "template" && tokens[at + 1] == "<")
      template_parameters = listed(tokens, at + 1, closing(tokens, at + 1, ">"));
    if (token == ";" || token == "{") template_parameters.clear();
    if (token != "__global__" && token != "__kernel" && token != "kernel") continue;
    auto definition = definition_at(tokens, at + 1);
    if (!definition) continue;
    for (const auto& scope : namespaces) definition->scope += scope.first + "::";
    definition->template_parameters = std::exchange(template_parameters, {});
    found.push_back(*definition);
    at = definition->end;
  }
  return found;
}

}  // namespace headroom
