// Finds what a kernel's integers are for, by changing one at a time and watching what the kernel touches.

#include <algorithm>
#include <utility>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "machine/kernel/inference.hpp"
#include "machine/kernel/role_names.hpp"

namespace headroom {
namespace {

/// A given size up to this stays as it is in the probes.
constexpr double small_given_size = 64;

class RoleSearch {
 public:
  RoleSearch(Laboratory& lab, double side) : lab_(lab), plan_(lab.plan()), side_(side) { look_again(); }

  const Probe& now() const { return now_; }

  void run() {
    if (plan_.rank == 1) {
      find_count();
      find_share();
    }
    if (now_.touched() == 0) raise_all_then_lower_each();
    // One size can hide another, as a loop's bound does the length of the rows in it.
    for (int pass = 0; pass < 2 && find_further_sizes(); ++pass) continue;
  }

  /// Turns the numbers that the user gave for sizes into the problem's size.
  void fix_given_sizes() {
    std::vector<Slot*> sizes = integers_of(plan_);
    sizes.erase(std::remove_if(sizes.begin(), sizes.end(), [](const Slot* slot) { return !slot->is_size; }),
                sizes.end());
    for (Slot* slot : sizes) {
      if (!slot->given_size) continue;
      const auto* const axis = std::find(side_names.begin(), side_names.end(), slot->expression);
      std::optional<double>& fixed =
          axis == side_names.end() ? plan_.fixed_n : plan_.fixed_sides[axis - side_names.begin()];
      const bool is_first = slot == *std::find_if(sizes.begin(), sizes.end(), [&](const Slot* each) {
                              return each->expression == slot->expression;
                            });
      const bool leads = sizes.size() == 1 || (plan_.rank == 1 ? bounds_the_threads(*slot) : is_first);
      if (fixed == slot->given_size || (leads && !fixed)) {
        fixed = slot->given_size;
      } else if (sizes.size() == 1) {
        throw InputError(fmt::format("{} is given as {}, but the size is also given as {}",
                                     slot->parameter.name, grouped_digits(*slot->given_size),
                                     grouped_digits(*fixed)));
      } else if (*slot->given_size > small_given_size &&
                 plan_.fixed_inner.value_or(*slot->given_size) == slot->given_size) {
        plan_.fixed_inner = slot->given_size;
        slot->expression = inner_name;
      } else {
        slot->expression = fmt::format("{}", *slot->given_size);
      }
    }
  }

 private:
  void look_again() { now_ = lab_.probe(lab_.launch_with_side(side_)); }

  /// A number that the user gave may be a size too, but an expression is as they want it.
  std::vector<Slot*> open_integers() {
    std::vector<Slot*> open = integers_of(plan_);
    const auto is_settled = [&](const Slot* slot) {
      if (slot->is_size || sounds_small(*slot) || !is_constant(plan_, slot->expression)) return true;
      // One size is enough to scale a launch, and the file's own values are better than equal ones.
      if (slot->role == setup::Role::from_own_launch &&
          (plan_.use.block_axes == 0 || (plan_.rank == 1 && plan_.takes_size)))
        return true;
      return slot->role != setup::Role::guess && plan_.takes_size &&
             evaluate_expression(slot->expression) <= small_given_size;
    };
    open.erase(std::remove_if(open.begin(), open.end(), is_settled), open.end());
    return open;
  }

  /// The launch of `side`, or of so many threads, with one parameter at another value.
  Probe probe_with(Slot& slot, double value, double side, double threads = 0) {
    if (value >= std::ldexp(1.0, 8 * slot.parameter.element.bytes - 1)) return now_;
    const std::string expression = std::exchange(slot.expression, fmt::format("{}", value));
    Launch launch = lab_.launch_with_side(side);
    if (threads > 0) launch = resolve(plan_, launch.size, {block_of(plan_), {}, fmt::format("{}", threads)});
    slot.expression = expression;
    return lab_.probe(launch);
  }

  /// Whether an array has come into use, or has become whole.
  bool uses_far_more(const Probe& after, const Probe& before) const {
    const double whole = after.launch.size.elements();
    return std::any_of(lab_.buffers().begin(), lab_.buffers().end(), [&](std::size_t slot) {
      const double elements = lab_.elements_used(after, slot);
      return elements >=
             std::max(1.0, lab_.elements_used(before, slot)) * (elements >= 0.75 * whole ? 1.8 : 8);
    });
  }

  Probe at_its_least(Slot& slot) {
    return slot.role == setup::Role::guess ? now_ : probe_with(slot, 1, side_);
  }

  void accept(Slot& slot, const std::string& variable, setup::Role role) {
    give_size(plan_, slot, variable, role);
    look_again();
  }

  /// A count changes how much data is used, and stops the threads beyond it.
  void find_count() {
    if (plan_.takes_size && !follows_items(plan_)) return;
    std::vector<Slot*> open = open_integers();
    Slot* const named = named_count(plan_);
    std::stable_partition(open.begin(), open.end(), [&](const Slot* slot) { return slot == named; });
    for (Slot* slot : open) {
      const Probe raised = probe_with(*slot, side_, side_);
      if (uses_far_more(raised, at_its_least(*slot)) && lab_.ignores_surplus_threads(raised))
        return accept(*slot, "n", setup::Role::count);
    }
    if (named == nullptr || named->is_size || named->role == setup::Role::from_own_launch ||
        (!named->given && is_share(*named)))
      return;
    if (!named->given || lower(named->parameter.name) == "n") accept(*named, "n", setup::Role::named_count);
  }

  /// Whether some buffer is used without a gap up to 8 times the threads, and no further.
  bool covers_eight_each(Slot& slot, double value, double elements_each) {
    const auto threads = static_cast<double>(volume(block_of(plan_)));
    const Probe probe = probe_with(slot, value, threads * elements_each, threads);
    return std::any_of(lab_.buffers().begin(), lab_.buffers().end(), [&](std::size_t buffer) {
      const double end = probe.footprints[buffer].end / plan_.slots[buffer].parameter.element.bytes;
      return end == threads * 8 && lab_.elements_used(probe, buffer) > end / 2;
    });
  }

  /// A loop over the grid covers everything whatever the value is, and a row's length pays no heed to the
  /// count.
  bool is_share(Slot& slot) {
    return plan_.use.block_axes > 0 && covers_eight_each(slot, 8, 8) && !covers_eight_each(slot, 4, 8) &&
           !(plan_.takes_size && covers_eight_each(slot, 8, 1));
  }

  void find_share() {
    if (follows_items(plan_)) return;
    for (Slot* slot : open_integers()) {
      if (slot->given || !is_share(*slot)) continue;
      slot->expression = plan_.takes_size ? "ceil(n/items)" : "n/items";
      slot->role = setup::Role::share;
      plan_.takes_size = true;
      return;
    }
  }

  /// For bounds that let nothing through until all of them are large.
  void raise_all_then_lower_each() {
    std::vector<std::pair<Slot*, std::string>> raised;
    for (Slot* slot : open_integers()) {
      if (!slot->given) raised.emplace_back(slot, std::exchange(slot->expression, side_variable(plan_)));
    }
    if (raised.empty()) return;
    look_again();
    for (auto entry = raised.rbegin(); entry != raised.rend(); ++entry) {
      Slot& slot = *entry->first;
      Probe lowered = probe_with(slot, evaluate_expression(entry->second), side_);
      if (now_.touched() > 1.5 * lowered.touched()) {
        give_size(plan_, slot, slot.expression, setup::Role::further_size);
      } else {
        slot.expression = entry->second;
        now_ = std::move(lowered);
      }
    }
  }

  bool find_further_sizes() {
    bool found = false;
    for (Slot* slot : open_integers()) {
      const std::vector<Slot*> still_open = open_integers();
      if (std::count(still_open.begin(), still_open.end(), slot) == 0) continue;
      const Probe raised = probe_with(*slot, side_, side_);
      if (!uses_far_more(raised, at_its_least(*slot))) continue;
      found = true;
      const double elements = raised.launch.size.elements();
      bool counts_all = false;
      if (plan_.rank > 1 && lab_.most_elements_used(raised) < elements / 2) {
        const Probe all = probe_with(*slot, elements, side_);
        counts_all = uses_far_more(all, raised) && lab_.most_elements_used(all) < 2 * elements;
      }
      plan_.n_is_side |= plan_.rank > 1 && !plan_.takes_size && !counts_all;
      accept(*slot,
             !counts_all       ? side_variable(plan_)
             : plan_.n_is_side ? fmt::format("n^{}", plan_.rank)
                               : "n",
             setup::Role::further_size);
    }
    return found;
  }

  /// Past the number of threads, such a size changes next to nothing.
  bool bounds_the_threads(Slot& slot) {
    const auto threads = static_cast<double>(volume(block_of(plan_)));
    return probe_with(slot, 2 * threads, side_, threads).touched() <
           1.2 * probe_with(slot, threads, side_, threads).touched();
  }

  Laboratory& lab_;
  Plan& plan_;
  double side_;
  Probe now_;
};

}  // namespace

double find_roles(Laboratory& lab) {
  Plan& plan = lab.plan();
  name_roles(plan);
  // A kernel that works in whole tiles or vectors may do nothing at the first side.
  const double first = plan.rank == 3        ? 16
                       : follows_items(plan) ? static_cast<double>(volume(block_of(plan)))
                                             : 32;
  for (const double side : {first, first * (plan.rank == 1 ? 64 : plan.rank == 2 ? 8 : 2)}) {
    RoleSearch search(lab, side);
    search.run();
    if (search.now().finished() && search.now().touched() == 0 && side == first) continue;
    if (search.now().outcome.end != CountEnd::too_long) lab.require_finished(search.now());
    search.fix_given_sizes();
    return side;
  }
  return first;
}

}  // namespace headroom
