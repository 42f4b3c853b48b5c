#include "machine/kernel/benchmark_kernel.hpp"

#include <algorithm>

#include "analysis/model/finding.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/kernel_setup.hpp"
#include "analysis/present/words/words.hpp"
#include "machine/kernel/assumptions.hpp"
#include "machine/kernel/inference.hpp"
#include "machine/kernel/shape_search.hpp"
#include "machine/kernel/sizes.hpp"

namespace headroom {
namespace {

/// Each size takes a dozen launches, so the sweep ends before one would take longer than this.
Seconds longest_launch(const DeviceSpec& spec) {
  return milliseconds(spec.kind == DeviceKind::gpu ? 60 : 150);
}

BenchSettings settings_for(const Plan& plan, const Launch& largest, const DeviceSpec& spec,
                           const MemoryRoom& room) {
  const Bytes left = room.device.value_or(room.host) - buffer_bytes(plan, largest);
  const Bytes wanted =
      std::clamp(yardstick_size(traffic_of(plan, largest)), flush_size(spec), flush_size(spec) * 4);
  BenchSettings settings;
  settings.size =
      std::min(count_of(std::min(wanted, left / 4)), room.max_allocation) / word_bytes * word_bytes;
  return settings;
}

bool holds_doubles(const Plan& plan) {
  return std::any_of(plan.slots.begin(), plan.slots.end(), [](const Slot& slot) {
    return slot.is_buffer() && slot.parameter.element.scalar == Scalar::floating &&
           slot.parameter.element.lane_bytes == 8;
  });
}

std::string number_type(const Plan& plan) {
  return !plan.options.dtype.empty() ? plan.options.dtype : holds_doubles(plan) ? "fp64" : "fp32";
}

std::string step_of(const Launch& launch) {
  return fmt::format("the launch of {} for n = {}", shape_text(launch.shape), grouped_digits(launch.size.n));
}

/// The sweep over sizes, whose last point gives the verdict.
class SizeSweep {
 public:
  SizeSweep(const Stage& stage, const Plan& plan, DeviceProfile& device, const MemoryRoom& room,
            Answer& answer)
      : plan_(plan),
        device_(device),
        answer_(answer),
        launches_(launches_to_time(plan, room, flush_size(device.spec))),
        bench_(stage.device, device, settings_for(plan, launches_.back(), device.spec, room)),
        stage_{stage.device, bench_.queue(), stage.kernel, stage.watch},
        rig_(stage_, plan, launches_.back().values),
        timer_(bench_, starts_with(device.id, "cuda")) {}

  void run() {
    for (std::size_t place = 0; place < launches_.size(); ++place) {
      rig_.begin(step_of(launches_[place]));
      if (!time_one(launches_[place], place + 1 < launches_.size() ? &launches_[place + 1] : nullptr)) break;
    }
    describe_assumptions(plan_, judged_, answer_);
    if (early_end_) answer_.notes.push_back(to_text(*early_end_));
    rig_.begin(step_of(*judged_));
    const bool is_repeatable = repeats(*judged_);
    conclude(is_repeatable);
    if (!plan_.options.no_search && is_repeatable)
      search_shapes({rig_, timer_, stage_.watch, plan_, device_.spec}, *judged_, answer_);
  }

 private:
  OutputCheck output_of(const Launch& launch) { return {rig_, plan_, launch, rig_.bind(launch)}; }

  bool repeats(const Launch& launch) {
    return plan_.repeatable && !output_of(launch).difference_from(output_of(launch));
  }

  /// False if the kernel turns out to stop at a size of its own.
  bool check(const Launch& launch, const OutputCheck& output) {
    if (output.gap() && !plan_.shape.sets_threads() && judged_ != nullptr) {
      early_end_ = {setup::Remark::sweep_met_own_size, "", {launch.size.n}};
      return false;
    }
    OutputCheck::Fault fault = output.overrun() ? output.overrun() : output.gap();
    // A sum over too few threads leaves no gap, but differs from that over a thread for each element.
    if (!fault && plan_.guarded && plan_.shape.sets_threads() && !loops(plan_) && repeats(launch))
      fault = output.difference_from(output_of(resolve(plan_, launch.size, {plan_.shape.block})));
    if (!fault) return true;
    describe_assumptions(plan_, &launch, answer_);
    blame(plan_, *fault, launch);
  }

  /// Whether the sweep goes on to `next`.
  bool time_one(const Launch& launch, const Launch* next) {
    const Work work = rig_.bind(launch);
    const OutputCheck output(rig_, plan_, launch, work);
    if (!check(launch, output)) return false;
    const Work alive = [&] { rig_.still_alive(); };
    Effort effort = next == nullptr ? Effort::ceiling : Effort::point;
    const Samples warm = timer_.warm(work, alive, effort);
    const bool is_last = next == nullptr || warm.median * (work_in(plan_, *next) / work_in(plan_, launch)) >
                                                longest_launch(device_.spec);
    if (is_last && effort == Effort::point)
      early_end_ = {setup::Remark::sweep_took_long, to_text(warm.median)};
    if (is_last) effort = Effort::ceiling;
    rig_.begin(step_of(launch));
    const Samples cold = timer_.cold(work, alive);
    rig_.begin("the timing of Headroom's own kernel");
    const Traffic traffic = traffic_of(plan_, launch);
    const Yardstick tuned = timer_.yardstick(traffic, effort);

    Observation seen = observation_of(launch, traffic, warm.median);
    if (traffic.read == Bytes(0) && output.is_uniform() && plan_.options.bytes.empty() && !seen.flops &&
        is_plain_fill(seen))
      seen.op = Op::fill;
    answer_.kernel->counts = seen.counts;
    Verdict verdict = worded(judge(seen, device_, tuned.expected));
    verdict.op = Op::kernel;
    // No fix takes it below the time that was just measured to be attainable.
    for (Finding& finding : verdict.findings) {
      if (!finding.saving || verdict.outcome != Outcome::headroom) continue;
      finding.saving = std::min(*finding.saving, warm.median - verdict.expected->low);
    }
    add_timing_steps(verdict, warm, cold.median);
    answer_.kernel->sweep.push_back({launch.size.elements(), traffic.total(), warm.median, cold.median,
                                     tuned.time, verdict.outcome, verdict.share_of_ceiling});
    answer_.kernel->tuned_kernel = tuned.name;
    answer_.verdicts = {verdict};
    judged_ = &launch;
    return !is_last;
  }

  /// One value may also be what a long computation comes to in every thread.
  bool is_plain_fill(const Observation& seen) const {
    const auto computes = [](const LineCounts& line) {
      return !line.flops.empty() || line.special > 0 || line.barriers > 0;
    };
    return std::any_of(plan_.slots.begin(), plan_.slots.end(),
                       [](const Slot& slot) { return slot.gapless; }) &&
           (!seen.counts || std::none_of(seen.counts->lines.begin(), seen.counts->lines.end(), computes));
  }

  void add_counts(const Launch& launch, const Traffic& traffic, Observation& seen) const {
    const bool holds = plan_.counts && plan_.counts->holds();
    KernelCounts counts = holds ? plan_.counts->at(extents_of(plan_, launch)) : KernelCounts{};
    // Each buffer's law is nearer than that of their sum.
    if (plan_.options.bytes.empty())
      std::tie(counts.read, counts.written) = std::pair(traffic.read, traffic.written);
    counts.threads = launch.items();
    counts.holds_doubles = holds_doubles(plan_);
    counts.resources.block = static_cast<int>(volume(launch.shape.block));
    stage_.kernel.add_resources(launch.shape, counts);
    seen.resources = counts.resources;
    if (holds) seen.counts = std::make_shared<const KernelCounts>(std::move(counts));
  }

  Observation observation_of(const Launch& launch, const Traffic& traffic, Seconds time) const {
    Observation seen;
    seen.op = Op::kernel;
    add_counts(launch, traffic, seen);
    seen.label = plan_.text.name;
    seen.bytes = traffic.total();
    seen.time = time;
    if (!plan_.options.flops.empty()) {
      seen.flops = Flops(evaluate_expression(plan_.options.flops, launch.variables));
      if (*seen.flops <= Flops(0))
        throw InputError(fmt::format("--flops {} must be more than zero", plan_.options.flops));
      seen.dtype = parse_precision(number_type(plan_));
    }
    seen.grid = static_cast<double>(volume(launch.shape.grid));
    seen.block = static_cast<double>(volume(launch.shape.block));
    if (device_.spec.kind == DeviceKind::cpu)
      seen.threads = static_cast<int>(std::min<double>(*seen.grid, device_.spec.compute_units.value_or(1)));
    seen.timing = Timing::device;
    seen.timed_by_headroom = true;
    return seen;
  }

  static void add_timing_steps(Verdict& verdict, const Samples& warm, Seconds cold) {
    const auto time = std::find_if(verdict.steps.begin(), verdict.steps.end(),
                                   [](const Step& step) { return step.label == "time"; });
    if (time == verdict.steps.end()) return;
    time->reason =
        fmt::format("on the device, repeated over the same data; the median of {} samples, spread {}{}",
                    warm.count, percent(warm.spread), warm.noisy() ? " (noisy)" : "");
    verdict.steps.insert(time + 1, {"cold", to_text(cold), "with nothing of its own in the cache"});
  }

  void conclude(bool is_repeatable) {
    const std::vector<SweepPoint>& sweep = answer_.kernel->sweep;
    const auto last_bound = std::find_if(sweep.rbegin(), sweep.rend(), [](const SweepPoint& point) {
      return point.outcome == Outcome::latency_bound;
    });
    if (last_bound != sweep.rend() && last_bound != sweep.rbegin())
      answer_.kernel->latency_bound_below = last_bound.base()->elements;
    if (!is_repeatable && rests_on_guesses(plan_)) {
      answer_.notes.push_back(to_text(setup::Note{setup::Remark::output_varies}));
    } else if (!is_repeatable) {
      answer_.findings.push_back(varying_output());
    }
    if (!plan_.one_too_many.empty()) answer_.findings.push_back(one_past_the_count(plan_.one_too_many));
    // The tuned kernel ran under the same clocks, so these explain its speed as much as the user's.
    for (const Finding& finding : device_.findings) {
      const auto& told = answer_.verdicts.front().findings;
      if (std::any_of(told.begin(), told.end(), [&](const Finding& other) { return other.id == finding.id; }))
        continue;
      if (is(finding, Cause::busy_device) || is(finding, Cause::throttled) ||
          (is(finding, Cause::low_clocks) && finding.certainty == Certainty::shown))
        answer_.findings.push_back(finding);
    }
    answer_.summary = answer_.verdicts.front().summary;
  }

  const Plan& plan_;
  DeviceProfile& device_;
  Answer& answer_;
  std::vector<Launch> launches_;
  Bench bench_;
  Stage stage_;
  Rig rig_;
  KernelTimer timer_;
  const Launch* judged_ = nullptr;
  std::optional<setup::Note> early_end_;
};

void give_up(Verdict verdict, const Plan& plan, Answer& answer) {
  if (answer.kernel->arguments.empty()) describe_assumptions(plan, nullptr, answer);
  verdict.label = plan.text.name;
  verdict.device = answer.devices.front().spec.name;
  answer.kernel->counts = nullptr;
  answer.summary = verdict.summary;
  answer.verdicts = {verdict};
  answer.kernel->sweep.clear();
}

}  // namespace

Answer benchmark_kernel(const Stage& stage, Plan plan, DeviceProfile device, const MemoryRoom& room,
                        const std::function<void(DeviceProfile&)>& add_ceilings) {
  Answer answer;
  answer.devices = {device};
  answer.kernel = KernelSummary{plan.text.name};
  try {
    require_room_for(plan.fixed_n.value_or(0), room);
    if (device.spec.kind == DeviceKind::gpu) plan.ample_threads = 2.0 * stage.device.capabilities().threads;
    complete_plan(stage, plan);
    if (plan.counts || !plan.options.flops.empty()) add_ceilings(device);
    answer.devices = {device};
    stage.watch.on_step("the allocation of the buffers", false);
    SizeSweep(stage, plan, device, room, answer).run();
  } catch (const setup::WrongOutput& wrong) {
    give_up(worded(wrong), plan, answer);
  } catch (const setup::Misfit& misfit) {
    give_up(worded(with_guesses(plan, misfit)), plan, answer);
  } catch (const Unsupported& refusal) {
    throw InputError(fmt::format("cannot launch {}: {}", plan.text.name, refusal.what()));
  }
  return answer;
}

}  // namespace headroom
