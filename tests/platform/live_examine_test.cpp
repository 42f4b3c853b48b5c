#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "analysis/model/text.hpp"
#include "machine/system/examine.hpp"
#include "nvml/scripted_nvml.hpp"

namespace headroom {
namespace {

class ExamineWithNvml : public testing::Test {
 protected:
  ExamineWithNvml() {
    use_nvml_script(&nvml);
    card.id = "cuda:0";
    card.spec.name = "NVIDIA GeForce RTX 3090";
    card.spec.vendor = "NVIDIA";
    card.spec.bus_bits = 384;
    card.spec.memory_clock = megahertz(9751);
    card.spec.max_clock = megahertz(1695);
    card.state.pci_address = "fffe:01:00.0";  // On no real bus.
  }
  ~ExamineWithNvml() override { use_nvml_script(nullptr); }

  void watch_load(unsigned megahertz, unsigned lanes, unsigned long long reasons) {
    read_state(card);
    nvml.utilization = 100;
    nvml.sm_megahertz = megahertz;
    nvml.link_generation = 4;
    nvml.link_lanes = lanes;
    nvml.reasons = reasons;
    nvml.readings = 0;
    LoadWatch watch(card);
    while (nvml.readings < 4) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    watch.finish(card);
    review_state(card);
  }

  std::string finding_ids() const {
    std::vector<std::string> ids;
    for (const Finding& finding : card.findings) ids.push_back(finding.id);
    return join(ids, " ");
  }

  NvmlScript nvml;
  DeviceProfile card;
};

TEST_F(ExamineWithNvml, AnIdleCardRaisesNoAlarm) {
  examine(card);
  EXPECT_EQ(finding_ids(), "");
  EXPECT_EQ(card.state.driver, "525.60.13");
  EXPECT_EQ(card.state.busy, false);
  EXPECT_NEAR(card.spec.peak.value().value(), 936.1e9, 1e8);
  EXPECT_EQ(card.spec.link.value().generation, 4);
}

TEST_F(ExamineWithNvml, EveryQueryMayBeUnsupported) {
  nvml.supported = false;
  read_state(card);
  LoadWatch(card).finish(card);
  review_state(card);
  EXPECT_EQ(finding_ids(), "");
  EXPECT_FALSE(card.state.core_clock.current || card.state.busy || card.state.sampled_under_load);
  EXPECT_TRUE(card.spec.peak);
}

TEST_F(ExamineWithNvml, AMigSliceGetsItsShareAndIgnoresItsNeighbours) {
  card.spec = {"NVIDIA A100-SXM4-40GB MIG 3g.20gb", DeviceKind::gpu, "NVIDIA"};
  card.spec.bus_bits = 5120;
  card.spec.memory_clock = megahertz(1215);
  card.spec.peak = card.spec.driver_peak = gigabytes_per_second(1555.2);
  nvml.utilization = 90;
  examine(card);
  EXPECT_NEAR(card.spec.peak.value().value(), 777.6e9, 1e9);
  EXPECT_EQ(card.state.mig_profile, "3g.20gb");
  EXPECT_EQ(finding_ids(), "");
}

TEST_F(ExamineWithNvml, AJetsonIsKnownByItsDriverWhereTheDeviceTreeIsHidden) {
  if (std::filesystem::exists("/etc/nv_tegra_release")) GTEST_SKIP() << "this board's own tree would answer";
  card.spec = {"Orin", DeviceKind::gpu, "NVIDIA"};
  card.spec.shares_host_memory = true;
  card.spec.compute_units = 16;
  card.spec.memory_size = gibibytes(61);
  card.spec.driver_peak = gigabytes_per_second(41.6);
  examine(card);
  EXPECT_EQ(card.spec.peak, ByteRate(204.8e9));
  EXPECT_EQ(finding_ids(), "driver-peak-wrong");
}

TEST_F(ExamineWithNvml, SaysWhenNvmlDoesNotFindTheCard) {
  use_nvml_script(nullptr);
  examine(card);
  EXPECT_TRUE(contains(join(card.notes, " "), "NVML"));
}

TEST_F(ExamineWithNvml, NamesAnotherProcessAtWork) {
  nvml.utilization = 90;
  nvml.process = static_cast<unsigned>(::getppid());
  examine(card);
  ASSERT_EQ(finding_ids(), "busy-device");
  EXPECT_TRUE(contains(card.findings[0].message, fmt::format("({})", ::getppid())));
}

TEST_F(ExamineWithNvml, WorkThatAContainerHidesStillCounts) {
  nvml.utilization = 90;
  examine(card);
  EXPECT_EQ(card.state.busy, true);
}

TEST_F(ExamineWithNvml, OurOwnWorkIsNotOtherWork) {
  nvml.utilization = 90;
  nvml.process = static_cast<unsigned>(::getpid());
  examine(card);
  EXPECT_EQ(card.state.busy, false);
}

TEST_F(ExamineWithNvml, WorkThatHasJustEndedIsNotOtherWork) {
  nvml.lingering_readings = 3;
  examine(card);
  EXPECT_EQ(card.state.busy, false);
}

TEST_F(ExamineWithNvml, APowerCapAtTheRatedClockIsHealthy) {
  watch_load(1710, 16, 0x4);
  EXPECT_TRUE(card.state.sampled_under_load);
  EXPECT_EQ(card.state.core_clock.current, megahertz(1710));
  EXPECT_EQ(finding_ids(), "");
}

TEST_F(ExamineWithNvml, TheReliabilityLimitAtTheRatedClockIsHealthy) {
  watch_load(1710, 16, 0x400);
  EXPECT_EQ(card.state.throttle_reasons, std::vector<std::string>{"reliability"});
  EXPECT_EQ(finding_ids(), "");
}

TEST_F(ExamineWithNvml, ABoardLimitThatLowersTheClockThrottles) {
  watch_load(900, 16, 0x200);
  EXPECT_EQ(card.state.throttle_reasons, std::vector<std::string>{"board-limit"});
  EXPECT_EQ(finding_ids(), "throttled");
}

TEST_F(ExamineWithNvml, LoadShowsThrottlingAndANarrowLink) {
  watch_load(900, 4, 0x20);
  EXPECT_EQ(finding_ids(), "throttled narrow-link");
  EXPECT_EQ(card.state.throttle_reasons, std::vector<std::string>{"software-thermal"});
  EXPECT_NEAR(card.spec.link.value().peak.value().value(), 7.88e9, 1e7);
}

}  // namespace
}  // namespace headroom
