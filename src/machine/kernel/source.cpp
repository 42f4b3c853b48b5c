#include "machine/kernel/source.hpp"

#include <algorithm>
#include <set>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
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

KernelText find_kernel(std::string_view code, const std::string& name) {
  Tokens tokens = tokens_of(code);
  const std::vector<KernelDefinition> all = definitions_in(tokens);
  const std::string bare(trim(name.substr(0, name.find_first_of("<("))));
  const auto chosen = std::find_if(all.begin(), all.end(), [&](const KernelDefinition& each) {
    return bare == each.name || bare == each.scope + each.name;
  });
  KernelText kernel{name};
  if (chosen != all.end()) {
    for (const Tokens& words : chosen->parameters) kernel.parameters.push_back(declared(words));
  } else if (std::find(tokens.begin(), tokens.end(), bare) == tokens.end()) {
    // A macro or a header made it, so the text tells nothing.
    kernel.uses_thread_index = kernel.uses_block_index = true;
    return kernel;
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
