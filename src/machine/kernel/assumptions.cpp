#include "machine/kernel/assumptions.hpp"

#include <algorithm>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/kernel_setup.hpp"

namespace headroom {
namespace {

/// "n", "2*n", "n/256", "n^2", "width".
std::string term_text(const Law::Term& term, const Plan& plan) {
  const double factor = std::abs(term.factor);
  const auto power_text = [](std::string_view base, int power) {
    return power == 1 ? std::string(base) : fmt::format("{}^{}", base, power);
  };
  std::vector<std::string> parts;
  const auto& powers = term.powers;
  // In a square, the width stands for every side.
  const bool by_sides = plan.rank > 1 && !plan.n_is_side;
  const bool is_square = !is_sized(plan) || fixed_size(plan).sides[0] == fixed_size(plan).sides[1];
  const bool is_all =
      by_sides && (is_square ? powers[0] == plan.rank
                             : std::count(powers.begin(), powers.begin() + plan.rank, 1) == plan.rank);
  if (is_all) parts.emplace_back("n");
  for (int axis = 0; axis < plan.rank && !is_all; ++axis) {
    if (powers[axis] > 0) parts.push_back(power_text(by_sides ? side_names[axis] : "n", powers[axis]));
  }
  if (powers[3] > 0) parts.push_back(power_text(fmt::format("{}", plan.fixed_inner.value_or(1)), powers[3]));
  if (powers[4] > 0) parts.push_back(power_text("items", powers[4]));
  if (term.logarithmic) parts.emplace_back("log2(n)");
  const std::string base = join(parts, "*");
  if (parts.empty()) return fmt::format("{:.0f}", factor);
  if (std::abs(factor - 1) < 0.02) return base;
  return factor > 0.6 ? fmt::format("{}*{}", significant(factor), base)
                      : fmt::format("{}/{:.4g}", base, 1 / factor);
}

std::string law_text(const Law& law, const Plan& plan, const Launch* launch) {
  // One size gives no law, only numbers.
  if (plan.counted_whole && launch != nullptr && law.terms[0].factor > 1) {
    if (law.terms[0].factor == launch->size.n) return "n";
    if (law.terms[0].factor == launch->size.elements()) return fmt::format("n^{}", plan.rank);
  }
  const Law::Term& second = law.terms[1];
  if (!law.exact() || std::abs(second.factor) < (second.degree() == 0 ? 0.5 : 1e-6))
    return term_text(law.terms[0], plan);
  return fmt::format("{}{}{}", term_text(law.terms[0], plan), second.factor < 0 ? "-" : "+",
                     term_text(second, plan));
}

std::string fill_text(const Slot& slot) {
  switch (slot.fill.kind) {
    case Fill::Kind::sequence:
      return "0, 1, 2, ...";
    case Fill::Kind::shuffled:
      return "shuffled indices";
    case Fill::Kind::constant:
      return fmt::format("all {:g}", slot.fill.value);
    case Fill::Kind::random:
      break;
  }
  return slot.parameter.element.is_integer() ? "random integers under 256" : "random values";
}

KernelArgument buffer_argument(const Slot& slot, const Plan& plan, const Launch* launch) {
  KernelArgument argument{slot.parameter.name, slot.parameter.type, slot.expression};
  if (argument.value.empty()) argument.value = slot.reach.any() ? law_text(slot.reach, plan, launch) : "1";
  const bool read = slot.read.any();
  const bool written = slot.written.any();
  argument.access = read && written ? "read and written" : read ? "read" : written ? "written" : "unused";
  std::vector<std::string> remarks;
  if (read) remarks.push_back(fill_text(slot));
  const Extents size = launch != nullptr ? extents_of(plan, *launch) : Extents{1024, 1024, 1024, 1024, 1024};
  const Law& used = slot.read.at(size) > slot.written.at(size) ? slot.read : slot.written;
  if (used.any() && used.at(size) < 0.9 * slot.reach.at(size))
    remarks.push_back(fmt::format("only {} of its elements count", law_text(used, plan, launch)));
  if (slot.per_block > 0)
    remarks.emplace_back(slot.per_block == 1 ? "a result for each block" : "results for each block");
  if (!read && !written && !plan.counted)
    remarks.emplace_back("no result depends on it, so it counts for no bytes");
  argument.reason = join(remarks, "; ");
  return argument;
}

std::string coverage_text(const Plan& plan) {
  const int side = plan.axis_sides[0];
  const bool is_tiled = plan.per_thread != std::array<double, 3>{1, 1, 1};
  if (plan.use.block_axes == 1) {
    if (plan.threads_are_capped) return "a few waves of blocks, which loop over the data";
    const bool by_lines = plan.rank > 1 && side != all_sides;
    const char* unit = !by_lines ? "element" : side == 0 ? "column" : "row";
    const double each = plan.per_thread[0] >= 1 ? plan.per_thread[0] : tile_of(plan, 0);
    return fmt::format(
        "a {} for {}", plan.per_thread[0] >= 1 ? "thread" : "block",
        each == 1 ? fmt::format("each {}", unit) : fmt::format("every {:.3g} {}s", each, unit));
  }
  return (is_tiled ? fmt::format("a block for every {}x{} elements", tile_of(plan, 0), tile_of(plan, 1))
                   : "a thread for each element") +
         (side == 1 ? ", with x along the height" : "");
}

KernelArgument value_argument(const Slot& slot, const Plan& plan, const Launch* launch) {
  std::string value = slot.expression.empty() ? law_text(slot.reach, plan, launch) : slot.expression;
  if (slot.expression == inner_name) value = fmt::format("{}", slot.given_size.value_or(0));
  return {slot.parameter.name, slot.parameter.type, value, "", to_text(slot.role)};
}

std::string launch_text(const Plan& plan, const Launch& launch) {
  const auto& sides = launch.size.sides;
  std::string words = fmt::format("{} for n = {}", shape_text(launch.shape), grouped_digits(launch.size.n));
  if (plan.rank > 1)
    words += fmt::format(" ({}x{}{})", sides[0], sides[1], plan.rank > 2 ? fmt::format("x{}", sides[2]) : "");
  if (plan.shape.sets_threads()) {
    words += ", as given";
  } else if (plan.use.block_axes == 0) {
    words += ": it never asks which block it is in";
  } else {
    words += ": " + coverage_text(plan);
  }
  if (launch.shape.shared_bytes > 0)
    words += fmt::format("; {} bytes of shared memory for each block (--shared)", launch.shape.shared_bytes);
  return words;
}

}  // namespace

void describe_assumptions(const Plan& plan, const Launch* launch, Answer& answer) {
  KernelSummary& summary = *answer.kernel;
  summary.arguments.clear();
  for (const Slot& slot : plan.slots) {
    summary.arguments.push_back((slot.is_buffer() ? buffer_argument : value_argument)(slot, plan, launch));
  }
  std::vector<setup::Note> notes = plan.notes;
  if (!plan.options.bytes.empty()) notes.push_back({setup::Remark::given_bytes, plan.options.bytes});
  if (launch != nullptr && plan.takes_size && plan.use.block_axes > 0 && !plan.guarded &&
      !follows_items(plan) && plan.repeatable)
    notes.push_back({setup::Remark::unguarded});
  for (const setup::Note& note : notes) answer.notes.push_back(to_text(note));
  summary.launch = launch != nullptr ? launch_text(plan, *launch)
                                     : fmt::format("blocks of {}", sides_text(block_of(plan)));
}

}  // namespace headroom
