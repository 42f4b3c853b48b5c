// A chain of operators passes the same data through memory again and again, where one kernel would do.

#include <algorithm>

#include "analysis/judge/program/operator_fix.hpp"
#include "analysis/judge/program/replacements.hpp"
#include "analysis/judge/rules.hpp"
#include "analysis/model/text.hpp"

namespace headroom::causes::unfused_operators {
namespace {

using program::OperatorFix;
using program::OperatorKind;
using program::OperatorRun;

/// What a compiler fuses. Its own kernels are fused already, and a graph's give no order of data.
bool is_pass(const OperatorKind& kind, const OperatorRun& run) {
  return run.op != no_index && (kind.family == Family::elementwise || kind.family == Family::copy ||
                                kind.family == Family::reduction || kind.family == Family::normalisation ||
                                kind.family == Family::softmax);
}

/// A trace does not name tensors, so a chain is known by its sizes: each link reads about as much as the last
/// large one wrote, or is a small step between two large ones, such as the root of a variance.
class Chain {
 public:
  explicit Chain(const Program& program) : program_(program) {
    for (const OperatorKind& kind : program.operators.kinds) {
      const bool passes = kind.work && !multiplies(kind);
      auto tuned = passes ? program::timed_replacement(program.trace, *kind.work) : std::nullopt;
      if (passes && !tuned) tuned = tuned_time(program, kind, *kind.work);
      costs_.push_back(std::min(kind.typical, tuned.value_or(kind.typical)));
    }
  }

  bool takes(const OperatorRun& run) const {
    if (runs_.empty()) return true;
    const OperatorRun& last = program_.operators.runs[runs_.back()];
    const Timeline& trace = program_.trace;
    if (trace.work[run.first_work].queue != trace.work[last.first_work].queue ||
        trace.operators[run.op].backward != trace.operators[last.op].backward)
      return false;
    const auto& work = program_.operators.kinds[run.kind].work;
    return !work || work->bytes() >= written_ * 0.45 || work->bytes() * 16 < written_;
  }

  void add(std::uint32_t run) {
    runs_.push_back(run);
    const auto& work = program_.operators.kinds[program_.operators.runs[run].kind].work;
    if (work && work->bytes() * 16 >= written_) written_ = work->written;
  }

  /// What a link adds to a fused kernel: a part of its second input, which may be a new tensor, and a little
  /// for its arithmetic and for what a backward pass needs kept.
  double added_by(std::uint32_t run) const {
    const std::uint32_t kind = program_.operators.runs[run].kind;
    const auto& work = program_.operators.kinds[kind].work;
    const bool one_input = work && (work->family == Family::copy || work->family == Family::reduction ||
                                    work->read <= work->written * 1.1);
    return (one_input ? 0.15 : 0.45) * static_cast<double>(costs_[kind]);
  }

  /// The fused kernel takes as long as the largest link, and what the others add. Gives the chains closed.
  std::size_t close(OperatorFix& fix) {
    Nanos time = 1;
    double added = 0;
    std::pair<Nanos, std::uint32_t> largest;
    bool computes = false;
    for (const std::uint32_t index : runs_) {
      const OperatorRun& run = program_.operators.runs[index];
      const OperatorKind& kind = program_.operators.kinds[run.kind];
      // A library's normalisation is one kernel already, and a compiler's is no faster.
      const Nanos cost = kind.family == Family::normalisation ? run.time : costs_[run.kind];
      time += run.time;
      added += added_by(index);
      largest = std::max(largest, {cost, index});
      computes = computes || kind.family != Family::copy;
    }
    const double fused =
        runs_.empty() ? 0 : static_cast<double>(largest.first) + added - added_by(largest.second);
    const bool fuses = runs_.size() > 1 && computes;
    for (const std::uint32_t index : runs_) {
      if (fuses) fix.scale(index, fused / static_cast<double>(time), index != largest.second);
    }
    runs_.clear();
    written_ = Bytes();
    return fuses ? 1 : 0;
  }

 private:
  const Program& program_;
  std::vector<Nanos> costs_;  ///< Of each kind, as a tuned kernel.
  std::vector<std::uint32_t> runs_;
  Bytes written_;
};

std::optional<Proposal> from_chains(const Program& program) {
  if (program.operators.runs.empty()) return {};
  const std::vector<bool> in_attention = unfused_attention::runs_in_attention(program);
  OperatorFix fix(program);
  Chain chain(program);
  std::size_t chains = 0;
  for (const std::uint32_t index : steady_runs(program)) {
    const OperatorRun& run = program.operators.runs[index];
    const bool fusable = is_pass(program.operators.kinds[run.kind], run) && !in_attention[index] &&
                         !in_optimiser(program, run);
    if (!fusable || !chain.takes(run)) chains += chain.close(fix);
    if (fusable) chain.add(index);
  }
  chains += chain.close(fix);
  if (chains == 0) return {};
  const evidence::Chains seen = {fix.times(), chains / std::max<std::size_t>(1, program.steps.steady_count)};
  Finding found = {Odds::likely, seen, Fix::fuse_operators, {}, fix.place()};
  found.timed = fix.rests_on_timings([](model::Operator work) { return work; });
  return Proposal{found, fix.edit(), 0, true};
}

// By PyTorch's source, Adam's separate operators make 18 passes over the parameters where its fused kernel
// makes 7, and SGD's with momentum 8 where it makes 5.
std::optional<Proposal> from_optimiser(const Program& program) {
  OperatorFix fix(program);
  bool first = true;
  for (const std::uint32_t index : steady_runs(program)) {
    const OperatorRun& run = program.operators.runs[index];
    const std::string_view step = enclosing(program, run, "Optimizer.step#");
    const bool adam = contains(step, "#Adam.") || contains(step, "#AdamW.");
    if (!adam && !contains(step, "#SGD.")) continue;
    const std::string_view name = operator_name(program, program.operators.kinds[run.kind]);
    if (contains(name, "fused")) return {};
    // A closure runs the whole model inside the step.
    if (multiplies(program.operators.kinds[run.kind])) return {};
    fix.scale(index, adam ? 7.0 / 18 : 5.0 / 8, !std::exchange(first, false));
  }
  if (!fix.changes_anything()) return {};
  return Proposal{
      {Odds::likely, evidence::UnfusedOptimiser{fix.times()}, Fix::fuse_operators, {}, fix.place()},
      fix.edit()};
}

}  // namespace

Rules rules() { return Rules(from_chains, from_optimiser); }

}  // namespace headroom::causes::unfused_operators
