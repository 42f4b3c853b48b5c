#include "machine/kernel/inference.hpp"

#include <algorithm>

#include "analysis/model/text.hpp"
#include "machine/kernel/trial.hpp"

namespace headroom {
namespace {

/// What any device gives a block. A count hands it all over, to see how much is used.
constexpr double ample_shared_bytes = 48 * 1024;

/// Enough for a matrix of a trial's side, and for the strides and counts that the user gave.
double room_for(const Plan& plan) {
  double elements = 1 << 19;
  int widest = 1;
  for (const Slot& slot : plan.slots) {
    if (slot.is_buffer()) widest = std::max(widest, slot.parameter.element.bytes);
    if (slot.is_integer() && slot.given && is_constant(plan, slot.expression)) {
      const double value = evaluate_expression(slot.expression);
      if (value <= 16384) elements = std::max(elements, value * 1100);
    }
  }
  return std::floor(std::min(elements, mebibytes(plan.counted ? 16 : 128).value() / widest));
}

std::vector<Dimensions> blocks_to_fall_back_on(const Plan& plan) {
  if (plan.shape.block || plan.use.thread_axes == 0 || plan.use.thread_axes == 3) return {};
  if (plan.use.thread_axes == 2) return {{8, 8, 1}, {32, 8, 1}, {32, 32, 1}, {4, 4, 1}};
  return {{128, 1, 1}, {64, 1, 1}, {32, 1, 1}, {16, 1, 1}};
}

void plan_once(const Stage& stage, Plan& plan) {
  Laboratory lab(stage, plan);
  find_coverage(lab, find_roles(lab));
  find_footprints(lab);
}

/// A kernel that overruns its shared memory, or whose blocks overlap, may be written for another block.
void plan_with_any_block(const Stage& stage, Plan& plan) {
  const Plan first = plan;
  try {
    plan_once(stage, plan);
  } catch (const setup::Misfit& misfit) {
    if (misfit.why != setup::Unsuited::shared_overrun && misfit.why != setup::Unsuited::blocks_overlap) throw;
    for (const Dimensions& block : blocks_to_fall_back_on(first)) {
      Plan other = first;
      other.shape.block = block;
      other.notes.push_back({setup::Remark::other_block});
      try {
        if (volume(block) > plan.max_block) continue;
        plan_once(stage, other);
        // A kernel with its sizes written into it has its block there too, and fitting is no proof of that.
        if (has_one_size(other) && !is_sized(first) && !other.takes_size && !other.shape.sets_threads())
          break;
        plan = std::move(other);
        return;
      } catch (const setup::Misfit&) {
        // The usual block's misfit is the one to tell.
      }
    }
    throw;
  }
}

}  // namespace

Laboratory::Laboratory(const Stage& stage, Plan& plan)
    : stage_(stage),
      plan_(plan),
      room_(room_for(plan)),
      rig_(stage, plan, std::vector<double>(plan.slots.size(), room_)) {
  rig_.begin("a small trial run");
}

Launch Laboratory::launch_of(ProblemSize size) const {
  size.n = plan_.n_is_side ? size.sides[0] : size.elements();
  // Surplus threads of the user's do nothing, and a grid of fixed length is no use at another size.
  const bool follows_user =
      plan_.coverage_known && (!plan_.guarded || loops(plan_)) && !has_fixed_threads(plan_);
  return resolve(plan_, size, follows_user ? plan_.shape : ShapeChoice{plan_.shape.block});
}

Launch Laboratory::launch_with_side(double side) const {
  ProblemSize size;
  std::fill_n(size.sides.begin(), plan_.rank, side);
  size.inner = std::min(side, plan_.fixed_inner.value_or(1));
  return launch_of(size);
}

Probe Laboratory::probe(const Launch& launch, double most_effort) {
  rig_.set_size(launch.size);
  // Several questions begin with the same launch.
  std::vector<double> key = {launch.size.elements()};
  for (const Dimensions& sides : {launch.shape.grid, launch.shape.block})
    key.insert(key.end(), sides.begin(), sides.end());
  for (std::size_t index = 0; index < plan_.slots.size(); ++index) {
    if (!plan_.slots[index].is_buffer()) key.push_back(launch.values[index]);
  }
  Probe& known = probes_[key];
  const bool may_get_further = known.outcome.end == CountEnd::too_long && most_effort > known.outcome.effort;
  if (known.footprints.empty() || may_get_further)
    known = plan_.counted ? count(launch, most_effort) : try_out(launch);
  known.launch = launch;
  return known;
}

std::optional<Probe> Laboratory::settled(const Probe& fresh) {
  for (const std::size_t slot : buffers()) {
    const Footprint& used = fresh.footprints[slot];
    if (used.first < -static_cast<double>(Rig::checked_bytes) || used.end > room_ * rig_.type(slot).bytes)
      return std::nullopt;
  }
  // Surplus threads that miss a barrier can crash a real device.
  if (has_barriers(fresh.counts) && std::fmod(fresh.launch.size.sides[0], whole_side(plan_)) != 0)
    return std::nullopt;
  rig_.set_size(fresh.launch.size);
  const Launch launch =
      resolve(plan_, fresh.launch.size,
              {fresh.launch.shape.block,
               {fmt::format("{}", fresh.launch.shape.grid[0]), fmt::format("{}", fresh.launch.shape.grid[1]),
                fmt::format("{}", fresh.launch.shape.grid[2])}});
  Probe probe = count(launch, std::max(little_effort, 2 * fresh.outcome.effort), true);
  return probe.finished() ? std::optional(std::move(probe)) : std::nullopt;
}

Probe Laboratory::count(const Launch& launch, double most_effort, bool settled) {
  rig_.begin("the counting of its work");
  Launch roomy = launch;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < plan_.slots.size(); ++index) {
    const Slot& slot = plan_.slots[index];
    names.push_back(slot.parameter.name);
    if (slot.parameter.passing == Passing::local_memory && !slot.given)
      roomy.values[index] = std::floor(ample_shared_bytes / slot.parameter.element.bytes);
  }
  if (plan_.use.dynamic_shared && plan_.options.shared.empty()) {
    KernelCounts own;
    stage_.kernel.add_resources({{1, 1, 1}, launch.shape.block}, own);
    roomy.shape.shared_bytes =
        static_cast<std::size_t>(std::max(0.0, ample_shared_bytes - own.resources.shared.value()));
  }
  std::vector<Argument> arguments = rig_.arguments(roomy);
  for (const std::size_t slot : buffers()) {
    rig_.fill(slot, rig_.with_guards(slot, room_));
    arguments[slot].buffer_bytes = static_cast<std::size_t>(room_) * rig_.type(slot).bytes;
    arguments[slot].pattern = rig_.pattern(slot);
  }
  if (settled) {
    const Work work = rig_.bind(launch);
    for (int round = 0; round < 3; ++round) rig_.run(work);
    for (const std::size_t slot : buffers()) {
      if (plan_.slots[slot].written.any())
        arguments[slot].pattern = rig_.read(
            slot,
            {0, static_cast<std::int64_t>(std::min(room_, launch.values[slot])) * rig_.type(slot).lanes()});
    }
  }
  Tally tally(names);
  const CountOutcome outcome = stage_.kernel.count(stage_.queue, arguments, roomy.shape, most_effort, tally);
  Probe probe{{outcome.end == CountEnd::finished ? tally.result() : Tally(names).result()}, launch, outcome};
  probe.counts.threads = launch.items();
  if (outcome.end == CountEnd::too_long) probe.outcome.effort = most_effort;
  return probe;
}

Probe Laboratory::try_out(const Launch& launch) {
  Trial trial(rig_, launch, room_);
  plan_.repeatable = plan_.repeatable && trial.repeats();
  Probe probe{{{}, std::vector<Footprint>(plan_.slots.size())}, launch};
  for (const std::size_t slot : buffers()) {
    const Footprint& used = probe.footprints[slot] = trial.footprint(slot, plan_.repeatable);
    probe.counts.read += Bytes(used.read);
    probe.counts.written += Bytes(used.written);
    // A trial's effort is the share of the room that it takes.
    probe.outcome.effort = std::max(probe.outcome.effort, used.end / rig_.type(slot).bytes / room_);
  }
  probe.outcome.effort = std::max(probe.outcome.effort, launch.items() / room_);
  return probe;
}

double Laboratory::elements_used(const Probe& probe, std::size_t slot) const {
  return std::max(probe.footprints[slot].read, probe.footprints[slot].written) / rig_.type(slot).bytes;
}

double Laboratory::most_elements_used(const Probe& probe) const {
  double most = 0;
  for (const std::size_t slot : buffers()) most = std::max(most, elements_used(probe, slot));
  return most;
}

bool Laboratory::ignores_surplus_threads(const Probe& exact) {
  Launch more = exact.launch;
  for (int axis = 0; axis < plan_.use.block_axes; ++axis) more.shape.grid[axis] *= 2;
  const Probe surplus = probe(more, std::max(little_effort, 2 * exact.outcome.effort));
  // A kernel may leave a result for each block, or several if it loops over its input.
  const auto blocks = static_cast<double>(plan_.use.thread_axes > 0 ? volume(more.shape.grid) : 0);
  return exact.finished() && surplus.finished() &&
         std::all_of(buffers().begin(), buffers().end(), [&](std::size_t slot) {
           const double elements = elements_used(surplus, slot);
           const bool holds_results =
               elements <= blocks || (plan_.use.grid_size && exact.counts.read > Bytes(0));
           return elements <= elements_used(exact, slot) ||
                  (surplus.footprints[slot].read == 0 && holds_results);
         });
}

std::optional<std::size_t> Laboratory::overwritten_buffer(const Probe& probe) const {
  for (const std::size_t slot : buffers()) {
    const Footprint& used = probe.footprints[slot];
    if (used.overwritten > 0.4 * used.written && used.written > 0.1 * probe.touched()) return slot;
  }
  return std::nullopt;
}

void Laboratory::require_finished(const Probe& probe) const {
  if (probe.finished()) return;
  if (probe.outcome.end == CountEnd::too_long)
    throw CannotCount("even its smallest launch takes too long to count");
  if (probe.outcome.end == CountEnd::shared_overrun) throw setup::Misfit{setup::Unsuited::shared_overrun};
  if (probe.outcome.end == CountEnd::misaligned) throw setup::Misfit{setup::Unsuited::misaligned};
  if (probe.outcome.end == CountEnd::assertion) throw setup::Misfit{setup::Unsuited::assertion};
  if (rests_on_guesses(plan_)) throw setup::Misfit{setup::Unsuited::wild_access};
  throw CannotCount("it uses an address that lies in none of its arrays");
}

void complete_plan(const Stage& stage, Plan& plan) {
  const Plan first = plan;
  try {
    plan_with_any_block(stage, plan);
  } catch (const CannotCount& refusal) {
    // A trial would run the real kernel on guesses that no count has checked.
    if (stage.kernel.counts_on_device() && rests_on_guesses(plan))
      throw setup::Misfit{setup::Unsuited::too_long};
    plan = first;
    plan.counted = false;
    plan.notes.push_back({setup::Remark::not_counted, refusal.what()});
    plan_once(stage, plan);
  }
}

}  // namespace headroom
