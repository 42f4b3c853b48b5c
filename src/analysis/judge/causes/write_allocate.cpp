// A CPU's ordinary store first reads the line that it overwrites.

#include <algorithm>
#include <set>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::write_allocate {
namespace {

/// The bytes that are stored to arrays which the kernel does not read anyway.
Bytes stored_unread(const KernelCounts& counts) {
  std::set<std::string> loaded;
  for (const LineCounts& line : counts.lines) {
    for (const AccessCounts& access : line.accesses) {
      if (access.is(Space::global, AccessKind::load)) loaded.insert(access.array);
    }
  }
  const auto unread = [&](const AccessCounts& access) {
    return loaded.count(access.array) == 0 ? access.requested().value() : 0;
  };
  return std::min(counts.written, Bytes(counts.total(Space::global, AccessKind::store, unread)));
}

/// The traffic with those reads, over that without.
double traffic_factor(const Judgement& c) {
  if (c.cost) {
    const bool streams = c.is(Outcome::headroom) && !c.expected->bound_by_arithmetic;
    return streams ? 1 + stored_unread(*c.seen.counts) / *c.seen.bytes : 1;
  }
  const Op op = c.seen.op;
  const bool stores = op == Op::fill || op == Op::copy || op == Op::scale || op == Op::add || op == Op::triad;
  return stores ? (arrays_moved(op) + 1.0) / arrays_moved(op) : 1;
}

Found from_number(const Judgement& c) {
  const double factor = traffic_factor(c);
  if (c.on_gpu() || factor < notable_gain || !c.seen.rate || !c.expected || c.expected->from_cache) return {};
  if (!c.is(Outcome::headroom) && !c.is(Outcome::at_limit)) return {};

  // A figure that would then exceed what is attainable was made with streaming stores.
  if (*c.time / factor < c.expected->total().low) return {};
  const bool explains_it = c.slowdown() / factor <= 1 / healthy_share;
  evidence::ReadBeforeWrite reads = {factor, *c.seen.rate * factor};
  if (c.peak) reads.share_of_peak = reads.carried / c.peak->rate;
  return Finding{explains_it ? Odds::very_likely : Odds::remote, reads, Fix::stream_stores,
                 c.seen.time ? std::optional(*c.seen.time * (1 - 1 / factor)) : std::nullopt};
}

}  // namespace

Rules rules() { return Rules(from_number); }

}  // namespace headroom::causes::write_allocate
