#include "machine/kernel/shape_search.hpp"

#include <algorithm>

#include "analysis/judge/thresholds.hpp"
#include "analysis/model/finding.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/kernel_setup.hpp"
#include "machine/kernel/shapes.hpp"

namespace headroom {
namespace {

/// Under these gains a shape is not called the best, or not worth a finding.
constexpr double least_gain = 1.03;
constexpr double notable_gain = 1.1;

/// One launch in each shape so far. Each is launched several times, so more would take many seconds.
constexpr Seconds longest_launches = milliseconds(400);

struct Attempt {
  Launch launch;
  std::optional<Samples> samples;
  std::string problem;
  bool wrong = false;
};

bool works_in_blocks(const Plan& plan) {
  return plan.shape.block || plan.per_thread != std::array<double, 3>{1, 1, 1} ||
         (plan.counts && has_barriers(plan.counts->largest()));
}

class Search {
 public:
  Search(const SearchTools& tools, const Launch& judged, const Answer& answer)
      : tools_(tools), answer_(answer), reference_(tools.rig, tools.plan, judged, tools.rig.bind(judged)) {
    attempts_.push_back({judged, single(*answer.verdicts.front().time)});
  }

  Answer run() {
    const Launch judged = attempts_.front().launch;
    try {
      for (const Launch& launch : other_thread_counts(tools_.plan, judged, tools_.spec)) {
        const auto& samples = attempt(launch).samples;
        // Still fewer threads would only be slower still.
        if (samples && launch.items() < judged.items() &&
            samples->median > std::max(milliseconds(10), time_of(fastest()) * 8))
          break;
      }
      for (const Launch& launch : other_blocks(tools_.plan, judged, tools_.spec)) {
        if (launch_times() < longest_launches) attempt(launch);
      }
      confirm_fastest();
    } catch (const DeviceError&) {
      // The device is lost to this process. The last attempt stands as having crashed.
    }
    return concluded();
  }

 private:
  static Seconds time_of(const Attempt& attempt) {
    return attempt.samples ? attempt.samples->median : Seconds(HUGE_VAL);
  }

  Seconds launch_times() const {
    Seconds all;
    for (const Attempt& each : attempts_) all += each.samples ? each.samples->median : Seconds(0);
    return all;
  }

  Attempt& fastest() {
    return *std::min_element(attempts_.begin(), attempts_.end(),
                             [](const Attempt& a, const Attempt& b) { return time_of(a) < time_of(b); });
  }

  Samples timed(const Work& work, Effort effort) {
    return tools_.timer.warm(
        work, [&] { tools_.rig.still_alive(); }, effort);
  }

  const Attempt& attempt(const Launch& launch) {
    attempts_.push_back({launch, std::nullopt, "crashes or does not end, so the search stopped there", true});
    tools_.watch.on_answer(concluded());
    tools_.rig.begin("the launch of " + shape_text(launch.shape));
    try {
      const Work work = tools_.rig.bind(launch);
      const OutputCheck output(tools_.rig, tools_.plan, launch, work);
      const OutputCheck::Fault fault =
          output.overrun() ? output.overrun() : output.difference_from(reference_);
      attempts_.back() = fault ? Attempt{launch, std::nullopt, to_text(*fault), true}
                               : Attempt{launch, timed(work, Effort::point)};
    } catch (const Unsupported& refusal) {
      attempts_.back() = {launch, std::nullopt, refusal.what()};
    }
    return attempts_.back();
  }

  /// The least of many short timings is partly luck, so the winner meets the judged shape again.
  void confirm_fastest() {
    tools_.watch.on_answer(concluded());
    Attempt& winner = fastest();
    if (time_of(winner) * least_gain > time_of(attempts_.front())) return;
    const Samples again = timed(tools_.rig.bind(attempts_.front().launch), Effort::point);
    winner.samples = timed(tools_.rig.bind(winner.launch), Effort::ceiling);
    const double gain = std::min(again.median, time_of(attempts_.front())) / time_of(winner);
    if (gain >= least_gain + winner.samples->spread)
      best_ = static_cast<std::size_t>(&winner - attempts_.data());
  }

  /// These shapes are our guesses. A kernel that shares memory in its blocks is often written for one.
  void report_wrong_shapes(Answer& answer) const {
    std::vector<std::string> shapes;
    std::string first_problem;
    for (const Attempt& each : attempts_) {
      if (each.wrong && shapes.empty()) first_problem = each.problem;
      if (each.wrong) shapes.push_back(shape_text(each.launch.shape));
    }
    if (shapes.empty()) return;
    if (rests_on_guesses(tools_.plan) || works_in_blocks(tools_.plan)) {
      answer.notes.push_back(to_text(setup::Note{setup::Remark::block_is_part_of_design}));
    } else {
      answer.verdicts.front().findings.push_back(
          output_follows_shape(shapes, first_problem, shape_text(attempts_.front().launch.shape)));
    }
  }

  /// If fewer blocks were tried and gained nothing, starting them is not what takes the time.
  void rule_out_dispatch(Verdict& verdict) const {
    const std::uint64_t blocks = volume(attempts_.front().launch.shape.grid);
    const auto has_fewer = [&](const Attempt& each) {
      return each.samples && volume(each.launch.shape.grid) < blocks;
    };
    if (best_ != 0 || std::none_of(attempts_.begin(), attempts_.end(), has_fewer)) return;
    const auto blames_dispatch = [](const Finding& finding) { return is(finding, Cause::block_dispatch); };
    auto& findings = verdict.findings;
    findings.erase(std::remove_if(findings.begin(), findings.end(), blames_dispatch), findings.end());
  }

  Answer concluded() const {
    Answer answer = answer_;
    if (attempts_.size() == 1) return answer;
    for (std::size_t place = 0; place < attempts_.size(); ++place) {
      const Attempt& each = attempts_[place];
      answer.kernel->shapes.push_back({sides_text(each.launch.shape.grid),
                                       sides_text(each.launch.shape.block), each.launch.items(),
                                       each.samples ? std::optional(each.samples->median) : std::nullopt,
                                       each.problem, place == 0, place == best_});
    }
    Verdict& verdict = answer.verdicts.front();
    const Attempt& best = attempts_[best_];
    if (verdict.outcome == Outcome::headroom && time_of(best) * notable_gain <= *verdict.time) {
      const Finding better = better_shape(tools_.plan, attempts_.front().launch, *verdict.time, best.launch,
                                          time_of(best), tools_.spec);
      auto& findings = verdict.findings;
      // The same accesses in another shape rule out their pattern as a cause, if that shape is at the limit.
      const bool cured = verdict.expected && time_of(best) * healthy_share <= verdict.expected->high;
      const auto is_settled = [&](const Finding& other) {
        const bool is_pattern = is(other, Cause::uncoalesced) || is(other, Cause::small_grid);
        return !other.source && (other.id == better.id || (cured && is_pattern));
      };
      findings.erase(std::remove_if(findings.begin(), findings.end(), is_settled), findings.end());
      findings.insert(findings.begin(), better);
    }
    rule_out_dispatch(verdict);
    report_wrong_shapes(answer);
    return answer;
  }

  const SearchTools& tools_;
  const Answer& answer_;
  OutputCheck reference_;
  std::vector<Attempt> attempts_;
  std::size_t best_ = 0;
};

}  // namespace

void search_shapes(const SearchTools& tools, const Launch& judged, Answer& answer) {
  tools.rig.begin("the launch of " + shape_text(judged.shape));
  answer = Search(tools, judged, answer).run();
}

}  // namespace headroom
