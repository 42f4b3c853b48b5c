#include "machine/kernel/plan.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

std::uint64_t largest_divisor(double whole, double limit) {
  auto divisor = static_cast<std::uint64_t>(std::max(1.0, std::min(whole, limit)));
  while (static_cast<std::uint64_t>(whole) % divisor != 0) --divisor;
  return divisor;
}

std::uint64_t launchable(double count, std::string_view what) {
  if (count < 1 || count > INT32_MAX) {
    throw InputError(fmt::format("{} would be {}; it must be from 1 to {}", what, significant(count),
                                 grouped_digits(INT32_MAX)));
  }
  return static_cast<std::uint64_t>(count);
}

/// The threads along each axis that cover the problem.
std::array<double, 3> threads_for(const Plan& plan, const ProblemSize& size) {
  std::array<double, 3> threads{1, 1, 1};
  const Dimensions block = block_of(plan);
  for (int axis = 0; axis < 3; ++axis) {
    threads[axis] = axis < plan.use.block_axes
                        ? std::ceil(extent_along(plan, size, axis) / plan.per_thread[axis] - 1e-6)
                        : static_cast<double>(block[axis]);
  }
  if (plan.threads_are_capped) threads[0] = std::min(threads[0], plan.ample_threads.value_or(HUGE_VAL));
  return threads;
}

LaunchShape shape_for(const Plan& plan, const ProblemSize& size, const ShapeChoice& choice,
                      const Variables& variables) {
  LaunchShape shape{{1, 1, 1}, choice.block.value_or(block_of(plan))};
  if (!choice.grid.empty()) {
    for (std::size_t axis = 0; axis < choice.grid.size(); ++axis) {
      shape.grid[axis] = launchable(std::ceil(evaluate_expression(choice.grid[axis], variables)), "the grid");
    }
    return shape;
  }
  if (plan.use.block_axes == 0 && choice.items.empty()) return shape;
  std::array<double, 3> threads = threads_for(plan, size);
  if (!choice.items.empty()) threads[0] = std::ceil(evaluate_expression(choice.items, variables));
  if (threads[0] < 1 || threads[0] > 1e15)
    throw InputError(fmt::format("--items {} gives {} threads", choice.items, significant(threads[0])));
  // A kernel that is told no size cannot stop surplus threads.
  const bool may_shrink = plan.coverage_known && !plan.guarded && plan.per_thread[1] == 1 &&
                          (!plan.takes_size || follows_items(plan));
  const bool exact = !choice.items.empty() || may_shrink;
  for (std::size_t axis = 0; axis < threads.size(); ++axis) {
    if (exact && !choice.block)
      shape.block[axis] = largest_divisor(threads[axis], static_cast<double>(shape.block[axis]));
    shape.grid[axis] =
        launchable(std::ceil(threads[axis] / static_cast<double>(shape.block[axis])), "the grid");
  }
  return shape;
}

/// Integers are cut to whole numbers, as C would.
double fitted(const Slot& slot, double value) {
  const ValueType& type = slot.parameter.element;
  if (!type.is_integer()) return value;
  const double span = std::ldexp(1.0, 8 * type.lane_bytes);
  const double least = type.scalar == Scalar::signed_integer ? -span / 2 : 0;
  if (value < least || value >= least + span) {
    throw InputError(
        fmt::format("`{} {}` cannot hold {}", slot.parameter.type, slot.parameter.name, significant(value)));
  }
  return std::trunc(value);
}

/// An argument may name others, which may come after it.
void evaluate_values(const Plan& plan, Launch& launch) {
  std::vector<bool> done(plan.slots.size());
  const auto awaits_another = [&](const Slot& slot) {
    const std::vector<std::string> words = words_in(slot.expression);
    return std::any_of(plan.slots.begin(), plan.slots.end(), [&](const Slot& other) {
      const std::string& name = other.parameter.name;
      return launch.variables.count(name) == 0 && std::find(words.begin(), words.end(), name) != words.end();
    });
  };
  for (std::size_t passes_left = done.size(); passes_left-- > 0;) {
    for (std::size_t index = 0; index < done.size(); ++index) {
      const Slot& slot = plan.slots[index];
      if (done[index] || slot.parameter.passing != Passing::value ||
          (passes_left > 0 && awaits_another(slot)))
        continue;
      launch.values[index] = fitted(slot, evaluate_expression(slot.expression, launch.variables));
      launch.variables.emplace(slot.parameter.name, launch.values[index]);
      done[index] = true;
    }
  }
}

/// With room for what an inexact law may miss.
double generously(const Law& law, const Extents& size) {
  return std::ceil(law.at(size) * (1 + (law.exact() ? 0 : 0.02 + 2 * law.miss)));
}

/// A larger block than the one that was counted may need shared memory in proportion.
double for_this_block(const Plan& plan, const Launch& launch, double counted) {
  return std::ceil(counted * std::max(1.0, static_cast<double>(volume(launch.shape.block)) /
                                               static_cast<double>(plan.probed_block)));
}

double elements_of(const Slot& slot, const Plan& plan, const Launch& launch) {
  const ProblemSize& size = launch.size;
  if (!slot.expression.empty()) {
    const double elements = std::ceil(evaluate_expression(slot.expression, launch.variables));
    if (elements < 1)
      throw InputError(fmt::format("{} would have {} elements", slot.parameter.name, significant(elements)));
    return elements;
  }
  // Random indices can reach further than anything else at small sizes, and hide how fast the rest grows.
  const Extents extents = extents_of(plan, launch);
  const double reach =
      std::max(generously(slot.reach, extents),
               slot.read.degree() > slot.reach.degree() || slot.written.degree() > slot.reach.degree()
                   ? 2 * std::max(slot.read.at(extents), slot.written.at(extents))
                   : 0);
  if (!slot.is_buffer()) return std::max(1.0, for_this_block(plan, launch, reach));
  // Another shape may have a block for each element, and a trial may have missed some reads.
  const double least = slot.per_block == 1 || !plan.counted ? size.elements() : 1;
  // Where the data decide how far it goes, more of them may go a little further.
  const double spare = !slot.reach.holds()                             ? 3 * reach + size.elements()
                       : slot.reach.exact() && !rests_on_guesses(plan) ? 0
                                                                       : 4096;
  return std::ceil(std::max({least, reach + spare, results_of_blocks(plan, slot, launch)}));
}

}  // namespace

bool is_constant(const Plan& plan, const std::string& expression) {
  const std::vector<std::string> words = words_in(expression);
  return std::none_of(words.begin(), words.end(), [&](const std::string& word) {
    return word == "n" || word == "items" || word == "block" || word == "grid" || word == inner_name ||
           std::find(side_names.begin(), side_names.end(), word) != side_names.end() ||
           std::any_of(plan.slots.begin(), plan.slots.end(),
                       [&](const Slot& slot) { return slot.parameter.name == word; });
  });
}

bool follows_items(const Plan& plan) {
  return std::any_of(plan.slots.begin(), plan.slots.end(), [](const Slot& slot) {
    const std::vector<std::string> words = words_in(slot.expression);
    return slot.is_integer() && std::find(words.begin(), words.end(), "items") != words.end();
  });
}

bool loops(const Plan& plan) { return follows_items(plan) || (plan.guarded && plan.use.grid_size); }

bool has_fixed_threads(const Plan& plan) {
  return plan.shape.sets_threads() && is_constant(plan, plan.shape.items) &&
         std::all_of(plan.shape.grid.begin(), plan.shape.grid.end(),
                     [&](const std::string& side) { return is_constant(plan, side); });
}

bool has_free_threads(const Plan& plan) {
  return loops(plan) && (has_fixed_threads(plan) || plan.threads_are_capped);
}

int grid_axes(const Plan& plan) {
  return std::max(1, plan.use.block_axes > 0 ? plan.use.block_axes : plan.use.thread_axes);
}

Dimensions block_of(const Plan& plan) {
  if (plan.shape.block) return *plan.shape.block;
  Dimensions block =
      std::array<Dimensions, 4>{{{1, 1, 1}, {256, 1, 1}, {16, 16, 1}, {8, 8, 4}}}[plan.use.thread_axes];
  while (volume(block) > plan.max_block) *std::max_element(block.rbegin(), block.rend()) /= 2;
  return block;
}

double extent_along(const Plan& plan, const ProblemSize& size, int axis) {
  return plan.axis_sides[axis] == all_sides ? size.elements() : size.sides[plan.axis_sides[axis]];
}

double tile_of(const Plan& plan, int axis) {
  return std::max(1.0, std::round(plan.per_thread[axis] * static_cast<double>(block_of(plan)[axis])));
}

double whole_side(const Plan& plan) {
  if (plan.axis_sides[0] == all_sides) return plan.rank == 2 ? 32 : 16;
  std::uint64_t side = plan.use.thread_axes == 0 ? 16 : 1;
  for (int axis = 0; axis < grid_axes(plan); ++axis)
    side = std::lcm(side, static_cast<std::uint64_t>(tile_of(plan, axis)));
  while (side < 8) side *= 2;
  return static_cast<double>(side);
}

bool is_sized(const Plan& plan) {
  return plan.fixed_n || plan.fixed_sides[0] || plan.fixed_sides[1] || plan.fixed_sides[2];
}

bool has_one_size(const Plan& plan) {
  return plan.fixed_n ||
         std::count(plan.fixed_sides.begin(), plan.fixed_sides.begin() + plan.rank, std::nullopt) == 0;
}

ProblemSize fixed_size(const Plan& plan) {
  return plan.fixed_n ? size_of_n(plan, *plan.fixed_n) : size_with_side(plan, 1);
}

ProblemSize size_with_side(const Plan& plan, double side) {
  ProblemSize size;
  for (int axis = 0; axis < plan.rank; ++axis) size.sides[axis] = plan.fixed_sides[axis].value_or(side);
  size.inner = plan.fixed_inner.value_or(1);
  size.n = plan.n_is_side ? side : size.elements();
  return size;
}

ProblemSize size_of_n(const Plan& plan, double n) {
  if (plan.n_is_side) return size_with_side(plan, n);
  ProblemSize size = size_with_side(plan, 1);
  double rest = n / size.elements();
  auto free_sides = std::count(plan.fixed_sides.begin(), plan.fixed_sides.begin() + plan.rank, std::nullopt);
  if (rest != std::floor(rest) || (free_sides == 0 && rest != 1)) {
    throw InputError(fmt::format("--n {} does not fit the sides that were given, whose product is {}",
                                 grouped_digits(n), grouped_digits(size.elements())));
  }
  // As near to a square as the factors allow, and wider than high.
  for (int axis = plan.rank - 1; axis >= 0; --axis) {
    if (plan.fixed_sides[axis]) continue;
    const double root = std::floor(std::pow(rest, 1.0 / static_cast<double>(free_sides)) + 1e-6);
    size.sides[axis] =
        --free_sides == 0 ? rest : static_cast<double>(largest_divisor(rest, std::min(root, 1e6)));
    rest /= size.sides[axis];
  }
  size.n = n;
  return size;
}

Launch resolve(const Plan& plan, const ProblemSize& size, const ShapeChoice& choice) {
  Launch launch{size, {}, {{"n", size.n}}, std::vector<double>(plan.slots.size())};
  for (int axis = 0; plan.rank > 1 && axis < plan.rank; ++axis)
    launch.variables[std::string(side_names[axis])] = size.sides[axis];
  if (plan.fixed_inner) launch.variables[inner_name] = size.inner;
  Variables for_shape = launch.variables;
  for_shape["block"] = static_cast<double>(volume(choice.block.value_or(block_of(plan))));
  for (const Slot& slot : plan.slots) {
    if (!slot.is_integer()) continue;
    const auto size_named = launch.variables.find(slot.expression);
    if (size_named != launch.variables.end()) for_shape.emplace(slot.parameter.name, size_named->second);
    if (is_constant(plan, slot.expression))
      for_shape.emplace(slot.parameter.name, evaluate_expression(slot.expression));
  }
  launch.shape = shape_for(plan, size, choice, for_shape);
  launch.variables["block"] = static_cast<double>(volume(launch.shape.block));
  launch.variables["grid"] = static_cast<double>(volume(launch.shape.grid));
  launch.variables["items"] = launch.items();
  evaluate_values(plan, launch);
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    if (slot.parameter.passing != Passing::value) launch.values[index] = elements_of(slot, plan, launch);
  }
  if (plan.use.dynamic_shared || !plan.options.shared.empty()) {
    const double bytes =
        plan.options.shared.empty() && plan.dynamic_shared
            ? for_this_block(plan, launch, generously(*plan.dynamic_shared, extents_of(plan, launch)))
            : evaluate_expression(plan.options.shared.empty() ? "8*block" : plan.options.shared,
                                  launch.variables);
    launch.shape.shared_bytes = bytes == 0 ? 0 : launchable(bytes, "--shared");
  }
  return launch;
}

double results_of_blocks(const Plan& plan, const Slot& slot, const Launch& launch) {
  const bool for_each_thread = slot.per_block == static_cast<double>(plan.probed_block);
  return for_each_thread ? launch.items() : slot.per_block * static_cast<double>(volume(launch.shape.grid));
}

Extents extents_of(const Plan& plan, const Launch& launch) {
  const auto& [width, height, depth] = launch.size.sides;
  return {width, height, depth, launch.size.inner, has_free_threads(plan) ? launch.items() : 1};
}

Traffic traffic_of(const Plan& plan, const Launch& launch) {
  Traffic traffic;
  const Extents size = extents_of(plan, launch);
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    if (!slot.is_buffer()) continue;
    const auto bytes = [&](double elements) {
      return Bytes(std::round(slot.parameter.element.bytes * std::min(elements, launch.values[index])));
    };
    // A length that was given is better evidence of an input's bytes than trial runs are.
    const bool is_all_read = !plan.counted && slot.given && !slot.written.any();
    traffic.read += bytes(is_all_read ? HUGE_VAL : slot.read.at(size));
    traffic.written += bytes(slot.written.at(size));
  }
  if (plan.options.bytes.empty()) return traffic;
  const Bytes given(evaluate_expression(plan.options.bytes, launch.variables));
  if (given < Bytes(1))
    throw InputError(
        fmt::format("--bytes {} gives {} bytes", plan.options.bytes, significant(given.value())));
  const Bytes written = traffic.total() > Bytes(0) ? given * (traffic.written / traffic.total()) : Bytes(0);
  return {given - written, written};
}

std::string sides_text(const Dimensions& sides) {
  if (sides[2] > 1) return fmt::format("{}x{}x{}", sides[0], sides[1], sides[2]);
  return sides[1] > 1 ? fmt::format("{}x{}", sides[0], sides[1]) : fmt::format("{}", sides[0]);
}

std::string shape_text(const LaunchShape& shape) {
  return fmt::format("{} block{} of {}", sides_text(shape.grid), volume(shape.grid) == 1 ? "" : "s",
                     sides_text(shape.block));
}

}  // namespace headroom
