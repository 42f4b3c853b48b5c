#include "analysis/judge/program/operator_fix.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/judge/program/replacements.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/operators/operators.hpp"
#include "analysis/predict/product.hpp"

namespace headroom::program {
namespace {

double steady_count(const Program& program) {
  return static_cast<double>(std::max<std::size_t>(1, program.steps.steady_count));
}

/// Autocast leaves these in fp32, for their range.
bool stays_wide(const Program& program, const OperatorKind& kind) {
  return kind.family == Family::softmax || kind.family == Family::optimiser ||
         kind.family == Family::indexing || kind.family == Family::transform ||
         (kind.family == Family::normalisation && !contains(operator_name(program, kind), "batch_norm"));
}

/// Without shapes, only the two peaks say what a product gains. Few products come near the higher one.
double share_by_peaks(const Program& program, const OperatorKind& kind, Element from, DataType to) {
  constexpr double shortfall = 1.5;
  constexpr Nanos shortest = 20'000;
  const std::string& kernel = program.trace.work_types[kind.parts.back()].name;
  const std::optional<bool> on_tensor_cores = kernel_traits(kernel).tensor_cores;
  if (!on_tensor_cores || kind.typical < shortest || contains(kernel, "gemv")) return 1;
  const DataType now = from == Element::fp64 ? DataType::fp64
                       : *on_tensor_cores    ? DataType::tf32
                                             : DataType::fp32;
  const auto before = product_peak({large_product, now}, device_of(program, kind));
  const auto after = product_peak({large_product, to}, device_of(program, kind));
  return before && after ? shortfall * (before->rate / after->rate) : 1;
}

double share_in_type(const Program& program, const OperatorKind& kind, Element from, DataType to) {
  // Half the bytes, and the casts and fixed costs that stay.
  constexpr double narrower_share = 0.6;
  if (!kind.family || element_of(program, kind) != from) return 1;
  const bool autocast = to == DataType::bf16 || to == DataType::fp16;
  if (!multiplies(kind))
    return to == DataType::tf32 || (autocast && stays_wide(program, kind)) ? 1 : narrower_share;
  if (to == DataType::tf32 && kind.family == Family::attention) return 1;
  if (!kind.work) return share_by_peaks(program, kind, from, to);
  if (kind.work->arithmetic == to) return 1;

  const std::optional<Nanos> timed = timed_replacement(program.trace, with_type(*kind.work, to));
  const auto before = timed ? kind.typical : tuned_time(program, kind, *kind.work);
  auto after = timed ? timed : tuned_time(program, kind, with_type(*kind.work, to));
  if (!before || !after) return 1;
  if (autocast && kind.family == Family::product) {
    // About half of a product's inputs arrive in fp32 and are cast first.
    model::Operator cast;
    cast.family = Family::copy;
    cast.read = kind.work->read * 0.5;
    cast.written = kind.work->read * 0.25;
    cast.most_bytes = cast.bytes();
    *after += tuned_time(program, kind, cast).value_or(0);
  }
  // A kernel that misses its ceiling for another reason will miss the new one too.
  return static_cast<double>(*after) /
         static_cast<double>(std::max<Nanos>(1, std::min(*before, kind.typical)));
}

}  // namespace

std::vector<std::uint32_t> steady_runs(const Program& program) {
  std::vector<std::uint32_t> runs;
  for (std::uint32_t run = 0; run < program.operators.runs.size(); ++run) {
    if (!program.steps.found() ||
        program.steps.holds_work(program.trace, program.operators.runs[run].first_work))
      runs.push_back(run);
  }
  return runs;
}

std::string_view operator_name(const Program& program, const OperatorKind& kind) {
  return kind.type == no_index ? std::string_view() : program.trace.operator_types[kind.type].name;
}

const DeviceProfile& device_of(const Program& program, const OperatorKind& kind) {
  return program.machine.devices[program.trace.work_types[kind.parts.front()].device];
}

std::string_view enclosing(const Program& program, const OperatorRun& run, std::string_view start) {
  for (std::uint32_t op = run.op; op != no_index; op = program.trace.operators[op].parent) {
    const std::string& name = program.trace.type_of(program.trace.operators[op]).name;
    if (starts_with(name, start)) return name;
  }
  return {};
}

bool in_optimiser(const Program& program, const OperatorRun& run) {
  return !enclosing(program, run, "Optimizer.").empty();
}

bool multiplies(const OperatorKind& kind) {
  return kind.family == Family::product || kind.family == Family::convolution ||
         kind.family == Family::attention;
}

Element element_of(const Program& program, const OperatorKind& kind) {
  return kind.work ? kind.work->element
                   : kernel_traits(program.trace.work_types[kind.parts.back()].name).element;
}

std::optional<Nanos> tuned_time(const Program& program, const OperatorKind& kind,
                                const model::Operator& work) {
  const auto expected = predict(work, as_traced, device_of(program, kind));
  return expected ? std::optional(to_nanos(expected->typical())) : std::nullopt;
}

std::vector<double> shares_in_type(const Program& program, Element from, DataType to) {
  std::vector<double> shares;
  for (const OperatorKind& kind : program.operators.kinds) {
    const bool updates = in_optimiser(program, program.operators.runs[kind.example]) && from == Element::fp32;
    shares.push_back(updates ? 1 : share_in_type(program, kind, from, to));
  }
  return shares;
}

OperatorFix::OperatorFix(const Program& program, Manner manner)
    : program_(program), manner_(manner), changes_(std::make_shared<Changes>()) {
  changes_->by_run.resize(program.operators.runs.size());
  changes_->dropped.resize(program.trace.work_types.size());
}

void OperatorFix::scale(std::uint32_t run, double share, bool merges) {
  RunChange& change = changes_->by_run[run];
  if (!change.changed) changes_->runs.push_back(run);
  change = {static_cast<float>(std::clamp(share, 0.0, 1.0)), merges, true};
}

void OperatorFix::scale_kinds(const std::vector<double>& shares) {
  for (const std::uint32_t run : steady_runs(program_)) {
    const double share = shares[program_.operators.runs[run].kind];
    if (share < 1) scale(run, share);
  }
}

template <class Visit>
void OperatorFix::each_piece(Visit visit) const {
  const Steps& steps = program_.steps;
  const std::size_t end = steps.found() ? steps.end_work : program_.trace.work.size();
  for (std::size_t index = steps.first_work; index < end; ++index) {
    const std::uint32_t run = program_.operators.run_of_work[index];
    if (run == no_index || !changes_->by_run[run].changed) continue;
    const TracedWork& work = program_.trace.work[index];
    const Seconds time = to_seconds(work.duration());
    visit(work, program_.operators.runs[run], time,
          changes_->dropped[work.type] ? Seconds(0) : time * changes_->by_run[run].share);
  }
}

evidence::OperatorTimes OperatorFix::times() const {
  const double steps = steady_count(program_);
  evidence::OperatorTimes times = {
      static_cast<double>(changes_->runs.size()) / steps, {}, {}, program_.steps.found()};
  each_piece([&](const TracedWork& /*work*/, const OperatorRun& /*run*/, Seconds before, Seconds after) {
    times.before += before / steps;
    times.after += after / steps;
  });
  return times;
}

bool OperatorFix::rests_on_timings(const std::function<model::Operator(model::Operator)>& replaced) const {
  constexpr double least_timed_share = 0.8;
  std::vector<bool> timed;
  for (const OperatorKind& kind : program_.operators.kinds)
    timed.push_back(kind.work && timed_replacement(program_.trace, replaced(*kind.work)));
  Seconds lead;
  each_piece([&](const TracedWork& /*work*/, const OperatorRun& run, Seconds before, Seconds after) {
    lead += (before - after) * ((timed[run.kind] ? 1 : 0) - least_timed_share);
  });
  return lead > Seconds(0);
}

Place OperatorFix::place() const {
  constexpr std::size_t most_kinds = 5;
  std::vector<Seconds> gains(program_.operators.kinds.size());
  std::map<const TracedSource*, std::pair<Seconds, std::uint32_t>> by_source;
  each_piece([&](const TracedWork& /*work*/, const OperatorRun& run, Seconds before, Seconds after) {
    gains[run.kind] += before - after;
  });
  Place place;
  place.kinds.resize(gains.size());
  std::iota(place.kinds.begin(), place.kinds.end(), 0U);
  std::stable_sort(place.kinds.begin(), place.kinds.end(),
                   [&](auto a, auto b) { return gains[a] > gains[b]; });
  const auto gainers =
      std::count_if(gains.begin(), gains.end(), [](Seconds gain) { return gain > Seconds(0); });
  place.kinds.resize(std::min(most_kinds, static_cast<std::size_t>(gainers)));

  Seconds most;
  each_piece([&](const TracedWork& work, const OperatorRun& run, Seconds before, Seconds after) {
    const TracedSource* source = program_.trace.source_of_call(work.call);
    if (source == nullptr || place.kinds.empty() || run.kind != place.kinds.front()) return;
    if ((by_source[source].first += before - after) <= most) return;
    most = by_source[source].first;
    place.call = work.call;
  });
  return place;
}

Edit OperatorFix::edit() const {
  const Program& program = program_;
  const auto change_of = [&program, changes = changes_](std::uint32_t work) {
    const std::uint32_t run = work == no_index ? no_index : program.operators.run_of_work[work];
    if (run == no_index || !changes->by_run[run].changed) return RunChange();
    return changes->dropped[program.trace.work[work].type] ? RunChange{0, false, true} : changes->by_run[run];
  };
  Edit edit;
  edit.call = [=, &program](std::uint32_t index, CallChange& change) {
    const Call& call = program.trace.calls[index];
    if (program.kind_of(call) == CallKind::graph || !change_of(call.work).merges) return;
    change.remove();
    if (program.gap_before(index) < program.pace.dispatch) change.gap = 0;
  };
  edit.work = [=, &program, manner = manner_](std::uint32_t index, WorkChange& change) {
    const RunChange run = change_of(index);
    if (!run.changed) return;
    if (manner == Manner::retypes) {
      change.retyped = std::min<double>(change.retyped, run.share);
      return;
    }
    change.duration = static_cast<Nanos>(static_cast<double>(change.duration) * run.share);
    change.replaced = change.replaced || manner == Manner::replaces;
    if (run.merges || run.share == 0) change.gap_cut = program.pace.gap;
  };
  return edit;
}

std::optional<StepArithmetic> step_arithmetic(const Program& program, std::optional<DataType> fp32_becomes) {
  std::map<DataType, Flops> by_type;
  StepArithmetic step;
  Nanos counted = 0;
  Nanos uncounted = 0;
  for (const std::uint32_t index : steady_runs(program)) {
    const OperatorRun& run = program.operators.runs[index];
    const OperatorKind& kind = program.operators.kinds[run.kind];
    if (!multiplies(kind)) continue;
    (kind.work ? counted : uncounted) += run.time;
    if (!kind.work) continue;
    const Flops flops = kind.work->flops / steady_count(program);
    by_type[kind.work->element == Element::fp32 ? fp32_becomes.value_or(kind.work->arithmetic)
                                                : kind.work->arithmetic] += flops;
    step.flops += flops;
  }
  if (step.flops == Flops(0) || uncounted * 10 > counted) return std::nullopt;
  step.type = std::max_element(by_type.begin(), by_type.end(), [](const auto& a, const auto& b) {
                return a.second < b.second;
              })->first;
  for (const DeviceProfile& device : program.machine.devices) {
    const auto peak = product_peak({large_product, step.type}, device);
    if (!peak) return std::nullopt;
    step.peak += peak->rate;
  }
  return step;
}

}  // namespace headroom::program
