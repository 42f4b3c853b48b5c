#include "machine/backends/tally/tally.hpp"

#include <algorithm>
#include <bitset>
#include <tuple>
#include <unordered_map>

namespace headroom {
namespace {

constexpr int word_size = 4;

std::int64_t floor_of(std::int64_t offset, std::int64_t unit) {
  return (offset >= 0 ? offset : offset - unit + 1) / unit;
}

double whole_units(std::int64_t bytes, std::int64_t unit) {
  const std::int64_t units = (bytes + unit - 1) / unit;
  return static_cast<double>(units);
}

/// The offsets of some lanes of a request.
class Offsets {
 public:
  void add(std::int64_t offset) { values_[count_++] = offset; }
  void sort() { std::sort(values_.begin(), values_.begin() + count_); }
  int count() const { return count_; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + count_; }

  /// Calls `visit` with each run of units that the sorted accesses touch. No unit comes twice.
  template <class Visit>
  void each_run(int width, std::int64_t unit, Visit visit) const {
    std::int64_t done = INT64_MIN;
    for (const std::int64_t offset : *this) {
      const std::int64_t first = std::max(done, floor_of(offset, unit));
      done = floor_of(offset + width - 1, unit) + 1;
      if (done > first) visit(first, done);
    }
  }

  std::int64_t distinct(int width, std::int64_t unit) const {
    std::int64_t units = 0;
    each_run(width, unit, [&](std::int64_t first, std::int64_t past) { units += past - first; });
    return units;
  }

 private:
  std::array<std::int64_t, warp_threads> values_{};
  int count_ = 0;
};

Offsets offsets_in(const WarpRequest& request, std::uint32_t mask) {
  Offsets offsets;
  for (int lane = 0; lane < warp_threads; ++lane) {
    if ((mask >> lane & 1U) != 0) offsets.add(request.offset[lane]);
  }
  offsets.sort();
  return offsets;
}

/// Lanes that read or write one word share a pass, but atomics on it take turns.
int fullest_bank(const Offsets& offsets, const WarpRequest& request) {
  std::array<int, shared_banks> words{};
  const auto add = [&](std::int64_t first, std::int64_t past) {
    for (std::int64_t word = first; word < past; ++word) ++words[word & (shared_banks - 1)];
  };
  if (request.kind != AccessKind::atomic) {
    offsets.each_run(request.width, word_size, add);
  } else {
    for (const std::int64_t offset : offsets) add(offset / word_size, offset / word_size + 1);
  }
  return *std::max_element(words.begin(), words.end());
}

/// Wide accesses go in half or quarter warps, each with conflicts of its own.
double shared_passes(const WarpRequest& request, std::uint32_t mask, const Offsets& all, double least) {
  double by_parts = least;
  const int lanes = request.width == 16 ? 8 : request.width == 8 ? 16 : warp_threads;
  for (int first = 0; lanes < warp_threads && first < warp_threads; first += lanes) {
    const Offsets part = offsets_in(request, mask & (((1U << lanes) - 1) << first));
    by_parts += std::max(0, fullest_bank(part, request) - 1);
  }
  return std::max<double>(by_parts, fullest_bank(all, request));
}

}  // namespace

/// Which bytes behind one pointer have been read and written.
class ByteMap {
 public:
  void reach(const Offsets& offsets, const WarpRequest& request) {
    const auto first = static_cast<double>(*offsets.begin());
    const auto end = static_cast<double>(offsets.end()[-1] + request.width);
    widen(reached_, found_.first, found_.end, first, end);
    if (request.kind != AccessKind::load) widen(stored_, found_.first_written, found_.write_end, first, end);
  }

  /// Gives the sectors that are new to the request's block.
  int mark(const Offsets& offsets, const WarpRequest& request) {
    int fresh = 0;
    std::int64_t current = INT64_MIN;
    std::uint32_t others = 0;
    offsets.each_run(request.width, 1, [&](std::int64_t first, std::int64_t past) {
      for (std::int64_t number = floor_of(first, sector_bytes); number * sector_bytes < past; ++number) {
        Sector& sector = sector_at(number);
        const std::int64_t start = number * sector_bytes;
        const auto below = [&](std::int64_t offset) {
          return static_cast<std::uint32_t>(
              (std::uint64_t{1} << std::clamp<std::int64_t>(offset - start, 0, sector_bytes)) - 1);
        };
        const std::uint32_t bytes = below(past) & ~below(first);
        if (number != current) {
          std::uint32_t& last_block = sector.last_block[static_cast<int>(request.kind)];
          const bool is_new = last_block != static_cast<std::uint32_t>(request.block + 1);
          last_block = static_cast<std::uint32_t>(request.block + 1);
          fresh += is_new ? 1 : 0;
          others = is_new && request.kind == AccessKind::store ? sector.written : 0;
          current = number;
        }
        if (others != 0) found_.overwritten += bits_in(others & bytes);
        if (request.kind != AccessKind::store) sector.read |= bytes;
        if (request.kind != AccessKind::load) sector.written |= bytes;
      }
    });
    return fresh;
  }

  Footprint add_to(KernelCounts& counts) const {
    Footprint all = found_;
    for (const auto& page : pages_) {
      for (const Sector& sector : page.second) {
        all.read += bits_in(sector.read);
        all.written += bits_in(sector.written);
        if (sector.read != 0) counts.read_in_sectors += Bytes(sector_bytes);
        if (sector.written != 0) counts.written_in_sectors += Bytes(sector_bytes);
      }
    }
    counts.read += Bytes(all.read);
    counts.written += Bytes(all.written);
    return all;
  }

 private:
  static constexpr std::int64_t page_sectors = 32;
  struct Sector {
    std::uint32_t read = 0;
    std::uint32_t written = 0;
    std::array<std::uint32_t, 3> last_block{};  ///< By kind, counted from 1.
  };
  using Page = std::array<Sector, page_sectors>;

  static double bits_in(std::uint32_t bits) { return static_cast<double>(std::bitset<32>(bits).count()); }

  static void widen(bool& any, double& first, double& end, double from, double to) {
    first = any ? std::min(first, from) : from;
    end = any ? std::max(end, to) : to;
    any = true;
  }

  Sector& sector_at(std::int64_t number) {
    const std::int64_t page = floor_of(number, page_sectors);
    if (last_page_ == nullptr || page != last_number_) last_page_ = &pages_[page];
    last_number_ = page;
    return (*last_page_)[number - page * page_sectors];
  }

  std::unordered_map<std::int64_t, Page> pages_;
  Page* last_page_ = nullptr;
  std::int64_t last_number_ = 0;
  Footprint found_;
  bool reached_ = false;
  bool stored_ = false;
};

struct Tally::State {
  std::vector<std::string> names;
  std::vector<ByteMap> maps;  ///< Dynamic shared memory, the file's variables, then the parameters.
  std::vector<LineCounts> lines;
  std::map<std::pair<std::string, int>, std::size_t> line_numbers;
  std::map<std::tuple<std::size_t, Space, AccessKind, int, int>, std::size_t> access_numbers;
  std::map<std::pair<const ByteMap*, std::size_t>, std::unordered_map<std::int64_t, double>> atomics;

  ByteMap& map_of(int parameter) { return maps.at(parameter - WarpRequest::dynamic_shared); }

  AccessCounts& counts_of(const WarpRequest& request, int parameter) {
    std::vector<AccessCounts>& accesses = lines.at(request.line).accesses;
    const auto [found, is_new] = access_numbers.try_emplace(
        {request.line, request.space, request.kind, request.width, parameter}, accesses.size());
    if (is_new)
      accesses.push_back(
          {request.space, request.kind, request.width, parameter < 0 ? "" : names.at(parameter)});
    return accesses[found->second];
  }

  /// The lanes of a request that go through one pointer.
  void add(const WarpRequest& request, int parameter, std::uint32_t mask, bool opens_request) {
    const Offsets offsets = offsets_in(request, mask);
    AccessCounts& counts = counts_of(request, parameter);
    const std::int64_t bytes = offsets.distinct(request.width, 1);
    counts.requests += opens_request ? 1 : 0;
    counts.threads += offsets.count();
    if (request.space == Space::local) return;
    ByteMap& map = map_of(parameter);
    map.reach(offsets, request);
    // Even a broadcast of 16 bytes takes a pass for each half of the warp.
    const bool in_halves =
        request.space == Space::shared && request.width == 16 && (mask >> 16U) != 0 && (mask & 0xFFFFU) != 0;
    const double least_passes = std::max(whole_units(bytes, cache_line_bytes), in_halves ? 2.0 : 1.0);
    counts.least_passes += least_passes;
    if (request.space == Space::shared) {
      counts.passes += shared_passes(request, mask, offsets, least_passes);
      return;
    }
    counts.passes += static_cast<double>(offsets.distinct(request.width, cache_line_bytes));
    if (request.space == Space::constant && parameter < 0) return;
    counts.sectors += static_cast<double>(offsets.distinct(request.width, sector_bytes));
    counts.least_sectors += whole_units(bytes, sector_bytes);
    counts.block_sectors += map.mark(offsets, request);
    if (request.kind != AccessKind::atomic) return;
    auto& by_address = atomics[{&map, request.line}];
    for (const std::int64_t offset : offsets)
      counts.on_one_address = std::max(counts.on_one_address, ++by_address[offset]);
  }
};

Tally::Tally(std::vector<std::string> parameter_names) : state_(std::make_unique<State>()) {
  state_->maps.resize(parameter_names.size() + 2);
  state_->names = std::move(parameter_names);
}

Tally::~Tally() = default;

std::size_t Tally::line(const SourceLine& source) {
  const auto [found, is_new] =
      state_->line_numbers.try_emplace({source.file, source.line}, state_->lines.size());
  if (is_new) state_->lines.emplace_back().source = source;
  return found->second;
}

LineCounts& Tally::sums(std::size_t line) { return state_->lines.at(line); }

void Tally::add(const WarpRequest& request) {
  for (std::uint32_t left = request.mask; left != 0;) {
    const int parameter = request.parameter[__builtin_ctz(left)];
    std::uint32_t alike = 0;
    for (int lane = 0; lane < warp_threads; ++lane)
      alike |= request.parameter[lane] == parameter ? 1U << lane : 0;
    state_->add(request, parameter, left & alike, left == request.mask);
    left &= ~alike;
  }
}

Tallied Tally::result() const {
  Tallied tallied;
  for (const auto& [source, number] : state_->line_numbers) {
    const LineCounts& counts = state_->lines[number];
    if (counts.instructions > 0 || !counts.accesses.empty()) tallied.counts.lines.push_back(counts);
  }
  for (const ByteMap& map : state_->maps) tallied.footprints.push_back(map.add_to(tallied.counts));
  tallied.dynamic_shared_bytes = tallied.footprints.front().end;
  tallied.footprints.erase(tallied.footprints.begin(), tallied.footprints.begin() + 2);
  return tallied;
}

}  // namespace headroom
