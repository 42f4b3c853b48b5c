#include <gtest/gtest.h>

#include <random>

#include "machine/backends/inventory.hpp"
#include "machine/backends/managed_limit.hpp"
#include "machine/benchmarks/harness/array_size.hpp"
#include "machine/benchmarks/harness/workspace.hpp"

namespace headroom {
namespace {

DeviceSpec with_cache(DeviceKind kind, Bytes cache) {
  DeviceSpec spec{"test", kind};
  spec.caches = {{2, cache}};
  return spec;
}

TEST(MemoryPlan, NeverPassesAQuarterOfWhatIsFreeNorSixGibibytes) {
  std::mt19937 random(7);
  std::uniform_real_distribution<double> exponent(26, 41);
  for (int trial = 0; trial < 2000; ++trial) {
    const Bytes free(std::exp2(exponent(random)));
    const DeviceSpec spec = with_cache(trial % 2 == 0 ? DeviceKind::gpu : DeviceKind::cpu,
                                       Bytes(std::exp2(exponent(random) - 10)));
    const bool discrete = trial % 4 == 0;
    const MemoryPlan plan = default_plan(spec, {free, discrete ? std::optional(free) : std::nullopt});
    const Bytes taken = bytes_of(3 * plan.array_size + (discrete ? 0 : plan.host_budget));
    EXPECT_LE(taken, std::min(free / 4, gibibytes(6)));
    EXPECT_GT(plan.array_size, 0U);
  }
}

TEST(MemoryPlan, ClearsTheCacheWhereMemoryAllows) {
  EXPECT_EQ(
      default_plan(with_cache(DeviceKind::gpu, mebibytes(50)), {gibibytes(100), gibibytes(78)}).array_size,
      2ULL << 30U);
  EXPECT_EQ(default_plan(with_cache(DeviceKind::cpu, mebibytes(300)), {gibibytes(100)}).array_size,
            1200ULL << 20U);
}

TEST(MemoryPlan, AnExplicitSizeOverridesTheBudgetButMustFit) {
  const DeviceSpec spec = with_cache(DeviceKind::cpu, mebibytes(32));
  EXPECT_EQ(explicit_plan(spec, {gibibytes(10)}, gibibytes(8), 1).array_size, 8ULL << 30U);
  EXPECT_EQ(explicit_plan(spec, {gibibytes(10)}, Bytes(1001), 3).array_size, 1004U);
  EXPECT_THROW(explicit_plan(spec, {gibibytes(10)}, gibibytes(8), 3), InputError);
  EXPECT_THROW(explicit_plan(spec, {gibibytes(10), std::nullopt, 1 << 20}, mebibytes(2), 1), InputError);
}

TEST(ManagedLimit, ShrinksWithFreeMemoryAndEndsOnANearlyFullDevice) {
  EXPECT_EQ(managed_limit(gibibytes(70), gibibytes(80)), mebibytes(128));
  EXPECT_EQ(managed_limit(mebibytes(400), gibibytes(2)), mebibytes(100));
  EXPECT_EQ(managed_limit(gibibytes(4), gibibytes(80)), Bytes(0));
  // A Jetson whose page cache is full, and one whose memory really is.
  EXPECT_EQ(managed_limit(mebibytes(200), gibibytes(8), gibibytes(6)), mebibytes(128));
  EXPECT_EQ(managed_limit(mebibytes(200), gibibytes(8), mebibytes(300)), Bytes(0));
}

FoundDevice found(const std::string& id, DeviceKind kind, const std::string& name,
                  const std::string& address = "") {
  FoundDevice device{{id, {name, kind}}};
  device.description.state.pci_address = address;
  return device;
}

TEST(Inventory, AChipThatTwoBackendsReachIsOneChip) {
  std::vector<FoundDevice> devices = {found("cuda:0", DeviceKind::gpu, "A", "0000:01:00.0"),
                                      found("cuda:1", DeviceKind::gpu, "A", "0000:02:00.0"),
                                      found("cpu", DeviceKind::cpu, "B"),
                                      found("opencl:0", DeviceKind::gpu, "A", "0000:02:00.0"),
                                      found("opencl:1", DeviceKind::cpu, "pthread-B"),
                                      found("opencl:2", DeviceKind::gpu, "C"),
                                      found("opencl:3", DeviceKind::gpu, "C")};
  mark_twins(devices);
  std::vector<std::string> twins(devices.size());
  for (std::size_t index = 0; index < twins.size(); ++index)
    twins[index] = devices[index].description.same_chip_as;
  EXPECT_EQ(twins, (std::vector<std::string>{"", "", "", "cuda:1", "cpu", "", ""}));
}

}  // namespace
}  // namespace headroom
