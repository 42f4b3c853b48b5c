#include "machine/source/launches.hpp"

#include <algorithm>
#include <functional>

#include "analysis/model/text.hpp"
#include "machine/source/constants.hpp"
#include "machine/source/definitions.hpp"

namespace headroom {
namespace {

constexpr double largest_block = 1024;
constexpr std::uint64_t usual_threads = 256;
constexpr std::size_t most_launches = 400;

/// "name<template_arguments><<<configuration>>>(arguments)".
struct WrittenLaunch {
  std::size_t at = 0;  ///< Of the name.
  std::vector<Tokens> template_arguments;
  std::vector<Tokens> configuration;
  std::vector<Tokens> arguments;
};

bool thrice(const Tokens& code, std::size_t at, std::string_view mark) {
  return at + 2 < code.size() && code[at] == mark && code[at + 1] == mark && code[at + 2] == mark;
}

std::optional<WrittenLaunch> launch_at(const Tokens& code, std::size_t open) {
  std::size_t close = open + 3;
  while (close < code.size() && code[close] != ";" &&
         !(thrice(code, close, ">") && close + 3 < code.size() && code[close + 3] == "("))
    ++close;
  if (!thrice(code, close, ">")) return std::nullopt;
  WrittenLaunch launch{
      open - 1, {}, listed(code, open + 2, close), listed(code, close + 3, closing(code, close + 3, ")"))};
  if (code[launch.at] == ">") {
    for (int depth = 1; depth > 0 && launch.at > 1;) {
      --launch.at;
      depth += code[launch.at] == ">" ? 1 : code[launch.at] == "<" ? -1 : 0;
    }
    if (launch.at == 0) return std::nullopt;
    launch.template_arguments = listed(code, launch.at--, open - 1);
  }
  return launch.configuration.size() < 2 ? std::nullopt : std::optional(launch);
}

bool is_type(const Tokens& template_parameter) {
  return !template_parameter.empty() &&
         (template_parameter[0] == "typename" || template_parameter[0] == "class");
}

class LaunchReader {
 public:
  LaunchReader(const SourceUnit& unit, std::string_view macros)
      : unit_(unit), constants_(unit, macros), code_(constants_.code()) {
    for (std::size_t at = 1; at < code_.size() && launches_.size() < most_launches; ++at) {
      if (auto launch = thrice(code_, at, "<") ? launch_at(code_, at) : std::nullopt)
        launches_.push_back(std::move(*launch));
    }
  }

  const Tokens& code() const { return code_; }

  LaunchedKernel read(const KernelDefinition& kernel, std::string_view wanted) const {
    LaunchedKernel found{kernel.scope + kernel.name, source_of(kernel.begin).file};
    const Tokens typed = tokens_of(wanted);
    const std::size_t open = std::find(typed.begin(), typed.end(), "<") - typed.begin();
    const bool chosen = open > 0 && open < typed.size() && typed[open - 1] == kernel.name;
    const std::vector<Tokens> given =
        chosen ? listed(typed, open, closing(typed, open, ">")) : std::vector<Tokens>();
    const auto wanted_instance = chosen ? instance(kernel, {0, given}) : std::nullopt;
    int best = -1;
    for (const WrittenLaunch& written : launches_of(kernel)) {
      const auto name = instance(kernel, written);
      if (!name || (chosen && name != wanted_instance)) continue;
      const OwnLaunch launch = own_launch(kernel, written);
      const int score = !launch.block                                                                   ? 0
                        : !written.template_arguments.empty() && volume(*launch.block) == usual_threads ? 2
                                                                                                        : 1;
      if (score <= best) continue;
      best = score;
      found.instances = {*name};
      found.launch = launch;
    }
    if (chosen) {
      found.instances = {found.name + spelled({typed.data() + open, typed.data() + typed.size()})};
      if (!found.launch) found.launch = launch_of_another_instance(kernel, given);
    } else if (const auto plain = instance(kernel, {}); plain && found.instances != std::vector{*plain}) {
      found.instances.push_back(*plain);
    }
    return found;
  }

 private:
  SourceLine source_of(std::size_t at) const {
    const char* place = code_[at].data();
    for (const SourceFile& file : unit_) {
      const char* begin = file.code.data();
      if (std::less<>()(place, begin) || !std::less<>()(place, begin + file.code.size())) continue;
      return {file.path, 1 + static_cast<int>(std::count(begin, place, '\n'))};
    }
    return {};
  }

  /// By its name, or else through a pointer that it is assigned to.
  std::vector<WrittenLaunch> launches_of(const KernelDefinition& kernel) const {
    Tokens names = {kernel.name};
    for (std::size_t at = 3; at < code_.size(); ++at) {
      const std::size_t sign = code_[at - 1] == "&" ? at - 2 : at - 1;
      if (code_[at] == kernel.name && code_[sign] == "=" && is_name(code_[sign - 1]))
        names.push_back(code_[sign - 1]);
    }
    std::vector<WrittenLaunch> found;
    for (std::size_t name = 0; name < names.size() && found.empty(); ++name) {
      std::copy_if(launches_.begin(), launches_.end(), std::back_inserter(found),
                   [&](const WrittenLaunch& launch) { return code_[launch.at] == names[name]; });
    }
    return found;
  }

  /// A type that the launch leaves open, or passes on from a template around it, becomes float.
  std::string type_for(const Tokens& argument) const {
    for (std::size_t at = 1; at + 1 < code_.size() && argument.size() == 1; ++at) {
      if (code_[at] == argument[0] && is_type({code_[at - 1]}) && contains(",>=", code_[at + 1]))
        return "float";
    }
    return argument.empty() ? "float" : spelled(argument);
  }

  std::optional<std::string> instance(const KernelDefinition& kernel, const WrittenLaunch& launch) const {
    if (kernel.template_parameters.empty()) return kernel.scope + kernel.name;
    std::vector<std::string> arguments;
    for (const Tokens& parameter : kernel.template_parameters) {
      const std::size_t index = arguments.size();
      const Tokens given =
          index < launch.template_arguments.size() ? launch.template_arguments[index] : Tokens();
      const auto has = [&](std::string_view word) {
        return std::count(parameter.begin(), parameter.end(), word) != 0;
      };
      if (given.empty() && has("=")) break;
      if (is_type(parameter)) {
        arguments.push_back(type_for(given));
      } else if (const auto value = constants_.number(given, launch.at)) {
        arguments.push_back(!has("bool") ? fmt::format("{}", *value) : *value != 0 ? "true" : "false");
      } else if (!given.empty()) {
        arguments.push_back(spelled(given));
      } else {
        return std::nullopt;
      }
    }
    return fmt::format("{}{}<{}>", kernel.scope, kernel.name, join(arguments, ", "));
  }

  /// Host code often picks an instance by the side of the block that it was handed.
  std::optional<double> side_in_template(const KernelDefinition& kernel, const WrittenLaunch& launch) const {
    for (std::size_t index = 0;
         index < std::min(kernel.template_parameters.size(), launch.template_arguments.size()); ++index) {
      const Tokens& parameter = kernel.template_parameters[index];
      const std::string words = lower(spelled(parameter));
      if (!is_type(parameter) && (contains(words, "block") || contains(words, "thread")))
        return constants_.number(launch.template_arguments[index], launch.at);
    }
    return std::nullopt;
  }

  OwnLaunch own_launch(const KernelDefinition& kernel, const WrittenLaunch& written) const {
    OwnLaunch launch;
    launch.source = source_of(written.at);
    KnownSides sides = constants_.sides(written.configuration[1], written.at);
    if (sides == KnownSides{}) sides = {std::nullopt, 1, 1};
    Dimensions block{};
    for (std::size_t side = 0; side < block.size(); ++side) {
      const double threads = (sides[side] ? sides[side] : side_in_template(kernel, written)).value_or(0);
      block[side] = threads >= 1 && threads <= largest_block ? static_cast<std::uint64_t>(threads) : 0;
    }
    if (volume(block) > 0 && static_cast<double>(volume(block)) <= largest_block) launch.block = block;
    if (written.arguments.size() != kernel.parameters.size()) return launch;
    for (const Tokens& argument : written.arguments)
      launch.arguments.push_back(constants_.number(argument, written.at));
    return launch;
  }

  /// Other types leave the block as it is. Other numbers may not, unless the block follows from them.
  std::optional<OwnLaunch> launch_of_another_instance(const KernelDefinition& kernel,
                                                      const std::vector<Tokens>& given) const {
    for (WrittenLaunch written : launches_of(kernel)) {
      const auto block = own_launch(kernel, written).block;
      const bool only_types =
          std::all_of(kernel.template_parameters.begin(), kernel.template_parameters.end(), is_type);
      written.template_arguments = given;
      OwnLaunch launch = own_launch(kernel, written);
      if (only_types || launch.block != block) return launch;
    }
    return std::nullopt;
  }

  const SourceUnit& unit_;
  const Constants constants_;
  const Tokens& code_;
  std::vector<WrittenLaunch> launches_;
};

}  // namespace

std::vector<LaunchedKernel> launched_kernels(const SourceUnit& unit, std::string_view macros,
                                             std::string_view wanted) {
  const LaunchReader reader(unit, macros);
  std::vector<LaunchedKernel> kernels;
  for (const KernelDefinition& definition : definitions_in(reader.code())) {
    const bool known = std::any_of(kernels.begin(), kernels.end(), [&](const LaunchedKernel& each) {
      return each.name == definition.scope + definition.name;
    });
    if (!known) kernels.push_back(reader.read(definition, wanted));
  }
  return kernels;
}

}  // namespace headroom
