#include "machine/collectors/counters.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "analysis/model/text.hpp"
#include "support/scratch_folder.hpp"
#include "trace/simulated_program.hpp"

namespace headroom {
namespace {

/// The trace's facts after counting with a stand-in for Nsight Compute that writes this log. Its chip
/// has the `listed` metrics, and it fails if it is asked for one that matches `lacking`.
TraceFacts counted_with(const std::string& log, const std::string& listed = "",
                        const std::string& lacking = "no_such_metric") {
  const ScratchFolder folder;
  const std::string script = fmt::format(R"sh(#!/bin/sh
case "$*" in --query-metrics) exec cat '{}';; *{}*) exit 1;; esac
while [ "$1" != --log-file ]; do shift; done
cp '{}' "$2"
)sh",
                                         folder.write("listed", listed), lacking, folder.write("log", log));
  std::filesystem::permissions(folder.write("ncu", script), std::filesystem::perms::owner_all);
  const std::string path = std::getenv("PATH");
  ::setenv("PATH", (folder.root() + ":" + path).c_str(), 1);
  SimulatedProgram gpu;
  gpu.launch(10);
  gpu.finish();
  count_kernel_traffic(gpu.trace);
  ::setenv("PATH", path.c_str(), 1);
  return gpu.trace.facts;
}

TEST(Counters, GiveAKernelsBytesOrSayWhyNot) {
  const TraceFacts counted = counted_with(R"csv(==PROF== Connected
"Kernel Name","Grid Size","dram__bytes_read.sum","dram__bytes_write.sum","launch__block_size","launch__grid_size"
"","","byte","byte","",""
"_Z4stepPf","(100, 10, 1)","24,064","244,464,128","256","1,000"
)csv");
  ASSERT_EQ(counted.traffic.size(), 1U);
  EXPECT_EQ(counted.traffic[0].name, "step(float*)");
  EXPECT_EQ(counted.traffic[0].bytes, Bytes(244488192));
  EXPECT_EQ(counted.traffic[0].op, Op::fill);
  EXPECT_EQ(counted.traffic[0].blocks, 1000);

  const TraceFacts denied = counted_with("==ERROR== ERR_NVGPUCTRPERM - no permission\n");
  EXPECT_TRUE(denied.traffic.empty());
  EXPECT_TRUE(contains(denied.notes.at(0), "only root"));
}

TEST(Counters, AreAskedForByTheNamesThatTheChipHas) {
  const auto bytes_with = [](const char* read, const char* written, const char* unit, const char* lacking) {
    const std::string listed =
        fmt::format("sm__throughput Throughput %\n{} Counter\n{} Counter\n", read, written);
    const std::string log = fmt::format(
        "\"Kernel Name\",\"{0}.sum\",\"{1}.sum\",\"sm__throughput.avg.pct_of_peak_sustained_elapsed\"\n"
        "\"\",\"{2}\",\"{2}\",\"%\"\n\"_Z4stepPf\",\"300\",\"100\",\"5\"\n",
        read, written, unit);
    return counted_with(log, listed, lacking).traffic.at(0).bytes;
  };
  EXPECT_EQ(bytes_with("dram__bytes_op_read", "dram__bytes_op_write", "byte", "dram__bytes_read"),
            Bytes(400));
  EXPECT_EQ(
      bytes_with("lts__d_sectors_fill_sysmem", "lts__t_sectors_aperture_sysmem_op_write", "sector", "dram__"),
      Bytes(12800));
}

}  // namespace
}  // namespace headroom
