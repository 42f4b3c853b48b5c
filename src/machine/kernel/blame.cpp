// Whose fault it is when a launch goes wrong: the kernel's, or that of what was guessed for it.

#include <algorithm>

#include "machine/kernel/plan.hpp"

namespace headroom {

setup::Misfit with_guesses(const Plan& plan, setup::Misfit misfit) {
  const bool probed =
      std::any_of(plan.slots.begin(), plan.slots.end(), [](const Slot& slot) { return slot.reach.any(); });
  for (const Slot& slot : plan.slots) {
    if (slot.is_integer() && !slot.given) misfit.integers.push_back(slot.parameter.name);
    const bool may_index =
        slot.parameter.element.scalar != Scalar::floating && slot.fill.kind == Fill::Kind::random;
    if (slot.is_buffer() && may_index && (!probed || slot.read.any()))
      misfit.index_buffers.push_back(slot.parameter.name);
  }
  misfit.block = plan.options.block.empty() && !plan.block_is_required;
  return misfit;
}

bool rests_on_guesses(const Plan& plan) {
  const setup::Misfit guessed = with_guesses(plan, {});
  // A lone count is no guess: the kernel must be right whatever it is.
  const bool only_a_count =
      guessed.integers.size() == 1 && std::any_of(plan.slots.begin(), plan.slots.end(), [](const Slot& slot) {
        return !slot.given && slot.role == setup::Role::count;
      });
  return !guessed.index_buffers.empty() || !(guessed.integers.empty() || only_a_count);
}

void blame(const Plan& plan, const setup::OutputFault& fault, const Launch& launch) {
  using Kind = setup::OutputFault::Kind;
  const bool length_given = std::any_of(plan.slots.begin(), plan.slots.end(), [&](const Slot& slot) {
    return slot.given && slot.parameter.name == fault.array;
  });
  // Without a bound, a kernel may be meant for a range that starts further on.
  const bool is_kernels = fault.kind == Kind::before_start ? plan.guarded
                          : fault.kind == Kind::past_end   ? length_given
                                                           : plan.shape.sets_threads();
  if (is_kernels && !rests_on_guesses(plan))
    throw setup::WrongOutput{fault, shape_text(launch.shape), launch.size.n};
  throw setup::Misfit{setup::Unsuited::output, fault.array, fault};
}

}  // namespace headroom
