#pragma once

// Whom a finding is put into words for, and what the files of this folder share to do it.

#include <string>
#include <vector>

#include "analysis/catalogue/device_traits.hpp"
#include "analysis/judge/judgement.hpp"
#include "analysis/judge/program/judge_program.hpp"
#include "analysis/model/answer.hpp"
#include "analysis/model/finding.hpp"
#include "analysis/present/words/phrases.hpp"

namespace headroom {

/// What a program is written with. Only a trace shows that.
enum class Toolkit { unknown, cuda, opencl, pytorch, cupy };

/// The calls and tools of one kind of device. Advice names none but through these.
struct Terms {
  const char* unit;  ///< What runs a block.
  const char* fastest_index;
  const char* wait;
  const char* waits;  ///< In each of its APIs.
  const char* blocking_launches;
  const char* timer_units;
  const char* graph;
  const char* blas;
  const char* memset;
  const char* pin;  ///< From here on, whole sentences.
  const char* share_buffer;
  const char* prefetch;
  const char* optimise;
  const char* list_processes;
  const char* read_clocks;
  const char* read_throttling;
  const char* read_link;
  const char* read_topology;
  const char* count_bytes;
  const char* count_sectors;
  const char* find_stalls;
  const char* measure_arithmetic;
  bool runs_headroom;  ///< Its system is one on which Headroom can measure.
};

struct Reader {
  explicit Reader(const DeviceProfile& owned, Op timed = Op::kernel, Toolkit used = Toolkit::unknown);

  const DeviceProfile& device;
  const DeviceSpec& spec;
  const DeviceState& state;
  DeviceTraits traits;
  Op op;
  Toolkit toolkit;
  Terms terms;

  /// `advice` names one of Headroom's commands that measure, and `otherwise` does without.
  const char* where_headroom_runs(const char* advice, const char* otherwise) const {
    return terms.runs_headroom ? advice : otherwise;
  }
  bool has_cuda() const { return traits.maker == Maker::nvidia || traits.maker == Maker::unknown; }
  bool on_gpu() const { return spec.kind == DeviceKind::gpu; }
};

/// What is said of one piece of evidence.
struct Words {
  std::string message;
  std::string confirm;  ///< Dropped when the cause is shown.
  std::string fix;      ///< Only where the evidence allows a sharper one than its Fix's own.
  std::string code;
};

Words words_for(const evidence::OfMeasurement& seen, const Reader& reader);
Words words_for(const evidence::OfNumber& seen, const Reader& reader);
Words words_for(const evidence::OfProduct& seen, const Reader& reader);
Words words_for(const evidence::OfModel& seen, const Reader& reader);
Words words_for(const evidence::OfOperators& seen, const Reader& reader);
Words words_for(const evidence::OfKernel& seen, const Reader& reader, bool shown);
Words words_for(const evidence::FarFromLimits& seen, const Reader& reader, const Place& place);
Words words_for(const evidence::OfRanks& seen, const Reader& reader);
Words words_for(const evidence::OfLinks& seen, const Reader& reader);
Words words_for(const evidence::OfSeries& seen, const Reader& reader);
Words words_for(const evidence::OfState& seen, const Reader& reader, bool shown);
Words words_for(const evidence::OfTimeline& seen, const Reader& reader, const Place& place);

struct Advice {
  std::string fix;
  std::string code;
};

/// With code in the reader's toolkit if the finding is on a `traced` program as a whole.
Advice advice_for(Fix fix, const Reader& reader, bool traced);

/// How a Jetson's clocks are held at their maximum, with `usual` as the words where it has jetson_clocks.
Advice clock_lock_advice(const Reader& reader, Advice usual);

Finding worded(const model::Finding& finding, const Reader& reader);
Verdict worded(const Judgement& c, Toolkit toolkit);
SourceLine source_line(const TracedSource& source);
/// "A step takes 12 ms and could take about 5 ms."
std::string step_times_text(const RunSummary& run, bool whole = false);
/// The first line on a program that has steps. `unjudged` says what is not judged, or is empty.
std::string step_summary(const ProgramJudgement& judged, const Answer& answer, const std::string& unjudged);
/// The outlook with all the fixes, and notes on how the step was found.
void add_step_words(const ProgramJudgement& judged, Answer& answer);
/// What only a trace adds to a finding: its operators, its line of source and its step.
void add_place_and_step(const ProgramJudgement& judged, const model::Finding& found, Finding& finding);
/// A matrix product's first line after the colon, and how it begins when it is borderline. Each is empty
/// where the words for any operation serve.
std::string product_reason(const Judgement& c);
std::string borderline_product(const Judgement& c);
std::string product_advice(const Judgement& c);
/// ", with FP32 accumulation", where the accumulator matters and was not stated.
std::string accumulator_condition(const Judgement& c);
/// Follows the step of what is expected.
void add_library_steps(const Judgement& c, std::vector<Step>& steps);
/// Which rank the answer is on, and what is missing of the others.
void add_rank_notes(const program::Job& job, Answer& answer);

std::vector<Step> steps_of(const Judgement& c, const Verdict& verdict);

// For data that moves between GPUs.

const char* wire_name(Wire wire);
/// What follows the verdict's word; empty where the words for any operation serve.
std::string link_reason(const Judgement& c);
/// What was assumed of the wiring, as a clause to go before the colon.
std::string link_condition(const Judgement& c);
std::string link_advice(const Judgement& c);
std::vector<Step> link_steps(const Judgement& c, const Verdict& verdict);
/// What `nvidia-smi topo -m` shows, in sentences; empty if it was not pasted.
std::string topology_summary(const DeviceProfile& device);

// For a language model, in place of the words for any operation.

std::string token_rates_text(const TimeRange& each);  ///< "41 to 62 tokens/s".
/// ", if its weights are in Q4_K_M", where they were not stated.
std::string model_condition(const Judgement& c);
std::string model_reason(const Judgement& c);
std::string borderline_model(const Judgement& c);
std::string model_advice(const Judgement& c);
std::vector<Step> model_steps(const Judgement& c);

// For a kernel whose work was counted.

/// What follows the verdict's word; empty where the words for any operation serve.
std::string counted_reason(const Judgement& c);
std::string counted_advice(const Judgement& c);
void add_counted_steps(const Judgement& c, std::vector<Step>& steps);

// For a profiler's trace.

/// What follows the verdict's word, for an operator that was judged.
std::string operator_reason(const Judgement& c);
/// Gives a group's verdict its operator, its place, and the reason if it is unknown.
void add_operator_words(const ProgramJudgement& judged, const program::Group& group, Verdict& verdict);
/// How much is not judged, and above all why, in a sentence.
std::string unjudged_operators_text(const ProgramJudgement& judged);
std::vector<std::string> notes_on_unjudged_operators(const ProgramJudgement& judged);

}  // namespace headroom
