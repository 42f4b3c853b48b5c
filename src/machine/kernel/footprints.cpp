// Turns the probes at a few sizes into the laws of a plan, and stops a launch that they show to be amiss.

#include <algorithm>

#include "machine/kernel/ladder.hpp"

namespace headroom {
namespace {

using Probes = std::vector<Probe>;

std::vector<Extents> sizes_of(const Plan& plan, const Probes& probes) {
  std::vector<Extents> sizes;
  for (const Probe& probe : probes) sizes.push_back(extents_of(plan, probe.launch));
  return sizes;
}

template <class Value>
Law law_of(const Plan& plan, const Probes& probes, Value value) {
  std::vector<double> values;
  for (const Probe& probe : probes) values.push_back(value(probe));
  return fit_law(sizes_of(plan, probes), values);
}

void fit_slot(Plan& plan, const Probes& probes, std::size_t index) {
  Slot& slot = plan.slots[index];
  const double bytes = slot.parameter.element.bytes;
  const auto law = [&](double Footprint::*member, double sign = 1) {
    return law_of(plan, probes, [&](const Probe& probe) {
      return std::max(0.0, sign * probe.footprints[index].*member / bytes);
    });
  };
  slot.reach = law(&Footprint::end);
  slot.before = law(&Footprint::first, -1);
  slot.write_reach = law(&Footprint::write_end);
  slot.read = law(&Footprint::read);
  slot.written = law(&Footprint::written);
  const Probe& largest = probes.back();
  const Footprint& used = largest.footprints[index];
  // Bytes that follow no law are credited only as far as they were seen.
  if (!slot.read.holds()) slot.read.terms = {Law::Term{used.read / bytes}};
  if (!slot.written.holds()) slot.written.terms = {Law::Term{used.written / bytes}};
  if (slot.parameter.passing == Passing::local_memory && !slot.given && slot.reach.any()) {
    slot.expression.clear();
    slot.role = setup::Role::counted_local_memory;
  }
  slot.gapless =
      used.read == 0 && used.written == used.write_end && slot.written.exact() && used.written >= 64 * bytes;
  const LaunchShape& shape = largest.launch.shape;
  const double each = std::ceil(used.write_end / bytes) / static_cast<double>(volume(shape.grid));
  const bool follows_grid =
      each == 1 || (each == std::floor(each) && (slot.write_reach.terms[0].powers.back() > 0 ||
                                                 (plan.threads_are_capped && plan.counted_whole &&
                                                  used.write_end / bytes != largest.launch.size.elements())));
  slot.per_block =
      slot.is_buffer() && follows_grid && volume(shape.block) > 1 && volume(shape.grid) > 1 ? each : 0;
}

void fit_plan(Plan& plan, const Probes& probes) {
  plan.counted_whole = probes.size() == 1;
  for (std::size_t index = 0; index < plan.slots.size(); ++index) fit_slot(plan, probes, index);
  plan.probed_block = volume(probes.back().launch.shape.block);
  if (!plan.counted) return;
  plan.dynamic_shared = law_of(plan, probes, [](const Probe& probe) { return probe.dynamic_shared_bytes; });
  std::vector<KernelCounts> counts;
  for (const Probe& probe : probes) counts.push_back(probe.counts);
  plan.counts = std::make_shared<ScaledCounts>(sizes_of(plan, probes), std::move(counts));
}

/// One of the buffers that follow no law, if together they matter to the bytes.
const Slot* lawless_buffer(const Plan& plan, const Probe& largest) {
  const Slot* found = nullptr;
  double bytes = 0;
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    if (!slot.is_buffer() || (slot.read.holds() && slot.written.holds())) continue;
    found = &slot;
    bytes += (slot.read.holds() ? 0 : largest.footprints[index].read) +
             (slot.written.holds() ? 0 : largest.footprints[index].written);
  }
  return bytes > 0.2 * largest.touched() ? found : nullptr;
}

void require_within_bounds(Laboratory& lab, const Probe& probe) {
  Plan& plan = lab.plan();
  for (const std::size_t index : lab.buffers()) {
    const Slot& slot = plan.slots[index];
    const double bytes = slot.parameter.element.bytes;
    const double first = std::floor(probe.footprints[index].first_written / bytes);
    const double end = std::ceil(probe.footprints[index].write_end / bytes);
    const double length = probe.launch.values[index];
    if (first < 0)
      blame(plan, {setup::OutputFault::Kind::before_start, slot.parameter.name, first}, probe.launch);
    // A length that the user fixed for another size says nothing at this one.
    if (slot.given && (plan.counted_whole || !is_constant(plan, slot.expression)) && end > length)
      blame(plan, {setup::OutputFault::Kind::past_end, slot.parameter.name, end - 1, length}, probe.launch);
    if (slot.before.any()) plan.notes.push_back({setup::Remark::reads_before_start, slot.parameter.name});
  }
}

/// A guessed integer or index may be what tells each block how much to read.
void require_busy_threads(Laboratory& lab, const Probe& probe) {
  const Plan& plan = lab.plan();
  const bool is_ours = rests_on_guesses(plan) && plan.use.block_axes > 0 && !plan.shape.sets_threads();
  if (is_ours && plan.per_thread[0] >= 1 && probe.counts.read > Bytes(0) &&
      lab.most_elements_used(probe) * 2 * warp_threads < probe.launch.items())
    throw setup::Misfit{setup::Unsuited::idle_threads};
}

/// A size that is not whole blocks leaves threads for a wrong bound to let through.
void look_for_loose_bound(Laboratory& lab) {
  Plan& plan = lab.plan();
  if (!plan.guarded || plan.rank > 1 || rests_on_guesses(plan) || follows_items(plan)) return;
  const Probe ragged = lab.probe(lab.launch_with_side(48));
  for (const std::size_t index : lab.buffers()) {
    const Slot& slot = plan.slots[index];
    const double end = ragged.footprints[index].write_end / slot.parameter.element.bytes;
    if (slot.given && !is_constant(plan, slot.expression) && end > ragged.launch.values[index])
      blame(plan,
            {setup::OutputFault::Kind::past_end, slot.parameter.name, end - 1, ragged.launch.values[index]},
            ragged.launch);
    const double written = ragged.footprints[index].written / slot.parameter.element.bytes;
    if (!slot.given && end == ragged.launch.size.n + 1 && written == end)
      plan.one_too_many = slot.parameter.name;
  }
}

/// In trials, reads leave no trace without an output that depends on them alone.
void assume_reads(Plan& plan, const Probe& largest) {
  const bool writes = largest.counts.written > Bytes(0);
  if (plan.counted || (plan.repeatable && writes)) return;
  for (Slot& slot : plan.slots) {
    if (!slot.is_buffer() || slot.written.any() || (!writes && !slot.parameter.read_only)) continue;
    slot.read = {{Law::Term{1, {1, 1, 1}}}};
    slot.reach = slot.read;
    plan.notes.push_back({setup::Remark::assumed_read, slot.parameter.name});
  }
}

/// Rows whose length is written into the kernel make it reach less fast than it writes.
void settle_fixed_rows(Plan& plan) {
  if (plan.rank != 2 || plan.takes_size || is_sized(plan)) return;
  for (const Slot& slot : plan.slots) {
    if (!slot.is_buffer() || slot.write_reach.degree() != 1 || slot.written.degree() != 2) continue;
    const double row = std::round(slot.write_reach.terms[0].factor) - 1;
    plan.fixed_sides = {row, row};
    plan.notes.push_back({setup::Remark::rows_in_source, "", {row}});
    return;
  }
}

void settle_constant_size(Plan& plan, const Probe& largest) {
  double longest = 0;
  bool spreads = false;
  for (const Slot& slot : plan.slots) {
    if (!slot.is_buffer()) continue;
    if (slot.read.degree() > 0 || slot.written.degree() > 0) return;
    longest = std::max(longest, slot.reach.at(extents_of(plan, largest.launch)));
    spreads |= slot.reach.degree() > 0;
  }
  // Arithmetic that grows and ends in a few results, as in the sum of a series, is work all the same.
  const auto computes = [](const LineCounts& line) { return !line.flops.empty(); };
  const std::vector<LineCounts>& lines = largest.counts.lines;
  if (plan.counts && plan.counts->grows() && longest <= 16 &&
      std::any_of(lines.begin(), lines.end(), computes))
    return;
  if (spreads || (plan.takes_size && plan.use.block_axes > 0) || plan.fixed_n > longest)
    throw setup::Misfit{setup::Unsuited::ignores_size};
  if (has_one_size(plan)) return;
  plan.fixed_n = plan.rank == 1 ? std::ceil(longest) : largest.launch.size.n;
  plan.notes.push_back({setup::Remark::size_in_source});
}

/// The fixed size's own count is better than any law, where it is quick.
void prefer_whole_count(Laboratory& lab, Probes& probes) {
  Plan& plan = lab.plan();
  if (!plan.counts || !has_one_size(plan)) return;
  const Probe& largest = probes.back();
  const double growth =
      plan.counts->instructions_at(extents_of(plan, resolve(plan, fixed_size(plan), plan.shape))) /
      plan.counts->instructions_at(extents_of(plan, largest.launch));
  const bool is_needed = !plan.counts->holds() || lawless_buffer(plan, largest) != nullptr;
  const double worth = is_needed ? 3 : Laboratory::little_effort;
  if (largest.outcome.effort * growth > worth) return;
  if (auto whole = count_whole(lab, 2 * worth)) fit_plan(plan, probes = {std::move(*whole)});
}

/// A kernel that clears its own flags, say, does less from its second launch on, and those are what is timed.
void follow_settled_data(Laboratory& lab, const Probes& fresh) {
  Plan& plan = lab.plan();
  const auto is_in_place = [](const Slot& slot) {
    return slot.is_buffer() && slot.read.any() && slot.written.any();
  };
  const auto branches = [](const LineCounts& line) { return line.branches > 0; };
  const std::vector<LineCounts>& lines = fresh.back().counts.lines;
  if (std::none_of(plan.slots.begin(), plan.slots.end(), is_in_place) ||
      std::none_of(lines.begin(), lines.end(), branches))
    return;
  const auto near = [](double one, double other) {
    return std::abs(one - other) <= 0.05 * std::max(one, other);
  };
  Probes settled;
  for (const Probe& each : fresh) {
    std::optional<Probe> later = lab.settled(each);
    if (!later) return;
    if (settled.empty() && near(later->touched(), each.touched()) &&
        near(all_instructions(later->counts), all_instructions(each.counts)))
      return;
    settled.push_back(std::move(*later));
  }
  // The buffers must still hold what the first launch reaches.
  Plan later = plan;
  fit_plan(later, settled);
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    plan.slots[index].read = later.slots[index].read;
    plan.slots[index].written = later.slots[index].written;
  }
  plan.counts = later.counts;
  plan.notes.push_back({setup::Remark::settled_data});
}

}  // namespace

void find_footprints(Laboratory& lab) {
  Plan& plan = lab.plan();
  Probes probes = climb_ladder(lab, [&](const Probes& last) {
    Plan fitted = plan;
    fit_plan(fitted, last);
    return lawless_buffer(fitted, last.back()) == nullptr && (!fitted.counts || fitted.counts->holds());
  });
  fit_plan(plan, probes);
  assume_reads(plan, probes.back());
  const auto is_used = [](const Slot& slot) {
    return slot.is_buffer() && (slot.read.any() || slot.written.any());
  };
  if (std::none_of(plan.slots.begin(), plan.slots.end(), is_used)) {
    if (plan.options.bytes.empty()) throw setup::Misfit{setup::Unsuited::does_nothing};
  } else if (probes.size() > 1) {
    settle_fixed_rows(plan);
    settle_constant_size(plan, probes.back());
    prefer_whole_count(lab, probes);
  }
  const Probe& largest = probes.back();
  require_within_bounds(lab, largest);
  require_busy_threads(lab, largest);
  if (const auto slot = lab.overwritten_buffer(largest); slot && !plan.shape.sets_threads())
    throw setup::Misfit{setup::Unsuited::blocks_overlap, plan.slots[*slot].parameter.name};
  if (const Slot* slot = lawless_buffer(plan, largest); slot != nullptr && plan.options.bytes.empty())
    throw setup::Misfit{setup::Unsuited::no_law, slot->parameter.name};
  look_for_loose_bound(lab);
  if (!plan.counted) return;
  follow_settled_data(lab, probes);
  setup::Note note{plan.counted_whole ? setup::Remark::counted : setup::Remark::counted_and_scaled};
  for (std::size_t place = std::max<std::size_t>(probes.size(), 3) - 3; place < probes.size(); ++place)
    note.numbers.push_back(probes[place].launch.size.n);
  plan.notes.push_back(note);
  if (!plan.counts->holds()) plan.notes.push_back({setup::Remark::only_bytes_scale});
}

}  // namespace headroom
