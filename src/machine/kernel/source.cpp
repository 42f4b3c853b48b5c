#include "machine/kernel/source.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/source/definitions.hpp"

namespace headroom {
namespace {

DeclaredParameter declared(Tokens words) {
  words.erase(std::find(words.begin(), words.end(), "="), words.end());
  const auto bracket = std::find(words.begin(), words.end(), "[");
  const bool is_array = bracket != words.end();
  words.erase(bracket, words.end());
  DeclaredParameter parameter;
  if (words.size() > 1 && is_name(words.back())) {
    parameter.name = words.back();
    words.pop_back();
  }
  for (const std::string_view word : words) {
    if (contains(word, "restrict")) continue;
    const bool spaced = !parameter.type.empty() && is_name(word) &&
                        !contains(":<", parameter.type.substr(parameter.type.size() - 1));
    parameter.type += (spaced ? " " : "") + std::string(word);
  }
  if (is_array) parameter.type += "*";
  return parameter;
}

/// Types default to float; a number has no likely value.
std::string instance_of(const KernelDefinition& kernel) {
  if (kernel.template_parameters.empty()) return kernel.name;
  std::vector<std::string> arguments;
  for (const Tokens& parameter : kernel.template_parameters) {
    if (parameter.empty() || std::find(parameter.begin(), parameter.end(), "=") != parameter.end()) break;
    if (parameter.front() != "typename" && parameter.front() != "class") {
      throw InputError(fmt::format("{0} is a template over {1}; give its arguments, as in --name '{0}<...>'",
                                   kernel.name, parameter.back()));
    }
    arguments.emplace_back("float");
  }
  return fmt::format("{}<{}>", kernel.name, join(arguments, ", "));
}

void read_habits(const Tokens& tokens, KernelText& kernel) {
  static const std::set<std::string_view> indices = {"threadIdx", "blockIdx", "get_global_id", "get_local_id",
                                                     "get_group_id"};
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const std::string_view axis = tokens[at + 2];
    if (indices.count(token) != 0) {
      kernel.dimensions = std::max(kernel.dimensions, axis == "z" || axis == "2"   ? 3
                                                      : axis == "y" || axis == "1" ? 2
                                                                                   : 1);
    }
    // What an included file or a library does with the indices cannot be seen here.
    const bool hidden = (token == "include" && tokens[at + 1] == "\"") || token == "cooperative_groups";
    const bool global = hidden || token == "get_global_id" || token == "get_global_linear_id";
    kernel.uses_thread_index |= global || token == "threadIdx" || token == "get_local_id";
    kernel.uses_block_index |= global || token == "blockIdx" || token == "get_group_id";
    kernel.uses_grid_size |=
        token == "gridDim" || token == "get_global_size" || token == "get_num_groups" || token == "this_grid";
    kernel.dynamic_shared |= token == "extern" && (tokens[at + 1] == "__shared__" || axis == "__shared__");
    kernel.casts_to_bytes |= (token == "char" || token == "uchar" || token == "uint8_t") &&
                             tokens[at + 1] == "*" && contains(")>", axis);
  }
}

}  // namespace

std::string pasted_code(std::string_view file) {
  std::string code(starts_with(file, "\xEF\xBB\xBF") ? file.substr(3) : file);
  for (std::size_t at = code.find("\xC2\xA0"); at != std::string::npos; at = code.find("\xC2\xA0", at)) {
    code[at] = code[at + 1] = ' ';
  }
  return code;
}

KernelText find_kernel(std::string_view code, const std::string& wanted, const std::string& path) {
  Tokens tokens = tokens_of(code);
  const std::vector<KernelDefinition> all = definitions_in(tokens);
  std::set<std::string> names;
  for (const KernelDefinition& each : all) names.insert(each.scope + each.name);
  const std::string list = join({names.begin(), names.end()}, ", ");
  if (wanted.empty() && names.size() > 1)
    throw InputError(fmt::format("{} holds several kernels; choose one with --name: {}", path, list));
  if (wanted.empty() && names.empty()) {
    throw InputError(fmt::format(
        "{} holds no __global__ or __kernel function; if a macro or a header makes one, give its --name",
        path));
  }
  const std::string bare(trim(wanted.substr(0, wanted.find('<'))));
  const auto chosen = std::find_if(all.begin(), all.end(), [&](const KernelDefinition& each) {
    return wanted.empty() || bare == each.name || bare == each.scope + each.name;
  });
  KernelText kernel{wanted};
  if (chosen != all.end()) {
    kernel.name = chosen->scope + (contains(wanted, "<") ? chosen->name + wanted.substr(wanted.find('<'))
                                                         : instance_of(*chosen));
    for (const Tokens& words : chosen->parameters) kernel.parameters.push_back(declared(words));
  } else if (!all.empty() && std::find(tokens.begin(), tokens.end(), bare) == tokens.end()) {
    throw InputError(fmt::format("{} has no kernel named '{}'; it has {}", path, wanted, list));
  }
  // Helpers and macros count as part of the kernel, and the other kernels do not.
  for (const KernelDefinition& other : all) {
    if (chosen == all.end() || other.name == chosen->name) continue;
    for (std::size_t at = other.begin; at < other.end; ++at) tokens[at] = ";";
  }
  read_habits(tokens, kernel);
  return kernel;
}

std::vector<std::string> words_in(std::string_view expression) {
  std::vector<std::string> words;
  for (std::string_view word : tokens_of(expression)) {
    // In "2n" the name follows a number.
    word.remove_prefix(std::min(word.find_first_not_of("0123456789"), word.size() - 1));
    if (is_name(word)) words.emplace_back(word);
  }
  return words;
}

}  // namespace headroom
