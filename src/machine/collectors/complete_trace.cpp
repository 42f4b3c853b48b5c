#include "machine/collectors/complete_trace.hpp"

#include <filesystem>

#include "analysis/ingest/counter_samples.hpp"
#include "analysis/ingest/traces/pytorch_trace.hpp"
#include "analysis/ingest/traces/spreading.hpp"
#include "analysis/ingest/traces/trace_builder.hpp"
#include "analysis/judge/program/steps.hpp"
#include "analysis/model/gathering.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/system/files.hpp"

namespace headroom {
namespace {

void add_learned_files(const LearnedFiles& files, TraceBuilder& builder) {
  builder.facts().recording.stacks = true;
  for (const char* end : spool::learned_files) {
    const std::string path = files.start_of_names + end;
    std::error_code missing;
    if (!std::filesystem::exists(path, missing)) continue;
    try {
      InputFile file(path);
      std::istream input(&file);
      JsonCursor json(input, "what Python recorded");
      read_learned_events(json, files.process, files.epoch, builder);
    } catch (const InputError& error) {
      add_once(builder.facts().notes,
               fmt::format("Some operators or lines were not learned: {}.", error.what()));
    }
  }
}

Timeline with_operators(Spooled& spooled) {
  if (spooled.learned.empty() && spooled.library_calls.empty()) return std::move(spooled.trace);
  TraceBuilder builder(std::move(spooled.trace));
  std::vector<std::uint32_t> types;
  for (OperatorType& type : spooled.library_types)
    types.push_back(builder.operator_type(std::to_string(types.size()), [&] { return std::move(type); }));
  for (const TracedOperator& call : spooled.library_calls)
    builder.add_operator({call.start, call.end}, call.thread, types[call.type], {});
  for (const LearnedFiles& files : spooled.learned) add_learned_files(files, builder);
  return builder.finish_own();
}

}  // namespace

Timeline complete_trace(Spooled spooled) {
  place_native_calls(spooled.trace, spooled.callers);
  link_timeline(spooled.trace);
  Timeline trace = with_operators(spooled);
  if (trace.work.empty()) return trace;
  if (trace.was_learned()) {
    if (const program::Steps loop = program::find_loop(trace, false); loop.found())
      spread_operators(trace, loop.first_call, loop.end_call);
  }
  spread_sources(trace);
  add_sampled_traffic(trace, std::move(spooled.samples));
  return trace;
}

}  // namespace headroom
