#include "machine/backends/cuda/ptx/recording.hpp"

#include <algorithm>
#include <map>

namespace headroom::ptx {
namespace {

/// No index of 32 bits into elements of 16 bytes goes further.
constexpr std::uint64_t furthest_overrun = std::uint64_t{1} << 36U;
constexpr int widest_access = 16;

/// Each site's width in the machine code, or 0 if it has become part of another. ptxas joins neighbouring
/// accesses to shared memory where it knows their alignment, which is taken to be where all were aligned.
std::vector<int> machine_widths(const std::vector<Site>& sites, const Recording& recording) {
  std::vector<std::uint64_t> address_bits(sites.size());
  for (const Record* record : recording.records) {
    if (sites[record->site].run < 0) continue;
    for (std::uint32_t left = record->active; left != 0; left &= left - 1)
      address_bits[record->site] |= record->addresses[__builtin_ctz(left)];
  }
  std::vector<int> widths;
  std::map<std::pair<int, std::int64_t>, std::size_t> by_offset;
  for (const Site& site : sites) {
    if (site.run >= 0) by_offset.emplace(std::pair(site.run, site.access.offset), widths.size());
    widths.push_back(site.access.width);
  }
  for (int width = 4; width < widest_access; width *= 2) {
    for (const auto& [key, site] : by_offset) {
      const auto next = by_offset.find({key.first, key.second + width});
      if (next == by_offset.end() || widths[site] != width || widths[next->second] != width) continue;
      if (address_bits[site] % (std::uint64_t{2} * width) != 0) continue;
      widths[site] *= 2;
      widths[next->second] = 0;
    }
  }
  return widths;
}

Space space_named(const std::string& name) {
  return name == "shared"  ? Space::shared
         : name == "local" ? Space::local
         : name == "const" ? Space::constant
                           : Space::global;
}

/// How the tally knows an array.
struct ArrayView {
  Extent extent;
  Space space = Space::global;
  int parameter = WarpRequest::no_parameter;
  std::uint64_t origin = 0;
};

std::vector<ArrayView> views_of(const Instrumented& copy, const Recording& recording) {
  std::vector<ArrayView> views;
  for (std::size_t index = 0; index < copy.parameters; ++index)
    views.push_back(
        {recording.extents[index], Space::global, static_cast<int>(index), recording.pointers[index]});
  // The variables of one space are laid end to end, each at its place in a cache line.
  std::map<Space, std::uint64_t> used;
  for (const Variable& variable : copy.variables) {
    ArrayView view{recording.extents[views.size()], space_named(variable.space)};
    view.origin = view.extent.begin;
    if (!variable.bytes) view.parameter = WarpRequest::dynamic_shared;
    if (variable.bytes) {
      view.origin -= used[view.space] + view.extent.begin % cache_line_bytes;
      used[view.space] += (*variable.bytes / cache_line_bytes + 2) * cache_line_bytes;
    }
    views.push_back(view);
  }
  return views;
}

class RecordingReader {
 public:
  RecordingReader(const Instrumented& copy, const std::vector<std::string>& files, const Recording& recording,
                  Tally& tally)
      : copy_(copy), files_(files), recording_(recording), tally_(tally), views_(views_of(copy, recording)) {}

  CountEnd read() {
    for (std::size_t index = 0; index < copy_.stretches.size(); ++index) {
      Runs runs = recording_.runs[index];
      if (copy_.stretches[index].predicated)
        runs.warps = std::max(runs.warps, recording_.runs[index - 1].warps);
      if (runs.warps > 0) add_runs(copy_.stretches[index], runs);
    }
    std::vector<std::size_t> lines;
    for (const Site& site : copy_.sites) lines.push_back(line_of(site.place));
    const std::vector<int> widths = machine_widths(copy_.sites, recording_);
    for (const Record* record : recording_.records)
      add_request(*record, lines[record->site], widths[record->site]);
    return end_;
  }

 private:
  std::size_t line_of(Place place) {
    return tally_.line(place.line == 0 ? SourceLine() : SourceLine{files_[place.file], place.line});
  }

  void add_runs(const Stretch& stretch, const Runs& runs) {
    const auto warps = static_cast<double>(runs.warps);
    const auto threads = static_cast<double>(runs.threads);
    for (const auto& [place, work] : stretch.work) {
      LineCounts& sums = tally_.sums(line_of(place));
      sums.instructions += warps * work.instructions;
      sums.thread_instructions += threads * work.instructions;
      if (work.flops > 0) sums.flops[work.precision] += Flops(threads * work.flops);
      if (work.special) sums.special += threads;
      if (work.special && work.precision.type == DataType::fp64) sums.special_fp64 += threads;
      if (work.barrier) sums.barriers += warps;
    }
    if (!stretch.branch) return;
    LineCounts& sums = tally_.sums(line_of(*stretch.branch));
    sums.branches += warps;
    sums.divergent += static_cast<double>(runs.divergent);
  }

  /// The array that holds an address, or else the nearest.
  const ArrayView* view_at(std::uint64_t address, const Site& site) {
    const auto distance = [&](const ArrayView& view) {
      if (view.extent.begin > view.extent.end) return UINT64_MAX;
      return address < view.extent.begin ? view.extent.begin - address
                                         : address + 1 - std::min(address + 1, view.extent.end);
    };
    if (site.parameter >= 0) {
      last_ = &views_[site.parameter];
    } else if (last_ == nullptr || distance(*last_) != 0) {
      const auto nearest =
          std::min_element(views_.begin(), views_.end(),
                           [&](const ArrayView& a, const ArrayView& b) { return distance(a) < distance(b); });
      last_ = nearest == views_.end() ? nullptr : &*nearest;
    }
    return last_ != nullptr && distance(*last_) < furthest_overrun ? last_ : nullptr;
  }

  void add_request(const Record& record, std::size_t line, int width) {
    const Site& site = copy_.sites[record.site];
    if (width == 0) {
      tally_.sums(line).instructions -= 1;
      tally_.sums(line).thread_instructions -= __builtin_popcount(record.active);
      if (record.skipped != 0) end_ = CountEnd::shared_overrun;
      return;
    }
    WarpRequest request{line, Space::global, site.access.kind, width, 0, record.block};
    for (std::uint32_t left = record.active; left != 0; left &= left - 1) {
      const int lane = __builtin_ctz(left);
      const std::uint64_t address = record.addresses[lane];
      const ArrayView* view = view_at(address, site);
      if ((record.skipped >> lane & 1U) != 0 && !overruns_a_buffer(address, site, view)) continue;
      // A generic address may lie in another space for each thread. The first thread's stands for them all.
      if (view == nullptr || (request.mask != 0 && view->space != request.space)) continue;
      request.space = view->space;
      request.mask |= 1U << lane;
      request.parameter[lane] = view->parameter;
      request.offset[lane] = static_cast<std::int64_t>(address - view->origin);
    }
    if (request.mask != 0) tally_.add(request);
  }

  /// Of an access that was skipped. Any other reason for that ends the count.
  bool overruns_a_buffer(std::uint64_t address, const Site& site, const ArrayView* view) {
    const bool in_global = space_named(site.access.space) == Space::global;
    if (!in_global || (view != nullptr && view->parameter < 0)) {
      end_ = CountEnd::shared_overrun;
    } else if (view == nullptr) {
      end_ = CountEnd::wild_access;
    } else if (address % site.access.width != 0) {
      end_ = CountEnd::misaligned;
    } else {
      return true;
    }
    return false;
  }

  const Instrumented& copy_;
  const std::vector<std::string>& files_;
  const Recording& recording_;
  Tally& tally_;
  const std::vector<ArrayView> views_;
  const ArrayView* last_ = nullptr;
  CountEnd end_ = CountEnd::finished;
};

}  // namespace

CountEnd tell_tally(const Instrumented& copy, const std::vector<std::string>& files,
                    const Recording& recording, Tally& tally) {
  return RecordingReader(copy, files, recording, tally).read();
}

}  // namespace headroom::ptx
