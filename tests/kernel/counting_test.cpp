#include <gtest/gtest.h>

#include <random>
#include <set>

#include "analysis/model/text.hpp"
#include "machine/backends/tally/tally.hpp"
#include "machine/kernel/scaling_law.hpp"
#include "machine/system/compile_failure.hpp"

namespace headroom {
namespace {

WarpRequest strided_request(Space space, AccessKind kind, int width, int stride) {
  WarpRequest request{0, space, kind, width, ~0U};
  for (int lane = 0; lane < warp_threads; ++lane) request.offset[lane] = std::int64_t{lane} * stride;
  return request;
}

Tallied tally_of(const std::vector<WarpRequest>& requests) {
  Tally tally({"p"});
  tally.line({"k.cl", 1});
  for (const WarpRequest& request : requests) tally.add(request);
  return tally.result();
}

TEST(KernelTally, SharedPassesAreTheWordsInTheFullestBank) {
  const std::tuple<AccessKind, int, int, double> cases[] = {
      {AccessKind::load, 4, 4, 1},     {AccessKind::load, 4, 0, 1},   {AccessKind::load, 4, 8, 2},
      {AccessKind::store, 4, 128, 32}, {AccessKind::load, 4, 132, 1}, {AccessKind::load, 16, 16, 4},
      {AccessKind::load, 16, 0, 2},    {AccessKind::load, 1, 1, 1},   {AccessKind::atomic, 4, 0, 32}};
  for (const auto& [kind, width, stride, passes] : cases) {
    const Tallied tallied = tally_of({strided_request(Space::shared, kind, width, stride)});
    EXPECT_EQ(tallied.counts.lines.at(0).accesses.at(0).passes, passes) << width << " by " << stride;
    EXPECT_EQ(tallied.counts.needed(), Bytes(0));
  }
}

TEST(KernelTally, BytesAndSectorsAreThoseOfAPlainSet) {
  std::mt19937 random(5);
  std::vector<WarpRequest> requests;
  std::set<std::int64_t> bytes;
  double sectors = 0;
  for (int round = 0; round < 100; ++round) {
    WarpRequest request{0, Space::global, AccessKind::load, 12, static_cast<std::uint32_t>(random())};
    std::set<std::int64_t> own_sectors;
    for (int lane = 0; lane < warp_threads; ++lane) {
      request.offset[lane] = static_cast<std::int64_t>(random() % 40000) - 3200;
      for (int byte = 0; byte < request.width && (request.mask >> lane & 1U) != 0; ++byte) {
        bytes.insert(request.offset[lane] + byte);
        own_sectors.insert((request.offset[lane] + byte + 3200) / sector_bytes);
      }
    }
    sectors += static_cast<double>(own_sectors.size());
    requests.push_back(request);
  }
  const Tallied tallied = tally_of(requests);
  EXPECT_EQ(tallied.footprints[0].read, bytes.size());
  EXPECT_EQ(tallied.footprints[0].first, *bytes.begin());
  EXPECT_EQ(tallied.footprints[0].end, *bytes.rbegin() + 1);
  const AccessCounts& access = tallied.counts.lines.at(0).accesses.at(0);
  EXPECT_EQ(access.sectors, sectors);
  EXPECT_EQ(Bytes(access.block_sectors * sector_bytes), tallied.counts.read_in_sectors);
}

TEST(KernelTally, OnlyAnotherBlockOverwrites) {
  const WarpRequest store = strided_request(Space::global, AccessKind::store, 4, 4);
  WarpRequest later = store;
  later.block = 1;
  EXPECT_EQ(tally_of({store, store}).footprints[0].overwritten, 0);
  EXPECT_EQ(tally_of({store, later}).footprints[0].overwritten, 128);
}

template <class Count>
Law law_of_side(Count count) {
  std::vector<Extents> sizes;
  std::vector<double> values;
  for (const double side : {64, 128, 256}) {
    sizes.push_back({side, side, 1, 1, 1});
    values.push_back(count(side));
  }
  return fit_law(sizes, values);
}

TEST(KernelLaw, UsualCountsAreScaledWithinOnePercent) {
  const std::function<double(double)> counts[] = {[](double s) { return 3 * s; },
                                                  [](double s) { return (s - 2) * (s - 2); },
                                                  [](double s) { return s * s * (s + 1) / 2; },
                                                  [](double s) { return 2 * s * s * s + 900 * s * s; },
                                                  [](double s) { return 8 * s * std::log2(s); },
                                                  [](double /*s*/) { return 256.0; }};
  for (const auto& count : counts) {
    const Law law = law_of_side(count);
    EXPECT_TRUE(law.holds()) << count(64);
    EXPECT_NEAR(law.at({8192, 8192, 1, 1, 1}) / count(8192), 1, 0.01) << count(64);
  }
}

TEST(KernelLaw, TheFurtherSizeRefutesALaw) {
  EXPECT_FALSE(law_of_side([](double s) { return std::min(s, 150.0); }).holds());
  EXPECT_FALSE(law_of_side([](double s) { return 100 * std::sqrt(s); }).exact());
}

TEST(KernelLaw, NoiseNeverBecomesAFasterTerm) {
  std::mt19937 random(11);
  std::normal_distribution<double> noise(1, 0.03);
  for (int round = 0; round < 500; ++round) {
    const Law law = law_of_side([&](double s) { return std::round(20 * s * noise(random)); });
    EXPECT_NEAR(law.at({1e6, 1e6, 1, 1, 1}) / 20e6, 1, 0.25);
  }
}

TEST(KernelLaw, UnequalSidesAreToldApart) {
  const std::vector<Extents> sizes = {
      {64, 32, 1, 1, 1}, {32, 64, 1, 1, 1}, {32, 32, 1, 1, 1}, {64, 64, 1, 1, 1}, {128, 128, 1, 1, 1}};
  std::vector<double> values;
  values.reserve(sizes.size());
  for (const Extents& size : sizes) values.push_back(size[0] * size[1] + 3 * size[1]);
  EXPECT_EQ(fit_law(sizes, values).at({1000, 7, 1, 1, 1}), 7021);
}

TEST(KernelCompileFailure, GivesTheFirstErrorAndItsFlag) {
  const std::pair<const char*, const char*> cases[] = {
      {"k.cl:1:10: fatal error: 'a/b.h' file not found", "holds a/b.h with -I"},
      {"k.cu:3:10: fatal error: b.h: No such file or directory", "holds b.h with -I"},
      {"k.cu(3): catastrophic error: could not open source file \"b.h\"", "holds b.h with -I"},
      {"k.cu(9): error: identifier \"TILE\" is undefined", "-D TILE=VALUE"},
      {"error: k.cl:2:3: unknown type name 'REAL'\nerror: k.cl:4:3: use of undeclared identifier 'x'",
       "give -D REAL=TYPE."}};
  for (const auto& [log, flag] : cases) {
    const std::string message = compile_failure("k", log).what();
    EXPECT_TRUE(contains(message, flag)) << message;
    EXPECT_FALSE(contains(message, "k.cl:4"));
  }
}

}  // namespace
}  // namespace headroom
