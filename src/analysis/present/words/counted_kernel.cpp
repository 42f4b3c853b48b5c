// The verdict on a kernel whose work was counted.

#include <fmt/core.h>

#include "analysis/model/text.hpp"
#include "analysis/predict/kernel_cost.hpp"
#include "analysis/present/words/reader.hpp"

namespace headroom {
namespace {

const char* part_text(Part part, bool on_gpu) {
  switch (part) {
    case Part::memory:
      return "moving its data";
    case Part::last_cache:
      return on_gpu ? "sectors to and from L2" : "cache misses";
    case Part::load_unit:
      return on_gpu ? "turns in L1 and shared memory" : "loads and stores";
    case Part::atomics:
      return "atomics";
    case Part::issue:
      return "issuing instructions";
    case Part::arithmetic:
      return "arithmetic";
    case Part::waiting:
      break;
  }
  return "latencies and starting blocks";
}

std::string costliest_cause(const Judgement& c) {
  if (c.findings.empty() || !std::holds_alternative<evidence::OfKernel>(c.findings.front().evidence))
    return "";
  const model::Finding& first = c.findings.front();
  return fmt::format(" The {} cause is {}{}.", first.shown() ? "costliest" : "likeliest", id_of(first.cause),
                     first.place.source ? fmt::format(", at line {}", first.place.source->line) : "");
}

}  // namespace

std::string counted_reason(const Judgement& c) {
  if (c.excess_of != Excess::none) {
    return fmt::format(
        "its counted {} would be more than this device can do, so the counts do not fit the "
        "launch that was timed.",
        c.excess_of == Excess::arithmetic ? "arithmetic" : "traffic");
  }
  if (c.is(Outcome::at_limit) && c.expected->grounds == Grounds::instruction_rate)
    return "arithmetic sets this kernel's time, and it runs about as fast as this device can issue it.";
  if (!c.is(Outcome::headroom)) return "";
  return fmt::format("this kernel took {}, where its {} {}.{}", to_text(*c.time),
                     c.expected->bound_by_arithmetic ? "arithmetic needs" : "traffic needs",
                     to_text(c.expected->total()), costliest_cause(c));
}

std::string counted_advice(const Judgement& c) {
  const auto [part, busy] = c.cost->busiest(*c.seen.counts);
  const bool by_issue = c.is(Outcome::at_limit) ? c.expected->grounds == Grounds::instruction_rate
                                                : c.is(Outcome::headroom) && c.findings.empty() &&
                                                      part == Part::issue && busy > *c.time * 0.7;
  return by_issue ? "Only fewer instructions can make it much faster: less arithmetic, simpler indexing, or "
                    "faster forms of division and the special functions."
                  : "";
}

void add_counted_steps(const Judgement& c, std::vector<Step>& steps) {
  const KernelCounts& counts = *c.seen.counts;
  const Bytes requested = counts.requested(AccessKind::load) + counts.requested(AccessKind::store) +
                          counts.requested(AccessKind::atomic) * 2;
  if (requested > counts.needed() * 1.05 && counts.needed() > Bytes(0)) {
    steps.push_back({"requested", to_text(requested),
                     fmt::format("by all its loads and stores: {} what it needs",
                                 times_text(requested / counts.needed()))});
  }
  if (!c.is(Outcome::headroom) || !c.cost->knows_units()) return;
  const auto [part, busy] = c.cost->busiest(counts);
  const double share = busy / *c.time;
  steps.push_back(
      {"busiest", percent(share),
       fmt::format("of its time would go on {}, by a model of the counts{}", part_text(part, c.on_gpu()),
                   share < 0.3 ? ", which leaves most of the time unexplained" : "")});
}

}  // namespace headroom
