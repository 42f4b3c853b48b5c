#pragma once

// How to run a kernel at any size: what the user said, completed by what small launches show.

#include <cmath>

#include "analysis/model/kernel_setup.hpp"
#include "analysis/model/quantity.hpp"
#include "machine/kernel/contents.hpp"
#include "machine/kernel/options.hpp"
#include "machine/kernel/scaled_counts.hpp"
#include "machine/kernel/source.hpp"

namespace headroom {

constexpr std::array<std::string_view, 3> side_names = {"width", "height", "depth"};
/// A further size that the user fixed, such as a product's K. Small launches scale it too.
constexpr const char* inner_name = "inner_size";
constexpr int all_sides = -1;

/// One parameter, and what it is given.
struct Slot {
  Parameter parameter;
  std::string expression;  ///< A value, or a number of elements. Empty for a buffer that sizes itself.
  bool given = false;
  setup::Role role = setup::Role::guess;
  bool is_size = false;
  std::optional<double> given_size;
  Fill fill;

  // In elements.
  Law reach;   ///< How far into the buffer the kernel goes.
  Law before;  ///< And how far before its start.
  Law write_reach;
  Law read;
  Law written;
  bool gapless = false;  ///< The kernel writes all that it reaches, and reads none of it.
  double per_block = 0;  ///< Its results for each block, where its length follows the grid.

  bool is_buffer() const { return parameter.passing == Passing::buffer; }
  bool is_integer() const {
    return parameter.passing == Passing::value && parameter.element.is_integer() &&
           parameter.element.lanes() == 1;
  }
};

struct ProblemSize {
  double n = 1;
  std::array<double, 3> sides{1, 1, 1};  ///< Width, height and depth.
  double inner = 1;

  double elements() const { return sides[0] * sides[1] * sides[2]; }
};

/// What is left empty follows from the size.
struct ShapeChoice {
  std::optional<Dimensions> block;
  std::vector<std::string> grid;  ///< An expression for each side.
  std::string items;              ///< All threads, instead of a grid.

  bool sets_threads() const { return !grid.empty() || !items.empty(); }
};

struct Plan {
  KernelText text;
  KernelOptions options;
  IndexUse use;
  std::vector<Slot> slots;
  ShapeChoice shape;
  std::uint64_t max_block = 1;
  bool block_is_required = false;

  int rank = 1;            ///< How many sides the problem has.
  bool n_is_side = false;  ///< As in a square matrix's kernel; otherwise n counts the elements.
  std::optional<double> fixed_n;
  std::array<std::optional<double>, 3> fixed_sides;
  std::optional<double> fixed_inner;
  bool takes_size = false;  ///< Some argument tells the kernel the size.

  bool coverage_known = false;
  bool guarded = false;  ///< Threads beyond the size do nothing.
  std::array<int, 3> axis_sides{0, 1,
                                2};  ///< The side that each axis of the grid runs along, or `all_sides`.
  std::array<double, 3> per_thread{1, 1, 1};  ///< Elements, along each axis.

  /// A few waves of a GPU's threads, and whether a looping kernel gets no more than those.
  std::optional<double> ample_threads;
  bool threads_are_capped = false;

  bool counted_whole = false;  ///< At the judged size, so the laws are constants.
  bool counted = true;         ///< Otherwise the laws come from trial runs.
  bool repeatable = true;      ///< In those, the same launch gave the same output.
  std::shared_ptr<const ScaledCounts> counts;
  std::optional<Law> dynamic_shared;  ///< Bytes.
  std::uint64_t probed_block = 1;     ///< The threads for which shared memory was counted.
  std::string one_too_many;           ///< A buffer of which it writes n + 1 elements.
  std::vector<setup::Note> notes;
};

/// One launch, in numbers.
struct Launch {
  ProblemSize size;
  LaunchShape shape;
  Variables variables;         ///< What expressions may name.
  std::vector<double> values;  ///< For each slot: its value, or its elements.

  double items() const {
    return static_cast<double>(volume(shape.grid)) * static_cast<double>(volume(shape.block));
  }
};

/// The plan as far as the signature and the options give it. Bad options are an InputError.
Plan first_plan(const KernelText& kernel_text, UserKernel& kernel, const KernelOptions& options);
/// The kernel's parameters, named from its text where the compiler does not tell.
std::vector<Parameter> named_parameters(const KernelText& kernel_text, const UserKernel& kernel);

/// Whether an expression names none of the sizes or arguments.
bool is_constant(const Plan& plan, const std::string& expression);
/// Whether some argument changes with the number of threads.
bool follows_items(const Plan& plan);
/// Whether the kernel shares its work among however many threads it gets.
bool loops(const Plan& plan);
/// Whether the user gave a number of threads that does not follow the size.
bool has_fixed_threads(const Plan& plan);
/// Whether the kernel loops, over threads whose number does not follow the size.
bool has_free_threads(const Plan& plan);
/// Whether a guessed integer, or random data taken for indices, could have led the kernel astray.
bool rests_on_guesses(const Plan& plan);
/// Adds what was guessed.
setup::Misfit with_guesses(const Plan& plan, setup::Misfit misfit);
/// Throws a setup::WrongOutput, or a setup::Misfit where the fault may lie with our guesses.
[[noreturn]] void blame(const Plan& plan, const setup::OutputFault& fault, const Launch& launch);

/// How many axes a launch has.
int grid_axes(const Plan& plan);
/// The block that was set, else the usual one.
Dimensions block_of(const Plan& plan);
/// The elements that the threads along one axis must cover, and those that one block does.
double extent_along(const Plan& plan, const ProblemSize& size, int axis);
double tile_of(const Plan& plan, int axis);
/// The least side that is whole blocks along every axis.
double whole_side(const Plan& plan);

/// Whether the user fixed any of the size, and whether all of it.
bool is_sized(const Plan& plan);
bool has_one_size(const Plan& plan);
ProblemSize fixed_size(const Plan& plan);

/// The size whose free sides are all `side`.
ProblemSize size_with_side(const Plan& plan, double side);
/// The size that `--n` means.
ProblemSize size_of_n(const Plan& plan, double n);

Launch resolve(const Plan& plan, const ProblemSize& size, const ShapeChoice& choice);
/// The elements of a buffer that holds results for each block.
double results_of_blocks(const Plan& plan, const Slot& slot, const Launch& launch);
Extents extents_of(const Plan& plan, const Launch& launch);

struct Traffic {
  Bytes read;
  Bytes written;

  Bytes total() const { return read + written; }
};

/// By the laws of its buffers, scaled to `--bytes` if that was given.
Traffic traffic_of(const Plan& plan, const Launch& launch);

/// "256", "16x16".
std::string sides_text(const Dimensions& sides);
/// "4096 blocks of 256".
std::string shape_text(const LaunchShape& shape);

}  // namespace headroom
