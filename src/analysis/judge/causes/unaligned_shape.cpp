// A side of a product misses the alignment of the fast kernels, or just starts another wave of tiles.

#include "analysis/judge/program/operator_fix.hpp"
#include "analysis/judge/program/replacements.hpp"
#include "analysis/judge/rules.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/product.hpp"

namespace headroom::causes::unaligned_shape {
namespace {

Found from_alignment(const Judgement& c) {
  if (!c.seen.shape || !c.product || !c.compute || !c.compute->precision.tensor || !c.expected) return {};
  const model::Product& product = *c.product;
  const bool known = c.mended && aligned(product) != product && *c.mended == aligned(product);
  if (!c.is(Outcome::headroom) && !(known && !c.time)) return {};
  // Stored by columns, as BLAS has it, M is a contiguous side too.
  model::Product by_columns = product;
  if (aligned(product) == product && !product.a_transposed) by_columns.a_transposed = true;
  const ProductShape padded = aligned(by_columns);
  if (padded == product || std::min(product.m, product.n) == 1 || c.slowdown() > 30) return {};
  const bool by_m = by_columns.a_transposed != product.a_transposed;
  if (!known && (!c.expected->bound_by_arithmetic || (by_m && c.slowdown() < 1.7))) return {};
  const auto better = predict(product.in_shape(padded), {c.seen.timing}, c.device);
  if (!better) return {};
  Odds odds = by_m ? Odds::plausible : Odds::likely;
  if (known) odds = !c.time || c.flaw_explains_it() ? Odds::shown : Odds::very_likely;
  Finding found = {odds, evidence::UnalignedSides{product, padded, product.type, better->typical(), by_m},
                   Fix::pad_shape};
  if (c.time && *c.time > better->typical()) found.saving = *c.time - better->typical();
  return found;
}

Found from_waves(const Judgement& c) {
  if (!c.is(Outcome::headroom) || !c.seen.shape || !c.mended) return {};
  const auto wave = extra_wave(*c.product, c.spec());
  if (!wave || wave->trimmed != *c.mended || c.slowdown() > 10) return {};
  const auto& trimmed = c.expected;
  const bool explains_it = c.slowdown() <= wave->waves / wave->trimmed_waves;
  const evidence::LastWave seen = {wave->trimmed, wave->tile_rows,     wave->tile_columns, wave->tiles,
                                   wave->waves,   wave->trimmed_waves, trimmed->typical()};
  return Finding{explains_it ? Odds::very_likely : Odds::plausible, seen, Fix::pad_shape,
                 *c.time - trimmed->typical()};
}

model::Operator with_aligned_sides(model::Operator work) {
  for (model::Product& product : work.products) product = product.in_shape(aligned(product));
  return work;
}

/// What is left of a product once its sides are aligned.
double share_when_aligned(const Program& program, const program::OperatorKind& kind) {
  if (kind.family != Family::product) return 1;
  if (!kind.work || kind.work->products.empty()) {
    // CUTLASS names a kernel by the elements that it loads at once. Half is a cautious guess at the loss.
    const std::string& name = program.trace.work_types[kind.parts.back()].name;
    const bool narrow_loads =
        contains(name, "tensorop") && (contains(name, "_align1>") || contains(name, "_align2>"));
    return narrow_loads ? 0.5 : 1;
  }
  const model::Operator padded = with_aligned_sides(*kind.work);
  if (padded.products.front() == kind.work->products.front()) return 1;
  const std::optional<Nanos> timed = program::timed_replacement(program.trace, padded);
  const auto before = timed ? kind.typical : tuned_time(program, kind, *kind.work);
  const auto after = timed ? timed : tuned_time(program, kind, padded);
  if (!before || !after || to_seconds(*before) < to_seconds(*after) * notable_gain) return 1;
  return to_seconds(*after) / to_seconds(std::max<Nanos>(1, kind.typical));
}

std::optional<Proposal> from_timeline(const Program& program) {
  std::vector<double> shares;
  for (const program::OperatorKind& kind : program.operators.kinds)
    shares.push_back(share_when_aligned(program, kind));
  program::OperatorFix fix(program);
  fix.scale_kinds(shares);
  const Place place = fix.changes_anything() ? fix.place() : Place();
  if (place.kinds.empty()) return {};
  double side = 0;
  if (const auto& work = program.operators.kinds[place.kinds.front()].work; work && !work->products.empty()) {
    const model::Product& worst = work->products.front();
    const ProductShape better = aligned(worst);
    side = better.k != worst.k ? worst.k : better.n != worst.n ? worst.n : worst.m;
  }
  Finding found = {side > 0 ? Odds::shown : Odds::likely,
                   evidence::UnalignedProducts{fix.times(), side},
                   Fix::pad_shape,
                   {},
                   place};
  found.timed = fix.rests_on_timings(with_aligned_sides);
  return Proposal{found, fix.edit()};
}

}  // namespace

Rules rules() { return Rules(from_alignment, from_waves, from_timeline); }

}  // namespace headroom::causes::unaligned_shape
