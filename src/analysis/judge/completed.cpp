#include "analysis/judge/completed.hpp"

#include <cmath>

#include "analysis/model/workload.hpp"

namespace headroom {
namespace {

template <class Kind>
void drop_unless_positive(std::optional<Quantity<Kind>>& quantity) {
  if (quantity && !(std::isfinite(quantity->value()) && quantity->value() > 0)) quantity.reset();
}

}  // namespace

Observation completed(Observation seen) {
  drop_unless_positive(seen.size);
  drop_unless_positive(seen.bytes);
  drop_unless_positive(seen.time);
  drop_unless_positive(seen.rate);
  drop_unless_positive(seen.flops);
  drop_unless_positive(seen.flop_rate);
  seen.bytes = bytes_moved(seen);
  if (const auto product = product_of(seen); product && !seen.flops) seen.flops = product->flops();
  if (seen.flop_rate && seen.flops && !seen.time) seen.time = *seen.flops / *seen.flop_rate;
  if (seen.flop_rate && seen.time && !seen.flops)
    seen.flops = Flops(seen.flop_rate->value() * seen.time->value());
  if (seen.op == Op::launch || crosses_host_link(seen.op)) seen.utilisation.reset();
  if (seen.op == Op::launch) {
    seen.size.reset();
    seen.rate.reset();
    seen.flops.reset();
    seen.flop_rate.reset();
    return seen;
  }
  if (!seen.bytes && seen.rate && seen.time) seen.bytes = *seen.rate * *seen.time;
  if (seen.bytes && seen.rate && !seen.time) seen.time = *seen.bytes / *seen.rate;
  if (seen.bytes && seen.time && !seen.rate) seen.rate = *seen.bytes / *seen.time;
  if (seen.flops && seen.time) seen.flop_rate = *seen.flops / *seen.time;
  if (seen.bytes && !seen.size && has_array_size(seen.op)) seen.size = *seen.bytes / size_factor(seen);
  return seen;
}

}  // namespace headroom
