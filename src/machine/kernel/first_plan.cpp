#include <algorithm>

#include "analysis/model/data_type.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "machine/kernel/plan.hpp"

namespace headroom {
namespace {

/// A struct is filled with floats if they fit it, since that is what most hold.
ValueType with_lanes(const Parameter& parameter) {
  const ValueType& type = parameter.element;
  if (type.scalar != Scalar::opaque && type.bytes % type.lane_bytes == 0) return type;
  if (contains(parameter.type, "half") || contains(parameter.type, "bfloat16"))
    return {Scalar::floating, 2, type.bytes};
  if (type.bytes % 4 == 0) return {Scalar::opaque, 4, type.bytes};
  return {Scalar::unsigned_integer, 1, type.bytes};
}

Slot slot_for(Parameter parameter, const KernelText& kernel) {
  parameter.element = with_lanes(parameter);
  const ValueType& type = parameter.element;
  const bool by_value = parameter.passing == Passing::value;
  const bool settable = type.is_integer() || (type.scalar == Scalar::floating && type.lane_bytes >= 4);
  if (parameter.passing == Passing::unsupported || type.bytes == 0 || (by_value && !settable)) {
    throw InputError(fmt::format(
        "cannot make up a value for `{} {}`; wrap {} in a kernel that takes only numbers and pointers "
        "to data",
        parameter.type, parameter.name, kernel.name));
  }
  Slot slot{parameter};
  if (parameter.passing == Passing::local_memory) {
    slot.expression = "block";
    slot.role = setup::Role::local_memory;
  } else if (by_value) {
    const std::string name = lower(parameter.name);
    const bool is_start = contains(name, "offset") || contains(name, "start") || name == "first" ||
                          name == "begin" || name == "base";
    // A factor of 1 would hide a write in place.
    slot.expression = !type.is_integer() ? "1.5" : is_start ? "0" : "1";
    slot.role = type.is_integer() ? setup::Role::guess : setup::Role::arbitrary;
  }
  return slot;
}

/// Splits NAME=VALUE, and finds the parameter.
std::pair<Slot*, std::string> assignment(Plan& plan, const std::string& typed, const char* flag) {
  const std::size_t equals = typed.find('=');
  const std::string value(equals == std::string::npos ? ""
                                                      : trim(std::string_view(typed).substr(equals + 1)));
  if (value.empty()) throw InputError(fmt::format("{} takes NAME=VALUE, not '{}'", flag, typed));
  const std::string name(trim(std::string_view(typed).substr(0, equals)));
  std::vector<std::string> names;
  for (Slot& slot : plan.slots) {
    if (slot.parameter.name == name) return {&slot, value};
    names.push_back(slot.parameter.name);
  }
  throw InputError(fmt::format("{} {}: {} has no parameter '{}'; it has {}", flag, typed, plan.text.name,
                               name, names.empty() ? "none" : join(names, ", ")));
}

/// "0.5f" as C writes it.
std::string without_suffix(std::string value) {
  if (value.size() > 1 && contains("fFuU", value.substr(value.size() - 1)) &&
      value.find_first_not_of("0123456789.e-") == value.size() - 1) {
    value.pop_back();
    if (value.back() == '.') value.pop_back();
  }
  return value == "true" ? "1" : value == "false" ? "0" : value;
}

Fill fill_from(const std::string& typed) {
  const std::string name = lower(typed);
  if (name == "random") return {};
  if (name == "sequence") return {Fill::Kind::sequence};
  if (name == "shuffled") return {Fill::Kind::shuffled};
  if (is_letter(name[0]))
    throw InputError(fmt::format("--fill takes random, sequence, shuffled or a number, not '{}'", typed));
  return {Fill::Kind::constant, evaluate_expression(without_suffix(typed))};
}

void check_fill(const Slot& slot, const std::string& typed) {
  if (!is_short_float(slot.parameter.element) || slot.fill.kind == Fill::Kind::random) return;
  if (slot.fill.kind != Fill::Kind::constant)
    throw InputError(
        fmt::format("--fill {}: a 16-bit float cannot hold every index; use random or a number", typed));
  if (!short_float_bits(slot.parameter, slot.fill.value))
    throw InputError(fmt::format("--fill {}: that number is too large for `{}`", typed, slot.parameter.type));
}

/// "16x16", "16,16", "dim3(16, 16)", "width/32, height/32".
std::vector<std::string> sides_in(std::string_view typed, const char* flag) {
  std::string whole = plain_characters(trim(typed));
  if (starts_with(whole, "dim3(") && ends_with(whole, ")")) whole = whole.substr(5, whole.size() - 6);
  const bool only_numbers = whole.find_first_not_of("0123456789 xX*") == std::string::npos;
  std::vector<std::string> sides(1);
  int depth = 0;
  for (const char letter : whole) {
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if ((depth == 0 && letter == ',') || (only_numbers && (letter == 'x' || letter == 'X'))) {
      sides.emplace_back();
    } else {
      sides.back() += letter;
    }
  }
  if (sides.size() > 3) throw InputError(fmt::format("{} takes at most three sides, not '{}'", flag, typed));
  return sides;
}

IndexUse index_use_of(const KernelText& text, UserKernel& kernel) {
  return kernel.index_use().value_or(IndexUse{text.uses_thread_index ? text.dimensions : 0,
                                              text.uses_block_index ? text.dimensions : 0,
                                              text.uses_grid_size, text.dynamic_shared});
}

/// One that turns out to be a size is scaled all the same.
void take_own_arguments(Plan& plan, const OwnLaunch& own) {
  for (std::size_t place = 0; place < std::min(own.arguments.size(), plan.slots.size()); ++place) {
    Slot& slot = plan.slots[place];
    if (!own.arguments[place] || slot.parameter.passing != Passing::value) continue;
    slot.expression = fmt::format("{}", *own.arguments[place]);
    slot.role = setup::Role::from_own_launch;
  }
}

void read_shape(Plan& plan, const UserKernel& kernel) {
  const KernelOptions& options = plan.options;
  if (!options.grid.empty() && !options.items.empty()) throw InputError("give --grid or --items, not both");
  if (!options.items.empty() && grid_axes(plan) > 1) {
    throw InputError(fmt::format("--items is for one dimension, and {} indexes {}; give --grid",
                                 plan.text.name, grid_axes(plan)));
  }
  if (!options.grid.empty()) plan.shape.grid = sides_in(options.grid, "--grid");
  plan.shape.items = options.items;
  plan.shape.block = kernel.required_block();
  plan.block_is_required = plan.shape.block.has_value();
  if (const auto own = kernel.own_launch(); own && own->block && !plan.shape.block && options.block.empty() &&
                                            volume(*own->block) <= plan.max_block) {
    plan.shape.block = own->block;
    plan.notes.push_back(
        {setup::Remark::own_block, fmt::format("{}:{}", own->source.file, own->source.line)});
  }
  if (options.block.empty()) return;
  const std::vector<std::string> sides = sides_in(options.block, "--block");
  Dimensions block{1, 1, 1};
  double threads = 1;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    block[side] = static_cast<std::uint64_t>(parse_count(sides[side]));
    threads *= static_cast<double>(block[side]);
  }
  if (threads > static_cast<double>(plan.max_block)) {
    throw InputError(fmt::format("--block {} is too large: this kernel allows {} threads in a block here",
                                 options.block, plan.max_block));
  }
  if (plan.block_is_required && block != *plan.shape.block) {
    throw InputError(fmt::format("--block {}: the kernel requires work groups of {}", options.block,
                                 sides_text(*plan.shape.block)));
  }
  plan.shape.block = block;
}

}  // namespace

std::vector<Parameter> named_parameters(const KernelText& kernel_text, const UserKernel& kernel) {
  std::vector<Parameter> parameters = kernel.parameters();
  for (std::size_t place = 0; place < parameters.size(); ++place) {
    Parameter& parameter = parameters[place];
    if (parameter.name.empty() && kernel_text.parameters.size() == parameters.size()) {
      parameter.name = kernel_text.parameters[place].name;
      if (parameter.type.empty()) parameter.type = kernel_text.parameters[place].type;
    }
    // PoCL renames a parameter that is called like a built-in function, such as `step` or `length`.
    if (starts_with(parameter.name, "_cl_")) parameter.name.erase(0, 4);
    if (parameter.name.empty()) parameter.name = fmt::format("arg{}", place + 1);
  }
  return parameters;
}

Plan first_plan(const KernelText& kernel_text, UserKernel& kernel, const KernelOptions& options) {
  Plan plan{kernel_text, options, index_use_of(kernel_text, kernel)};
  plan.max_block = kernel.max_block();
  plan.rank = grid_axes(plan);
  for (const Parameter& parameter : named_parameters(kernel_text, kernel))
    plan.slots.push_back(slot_for(parameter, kernel_text));
  take_own_arguments(plan, kernel.own_launch().value_or(OwnLaunch{}));
  for (const std::string& typed : options.arguments) {
    const auto [slot, value] = assignment(plan, typed, "--arg");
    slot->expression = without_suffix(value);
    slot->given = true;
    slot->role = setup::Role::given;
  }
  for (const std::string& typed : options.fills) {
    const auto [slot, value] = assignment(plan, typed, "--fill");
    if (!slot->is_buffer())
      throw InputError(fmt::format("--fill {}: that is no buffer; set it with --arg", typed));
    slot->fill = fill_from(value);
    check_fill(*slot, typed);
  }
  if (!options.dtype.empty()) plan.options.dtype = name_of(parse_precision(options.dtype));
  if (!options.n.empty()) plan.fixed_n = parse_count(options.n);
  read_shape(plan, kernel);
  return plan;
}

}  // namespace headroom
