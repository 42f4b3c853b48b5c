#include "analysis/present/words/kernel_setup.hpp"

#include "analysis/model/finding.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/phrases.hpp"

namespace headroom {
namespace {

using FaultKind = setup::OutputFault::Kind;

Verdict untimed_verdict(std::string summary, Finding finding) {
  Verdict verdict;
  verdict.summary = std::move(summary);
  verdict.findings.push_back(std::move(finding));
  return verdict;
}

std::string misfit_text(const setup::Misfit& misfit) {
  switch (misfit.why) {
    case setup::Unsuited::does_nothing:
      return "touches none of its buffers";
    case setup::Unsuited::ignores_size:
      return "touches the same few elements however large the problem is";
    case setup::Unsuited::idle_threads:
      return "gives nearly all its threads no data";
    case setup::Unsuited::shared_overrun:
      return "goes outside its shared or local memory";
    case setup::Unsuited::wild_access:
      return "uses an address that lies in none of its arrays";
    case setup::Unsuited::too_long:
      return "does too much to be counted, even at the smallest sizes";
    case setup::Unsuited::misaligned:
      return "uses an address that is no multiple of its access's width";
    case setup::Unsuited::assertion:
      return "fails an assertion, or waits for the whole grid, which needs a cooperative launch";
    case setup::Unsuited::reads_far_outside:
      return fmt::format("reads far outside {}", misfit.array);
    case setup::Unsuited::blocks_overlap:
      return fmt::format("has several blocks write the same elements of {}", misfit.array);
    case setup::Unsuited::no_law:
      return fmt::format("uses {} in a way that follows no law of the size, so it cannot be scaled",
                         misfit.array);
    case setup::Unsuited::ragged_size:
      return "stops no surplus threads, and this size is not a whole number of blocks";
    case setup::Unsuited::output:
      break;
  }
  return to_text(misfit.fault.value_or(setup::OutputFault{}));
}

std::string flags_for(const setup::Misfit& misfit) {
  if (misfit.why == setup::Unsuited::ragged_size)
    return fmt::format("Give --n or --arg a size whose sides are multiples of {}, or give another --block.",
                       misfit.multiple);
  std::vector<std::string> flags;
  if (misfit.why == setup::Unsuited::no_law || misfit.why == setup::Unsuited::too_long)
    flags.emplace_back("a size small enough to count whole with --n");
  if (!misfit.integers.empty())
    flags.push_back(fmt::format("{} with --arg NAME=VALUE", join(misfit.integers, ", ")));
  if (misfit.fault && misfit.fault->kind == FaultKind::past_end)
    flags.push_back(fmt::format("the length of {0} with --arg {0}=EXPR", misfit.fault->array));
  if (!misfit.index_buffers.empty())
    flags.push_back(fmt::format("the data of {} with --fill", join(misfit.index_buffers, ", ")));
  flags.emplace_back(misfit.block ? "the launch with --block and --grid" : "the grid with --grid");
  return fmt::format("Give what its host program would: {}.", join(flags, "; "));
}

std::string sizes_text(const std::vector<double>& sizes) {
  std::vector<std::string> each;
  each.reserve(sizes.size());
  for (const double size : sizes) each.push_back(grouped_digits(size));
  return with_and(each);
}

}  // namespace

std::string to_text(setup::Role role) {
  switch (role) {
    case setup::Role::given:
      return "as given";
    case setup::Role::arbitrary:
      return "an arbitrary value";
    case setup::Role::guess:
      break;
    case setup::Role::from_own_launch:
      return "as in the file's own launch";
    case setup::Role::count:
      return "the element count: it bounds the work";
    case setup::Role::named_count:
      return "a size, by its name";
    case setup::Role::side:
      return "a side of the array, by its name";
    case setup::Role::square_side:
      return "the side of a square array";
    case setup::Role::further_size:
      return "a size: the data in use grow with it";
    case setup::Role::pitch:
      return "the length of a row, by its name";
    case setup::Role::share:
      return "the elements for each thread";
    case setup::Role::block_side:
      return "the block's side, by its name";
    case setup::Role::local_memory:
      return "local memory, an element for each work item";
    case setup::Role::counted_local_memory:
      return "local memory, as much as it uses";
  }
  return "a guess; set it with --arg if it changes the work";
}

std::string to_text(const setup::Note& note) {
  switch (note.remark) {
    case setup::Remark::counted:
      break;
    case setup::Remark::counted_and_scaled:
      return fmt::format(
          "the work was counted at n = {}, and scaled by a law that the last of these confirmed",
          sizes_text(note.numbers));
    case setup::Remark::only_bytes_scale:
      return "only the bytes could be scaled to this size, so arithmetic is not known; a small --n is "
             "counted whole";
    case setup::Remark::settled_data:
      return "the kernel changes its own input and then does other work, so the counts and the times are "
             "those of its later launches";
    case setup::Remark::not_counted:
      return fmt::format(
          "the work was not counted: {}. The bytes come from trial runs, which miss a read that "
          "changes no result; --bytes overrides them",
          note.text);
    case setup::Remark::assumed_read:
      return fmt::format("no result shows what is read, so {} is taken to be read once", note.text);
    case setup::Remark::own_block:
      return fmt::format("the block is that of the launch at {}", note.text);
    case setup::Remark::other_block:
      return "the usual block does not suit this kernel, so the nearest that does was taken; --block sets it";
    case setup::Remark::size_from_launch:
      return "the size is what the given launch covers; --n sets another";
    case setup::Remark::rows_in_source:
      return fmt::format("rows of {0} elements are written into the kernel, so it runs on {0}x{0}",
                         note.numbers.at(0));
    case setup::Remark::size_in_source:
      return "the kernel touches the same elements at any size, so there is no sweep";
    case setup::Remark::reads_before_start:
      return fmt::format("the kernel reads before the start of {}, where it was given spare data", note.text);
    case setup::Remark::given_bytes:
      return fmt::format("the bytes are {}, as given", note.text);
    case setup::Remark::unguarded:
      return "the kernel does not stop surplus threads, so only sizes that are whole blocks are safe";
    case setup::Remark::sweep_met_own_size:
      return fmt::format(
          "the sweep ends here: at n = {} the kernel leaves the end of its output unwritten; if a size "
          "is written into it, give that as --n",
          sizes_text(note.numbers));
    case setup::Remark::sweep_took_long:
      return fmt::format("the sweep ends early, since one launch already takes {}; --n sets a larger size",
                         note.text);
    case setup::Remark::output_varies:
      return "with the assumed arguments and data the output differs from run to run, so no other shape was "
             "tried";
    case setup::Remark::block_is_part_of_design:
      return "the kernel is written for one shape of block, so make sure that it is the judged one; --block "
             "sets it";
  }
  return "the work was counted at this size";
}

std::string to_text(const setup::OutputFault& fault) {
  const std::string element = fmt::format("{}[{}]", fault.array, fault.element);
  switch (fault.kind) {
    case FaultKind::before_start:
      return fmt::format("writes {}, before the start of {}", element, fault.array);
    case FaultKind::past_end:
      return fmt::format("writes {}, past the end of {}, which has {} elements", element, fault.array,
                         fault.length);
    case FaultKind::gap:
      return fmt::format("leaves part of {} unwritten, such as {} of its {} elements", fault.array, element,
                         fault.length);
    case FaultKind::unwritten:
      return fmt::format("leaves {} unwritten", element);
    case FaultKind::total_differs:
      return fmt::format("changes the total of the blocks' results in {}", fault.array);
    case FaultKind::differs:
      break;
  }
  return fmt::format("changes the output: {} is {:g} instead of {:g}", element, fault.value, fault.expected);
}

Verdict worded(const setup::WrongOutput& wrong) {
  const char* fix =
      wrong.fault.kind == FaultKind::before_start ? "Check the lowest index."
      : wrong.fault.kind == FaultKind::past_end
          ? "Stop the threads beyond the last element, as with `if (i < n)`. If the buffer is meant "
            "to be longer, give its length with --arg."
          : "Launch enough threads for every element, and round the grid up.";
  return untimed_verdict(
      "Wrong output: this kernel does not do its work correctly, so its time would mean nothing.",
      {id_of(Cause::wrong_output), Certainty::shown,
       fmt::format("With {} for n = {}, the kernel {}.", wrong.shape, grouped_digits(wrong.n),
                   to_text(wrong.fault)),
       fix});
}

Verdict worded(const setup::Misfit& misfit) {
  return untimed_verdict(
      "Unknown: the size, arguments or launch that Headroom guessed do not suit this kernel.",
      {id_of(Cause::missing_input), Certainty::shown,
       fmt::format("Called as below, the kernel {}.", misfit_text(misfit)), flags_for(misfit)});
}

Verdict not_run(const std::string& error) {
  return untimed_verdict(
      "Unknown: this kernel could not be run.",
      {id_of(Cause::missing_input), Certainty::shown, fmt::format("It was left out: {}.", error),
       "Choose it with --name to give it flags of its own."});
}

Finding one_past_the_count(const std::string& array) {
  return {
      id_of(Cause::wrong_output), Certainty::possible,
      fmt::format("The kernel writes {0}[n], which is past the end of {0} if that has n elements.", array),
      "Stop the threads at `i < n`, not at `i <= n`.",
      fmt::format("Give its real length, as in --arg {0}=n or --arg {0}=n+1.", array)};
}

Finding varying_output() {
  return {id_of(Cause::wrong_output), Certainty::possible,
          "The same launch on the same data gives different output from run to run, so no other shape can be "
          "checked.",
          "Look for threads that write what others read or write, with no barrier or atomic between them.",
          "If the order of the results is meant to be free, as in a queue, this is no fault."};
}

Finding output_follows_shape(const std::vector<std::string>& shapes, const std::string& fault,
                             const std::string& judged) {
  std::string message = fmt::format("With {} the kernel {}.", shapes.front(), fault);
  if (shapes.size() > 1)
    message += fmt::format(" It also differs with {}.", join({shapes.begin() + 1, shapes.end()}, ", "));
  return {id_of(Cause::wrong_output), Certainty::possible, message,
          "Take its sizes from the launch instead of constants.",
          fmt::format("If it is only ever launched in the judged shape, {}, this is no fault.", judged)};
}

}  // namespace headroom
