#include "machine/backends/opencl/simulator/warps.hpp"

#include <algorithm>
#include <tuple>

namespace headroom::simulator {
namespace {

auto site_of(const Access& access) { return std::tie(access.line, access.bytes, access.space, access.kind); }

struct Lane {
  const ItemTrace* trace;
  std::size_t number;
  std::size_t turn = 0;
  std::size_t next_access = 0;
  int depth = 0;

  bool ended() const { return turn == trace->path.size(); }
  /// The lanes that are deepest in calls, and then earliest in the code, run first.
  std::pair<int, std::uint32_t> place() const { return {-depth, trace->path[turn]}; }
  const Access* pending() const {
    return next_access < trace->accesses.size() && trace->accesses[next_access].turn == turn
               ? &trace->accesses[next_access]
               : nullptr;
  }
};

void send(RequestHead head, const Access& site, const std::vector<Place>& places, Counted& counted) {
  std::tie(head.line, head.bytes, head.space, head.kind) = site_of(site);
  counted.requests.append(reinterpret_cast<const char*>(&head), sizeof head);
  counted.requests.append(reinterpret_cast<const char*>(places.data()), places.size() * sizeof(Place));
}

/// Lanes that run one stretch make the same accesses in the same order, unless one is to private memory.
void send_requests(const std::vector<Lane*>& active, RequestHead head, Counted& counted) {
  std::vector<Place> places;
  for (const Lane* leader : active) {
    while (const Access* site = leader->pending()) {
      head.mask = 0;
      places.clear();
      for (Lane* lane : active) {
        if (lane->pending() == nullptr || site_of(*lane->pending()) != site_of(*site)) continue;
        head.mask |= 1U << lane->number;
        places.push_back(lane->trace->accesses[lane->next_access++].place);
      }
      send(head, *site, places, counted);
    }
  }
}

void add_sums(const CodeMap::Stretch& stretch, const std::vector<Lane*>& active, Counted& counted) {
  const auto lanes = static_cast<double>(active.size());
  for (const auto& [line, once] : stretch.once) {
    LineSums& sums = counted.lines[line].sums;
    sums.warp_instructions += once.item_instructions;
    sums.item_instructions += once.item_instructions * lanes;
    for (std::size_t type = 0; type < sums.flops.size(); ++type) sums.flops[type] += once.flops[type] * lanes;
    sums.special += once.special * lanes;
    sums.special_fp64 += once.special_fp64 * lanes;
    sums.barriers += once.barriers;
  }
  if (!stretch.branches) return;
  LineSums& sums = counted.lines[stretch.last_line].sums;
  sums.branches += 1;
  const auto part_ways = [](const Lane* one, const Lane* other) {
    return !one->ended() && !other->ended() && one->place() != other->place();
  };
  if (std::adjacent_find(active.begin(), active.end(), part_ways) != active.end())
    sums.divergent_branches += 1;
}

void replay_warp(const CodeMap& code, std::vector<Lane> lanes, const RequestHead& head, Counted& counted) {
  for (std::vector<Lane*> active;; active.clear()) {
    for (Lane& lane : lanes) {
      if (lane.ended()) continue;
      if (!active.empty() && lane.place() < active.front()->place()) active.clear();
      if (active.empty() || lane.place() == active.front()->place()) active.push_back(&lane);
    }
    if (active.empty()) return;
    const CodeMap::Stretch& stretch = code.stretches()[active.front()->place().second];
    send_requests(active, head, counted);
    for (Lane* lane : active) {
      ++lane->turn;
      lane->depth += stretch.depth_change;
    }
    add_sums(stretch, active, counted);
  }
}

}  // namespace

void replay_group(const CodeMap& code, const std::vector<ItemTrace>& items, std::vector<Access> copies,
                  std::uint64_t group, Counted& counted) {
  for (std::size_t first = 0; first < items.size(); first += std::size_t{warp_threads}) {
    std::vector<Lane> lanes;
    for (std::size_t item = first; item < std::min(items.size(), first + std::size_t{warp_threads}); ++item)
      lanes.push_back({&items[item], item - first});
    replay_warp(code, std::move(lanes), {group}, counted);
  }
  // A device shares a copy's elements among the work items in turn.
  std::stable_sort(copies.begin(), copies.end(),
                   [](const Access& one, const Access& other) { return site_of(one) < site_of(other); });
  for (auto next = copies.begin(); next != copies.end();) {
    const Access& site = *next;
    RequestHead head{group};
    std::vector<Place> places;
    for (;
         next != copies.end() && places.size() < std::size_t{warp_threads} && site_of(*next) == site_of(site);
         ++next) {
      head.mask |= 1U << places.size();
      places.push_back(next->place);
    }
    send(head, site, places, counted);
  }
  ++counted.groups;
}

}  // namespace headroom::simulator
