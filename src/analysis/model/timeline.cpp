#include "analysis/model/timeline.hpp"

#include <algorithm>
#include <numeric>

namespace headroom {

int element_bytes(Element element) {
  constexpr std::array<int, 15> sizes = {0, 1, 1, 2, 4, 8, 1, 1, 2, 2, 4, 8, 4, 8, 16};
  static_assert(sizes.size() == enum_names(Element{}).size());
  return sizes.at(static_cast<std::size_t>(element));
}

double TracedTensor::elements() const {
  double count = 1;
  for (const std::int64_t side : shape) count *= static_cast<double>(side);
  return count;
}

std::uint16_t Timeline::add_queue(const TracedQueue& queue) {
  if (queues.size() < most_queues) queues.push_back(queue);
  return static_cast<std::uint16_t>(queues.size() - 1);
}

void Timeline::sort_operators() {
  std::vector<std::uint32_t> order(operators.size());
  std::iota(order.begin(), order.end(), 0U);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::uint32_t a, std::uint32_t b) { return operators[a].start < operators[b].start; });
  std::vector<std::uint32_t> places(order.size());
  for (std::uint32_t place = 0; place < order.size(); ++place) places[order[place]] = place;
  const auto move = [&](std::uint32_t& index) { index = index < places.size() ? places[index] : no_index; };
  std::vector<TracedOperator> sorted;
  sorted.reserve(order.size());
  for (const std::uint32_t index : order) {
    TracedOperator& op = sorted.emplace_back(operators[index]);
    move(op.parent);
    move(op.forward);
    if (op.parent >= places[index]) op.parent = no_index;
  }
  operators = std::move(sorted);
  for (Call& call : calls) move(call.op);
}

std::uint32_t Timeline::first_call_from(Nanos time) const {
  const auto found =
      std::partition_point(calls.begin(), calls.end(), [&](const Call& call) { return call.start < time; });
  return static_cast<std::uint32_t>(found - calls.begin());
}

std::uint32_t Timeline::call_during_or_after(const TracedSpan& span) const {
  // Other threads' calls lie between, and the search past them must stay short.
  constexpr std::size_t reach = 4096;
  const auto after = std::upper_bound(calls.begin(), calls.end(), span.start,
                                      [](Nanos time, const Call& call) { return time < call.start; });
  const auto middle = static_cast<std::size_t>(after - calls.begin());
  for (std::size_t index = middle; index-- > middle - std::min(middle, reach);) {
    if (calls[index].thread != span.thread) continue;
    if (calls[index].end >= span.start) return static_cast<std::uint32_t>(index);
    break;
  }
  for (std::size_t index = middle; index < std::min(calls.size(), middle + reach); ++index) {
    if (calls[index].thread == span.thread) return static_cast<std::uint32_t>(index);
  }
  return no_index;
}

std::uint32_t Timeline::call_during(const TracedSpan& span) const {
  const std::uint32_t index = call_during_or_after(span);
  return index != no_index && calls[index].start <= span.start ? index : no_index;
}

}  // namespace headroom
