#include "machine/kernel/role_names.hpp"

#include <algorithm>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Without its case, its underscores, and the `d_` of a device's copy.
std::string bare_name(const Slot& slot) {
  std::string name = lower(slot.parameter.name);
  if (starts_with(name, "d_")) name.erase(0, 2);
  name.erase(std::remove(name.begin(), name.end(), '_'), name.end());
  return name;
}

bool is_called(const Slot& slot, Names whole, Names endings = {}) {
  const std::string name = bare_name(slot);
  return std::find(whole.begin(), whole.end(), name) != whole.end() ||
         std::any_of(endings.begin(), endings.end(),
                     [&](std::string_view ending) { return ends_with(name, ending); });
}

bool sounds_like_block(const Slot& slot) {
  return is_called(slot, {}, {"blocksize", "localsize", "groupsize", "tilesize", "tilewidth"});
}

bool sounds_like_count(const Slot& slot) {
  return !sounds_small(slot) && !sounds_like_block(slot) &&
         is_called(slot, {"n", "num", "total", "side", "numel"},
                   {"size", "count", "len", "length", "elements", "elems", "dim"});
}

/// The bound of a loop over i, j or k, as in `ni`.
bool sounds_like_loop_bound(const Slot& slot) { return is_called(slot, {"ni", "nj", "nk"}); }

std::optional<int> axis_named_by(const Slot& slot) {
  if (sounds_small(slot) || sounds_like_block(slot)) return std::nullopt;
  // As in `imageW` and `out_h`.
  const std::string& name = slot.parameter.name;
  const char before_last = name.size() > 2 ? name[name.size() - 2] : ' ';
  const std::string_view letters = before_last == '_' ? "wh" : before_last >= 'a' ? "WH" : "";
  if (const std::size_t axis = letters.find(name.back()); axis != std::string_view::npos)
    return static_cast<int>(axis);
  if (is_called(slot, {"w", "nx", "nc", "sx", "dimx", "sizex", "xsize"}, {"width", "cols", "columns"}))
    return 0;
  if (is_called(slot, {"h", "ny", "nr", "sy", "dimy", "sizey", "ysize"}, {"height", "rows"})) return 1;
  if (is_called(slot, {"d", "nz", "sz", "dimz", "sizez", "zsize"}, {"depth"})) return 2;
  return std::nullopt;
}

/// The parameters that name the problem's width, height and depth. M and N are a matrix's rows and columns.
std::array<Slot*, 3> named_sides(const Plan& plan, const std::vector<Slot*>& integers) {
  std::array<Slot*, 3> sides{};
  std::array<Slot*, 3> matrix{};
  for (Slot* slot : integers) {
    if (const auto axis = axis_named_by(*slot); axis && sides[*axis] == nullptr) sides[*axis] = slot;
    if (is_called(*slot, {"n", "nj"})) matrix[0] = slot;
    if (is_called(*slot, {"m", "ni"})) matrix[1] = slot;
  }
  return plan.rank == 2 && sides[0] == nullptr ? matrix : sides;
}

void name_the_rest(Plan& plan, const std::vector<Slot*>& integers) {
  const auto buffer =
      std::find_if(plan.slots.begin(), plan.slots.end(), [](const Slot& slot) { return slot.is_buffer(); });
  const auto has = [&](std::string_view name) {
    return std::any_of(integers.begin(), integers.end(),
                       [&](const Slot* slot) { return is_called(*slot, {name}); });
  };
  for (Slot* slot : integers) {
    if (slot->is_size) continue;
    const bool is_inner_side = is_called(*slot, {"k"}) && has("m") && has("n");
    if (is_inner_side || sounds_like_loop_bound(*slot)) {
      give_size(plan, *slot, side_variable(plan), setup::Role::named_count);
    } else if (!slot->given && sounds_like_block(*slot)) {
      slot->expression = plan.use.thread_axes == 2 ? "sqrt(block)" : "block";
      slot->role = setup::Role::block_side;
    } else if (!slot->given && plan.rank > 1 &&
               is_called(*slot, {"ld", "lda", "ldb", "ldc", "step"}, {"pitch", "stride"})) {
      const bool in_bytes = plan.text.casts_to_bytes && buffer != plan.slots.end();
      slot->expression = in_bytes ? fmt::format("width*{}", buffer->parameter.element.bytes) : "width";
      slot->role = setup::Role::pitch;
    }
  }
}

}  // namespace

std::vector<Slot*> integers_of(Plan& plan) {
  std::vector<Slot*> integers;
  for (Slot& slot : plan.slots) {
    if (slot.is_integer() && slot.parameter.element.bytes > 1) integers.push_back(&slot);
  }
  return integers;
}

const char* side_variable(const Plan& plan) { return plan.rank == 1 || plan.n_is_side ? "n" : "width"; }

bool sounds_small(const Slot& slot) {
  const std::string name = bare_name(slot);
  const Names parts = {"radius", "halo",   "border",    "filter", "mask",
                       "win",    "kernel", "iteration", "offset", "start"};
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return contains(name, part); });
}

void give_size(Plan& plan, Slot& slot, const std::string& variable, setup::Role role) {
  plan.takes_size = true;
  slot.is_size = true;
  if (slot.given && !is_constant(plan, slot.expression)) return;
  if (slot.given) slot.given_size = parse_count(slot.expression);
  if (!slot.given) slot.role = role;
  slot.expression = variable;
}

void name_roles(Plan& plan) {
  const std::vector<Slot*> integers = integers_of(plan);
  for (Slot* slot : integers) {
    const std::vector<std::string> words = words_in(slot->expression);
    slot->is_size = std::find(words.begin(), words.end(), "n") != words.end();
    plan.takes_size |= slot->is_size;
  }
  const std::array<Slot*, 3> sides = named_sides(plan, integers);
  if (sides[0] != nullptr && sides[1] != nullptr) {
    plan.rank = std::max(plan.rank, sides[2] != nullptr && plan.rank != 2 ? 3 : 2);
    for (int axis = 0; axis < 3; ++axis) {
      if (sides[axis] != nullptr)
        give_size(plan, *sides[axis], std::string(side_names[axis < plan.rank ? axis : 0]),
                  axis < plan.rank ? setup::Role::side : setup::Role::named_count);
    }
  } else if (plan.rank > 1) {
    for (Slot* slot : integers) {
      if (!sounds_like_count(*slot) && !axis_named_by(*slot) && !sounds_like_loop_bound(*slot)) continue;
      plan.n_is_side = true;
      give_size(plan, *slot, "n", setup::Role::square_side);
    }
  }
  name_the_rest(plan, integers);
}

Slot* named_count(Plan& plan) {
  Slot* first = nullptr;
  for (Slot* slot : integers_of(plan)) {
    if (is_called(*slot, {"n"})) return slot;
    // One block has no surplus threads to stop, so a name such as `Nparticles` must do.
    const bool is_number_of =
        plan.use.block_axes == 0 && starts_with(bare_name(*slot), "n") && !sounds_small(*slot);
    if (first == nullptr && (sounds_like_count(*slot) || is_number_of)) first = slot;
  }
  return first;
}

}  // namespace headroom
