// Sentences on what a program's timeline shows.

#include <fmt/core.h>

#include "analysis/model/text.hpp"
#include "analysis/present/words/reader.hpp"

namespace headroom {
namespace evidence {
namespace {

Words say(const FarFromLimits& e, const Reader& r, const Place& place) { return words_for(e, r, place); }

Words say(const Reallocations& e, const Reader& /*r*/, const Place& place) {
  return {fmt::format("Memory is freed and allocated again {} times ({}) between pieces of work. {}", e.count,
                      place.name,
                      e.lazy ? "Each new buffer is slow to use the first time."
                             : "Each goes to the driver, and freeing also waits for the device.")};
}

Words say(const CompilingPtx& e, const Reader& /*r*/, const Place& /*place*/) {
  return {
      fmt::format("The driver spends {} compiling PTX, because the program has no machine code for this GPU.",
                  to_text(e.time))};
}

Words say(const RepeatedStarts& e, const Reader& /*r*/, const Place& /*place*/) {
  std::vector<std::string> repeats;
  if (e.contexts > 0) repeats.push_back(fmt::format("{} contexts are created", e.contexts));
  if (e.builds > 0)
    repeats.push_back("a program that was already built is built " +
                      count_text(e.builds, "more time", "more times"));
  return {fmt::format("Start-up is paid again and again, {} in all: {}.", to_text(e.time),
                      join(repeats, ", and "))};
}

Words say(const LongStart& e, const Reader& /*r*/, const Place& /*place*/) {
  return {
      fmt::format("Starting the driver and building or loading code take {}; the work itself spans {}. Each "
                  "new process pays that once.",
                  to_text(e.starting), to_text(e.work))};
}

Words say(const HostPauses& e, const Reader& /*r*/, const Place& place) {
  return {
      fmt::format(
          "The device waits for the host, which spends {} outside the API between {} and {}, {} times over.",
          to_text(e.each), place.name, place.until, e.count),
      "A CPU profiler shows what that code is. All of the saving needs it to be independent of the device's "
      "results."};
}

Words say(const SlowFirstUses& e, const Reader& /*r*/, const Place& /*place*/) {
  return {fmt::format("The host spends {} before and in the first run of its operators, where libraries "
                      "start, load their code and choose their algorithms.",
                      to_text(e.time)),
          "Record several steps. Whatever comes again in each is the host's own work, not start-up.",
          "Warm up before recording or timing.",
          "with torch.profiler.profile(schedule=torch.profiler.schedule(wait=2, warmup=3, active=5)) as "
          "profiler:\n    for batch in loader:\n        train_step(batch)\n        profiler.step()"};
}

Words say(const PausesInStep& e, const Reader& r, const Place& /*place*/) {
  const std::string parts =
      e.count < 1.5 ? "in one piece"
                    : fmt::format("in {:.0f} pieces, the longest of {}", e.count, to_text(e.longest));
  Words words = {
      fmt::format("The host spends {} of each step without calling the device, {}. The place named is "
                  "the one that it reaches after the longest pause.",
                  to_text(e.time), parts),
      "A CPU profiler shows what that code is. All of the saving needs it to be independent of the "
      "device's results."};
  if (r.toolkit != Toolkit::pytorch) return words;
  words.fix =
      "Move that code out of the step: into a DataLoader's workers, onto another thread, or onto the device.";
  words.code =
      "loader = DataLoader(dataset, num_workers=8, collate_fn=prepare)  # not prepare(batch) in the loop";
  return words;
}

Words say(const LoaderWaits& e, const Reader& /*r*/, const Place& /*place*/) {
  return {
      fmt::format("Each step waits {} for its DataLoader, {}.", to_text(e.time),
                  e.has_workers ? "whose workers do not keep up"
                                : "which has no workers and loads in the main process"),
      "Check that the machine has idle cores, and that storage is not what the workers wait for.",
      e.has_workers
          ? "Give the loader more workers, or make a sample cheaper to load."
          : fmt::format("Load in worker processes. The saving assumes {}, each with a core of its own.",
                        LoaderWaits::workers),
      fmt::format("loader = DataLoader(dataset, num_workers={}, persistent_workers=True, pin_memory=True)",
                  e.has_workers ? "os.cpu_count()" : std::to_string(LoaderWaits::workers))};
}

Words say(const ShortLaunches& e, const Reader& /*r*/, const Place& /*place*/) {
  if (e.in_step) {
    return {
        fmt::format("A step launches {} kernels one by one. Each runs for {} on average, and takes the host "
                    "{} to launch. A graph, which needs shapes that stay the same, saves that time and most "
                    "of the gaps between the kernels.",
                    e.count, to_text(e.working), to_text(e.launching)),
        "The profiler slows the host, by an amount that is only estimated. Time a step without it."};
  }
  return {
      fmt::format("{} short kernels were launched one after another. Each runs for {} on average and takes "
                  "{} to launch, so the device idles between them.",
                  e.count, to_text(e.working), to_text(e.launching))};
}

Words say(const CopiesWithinMemory& e, const Reader& /*r*/, const Place& /*place*/) {
  return {fmt::format("{} moved {} between the host and a device that shares its memory: from one part of "
                      "the same DRAM to another.",
                      count_text(e.count, "copy", "copies"), to_text(e.bytes)),
          "Check that the program does not need two versions of the data at once."};
}

Words say(const RoundTrips& e, const Reader& /*r*/, const Place& /*place*/) {
  return {fmt::format("{} copied to the host and straight back from the same address, too soon for the host "
                      "to have rewritten it.",
                      count_text(e.count, "time, data is", "times, data is")),
          "Check that the host neither reads nor changes a part of the buffer in between."};
}

Words say(const Waits& e, const Reader& /*r*/, const Place& place) {
  if (e.uploads > 2 * e.count) {
    return {fmt::format("The host waits for the device after each of {} in the trace. Each time the device "
                        "runs dry until "
                        "the host catches up.",
                        count_text(e.uploads, "upload", "uploads")),
            "Check that the host does not change a pinned tensor while it is being uploaded.",
            "Upload without blocking, and make constant tensors once, on the device, before the loop.",
            "batch = batch.to(\"cuda\", non_blocking=True)"};
  }
  return {
      fmt::format(
          "The host {}, then queues more work. Each time the device runs dry until the host catches up.",
          e.for_scalars ? fmt::format("stops {} to read one value back", count_text(e.count, "time", "times"))
                        : fmt::format("waits {} ({}), copies nothing back",
                                      count_text(e.count, "time", "times"), place.name)),
      "A trace cannot show whether a wait is needed: check that the host does not time the work, decide "
      "on its result, or touch mapped memory there."};
}

Words say(const TakingTurns& e, const Reader& /*r*/, const Place& /*place*/) {
  return {
      fmt::format("Copies ({}) and kernels ({}) take turns {}, though the device can do both at once.",
                  to_text(e.copies), to_text(e.kernels), count_text(e.turns, "time", "times")),
      "Check that each chunk's input does not depend on the last one's output; a trace cannot show that."};
}

Words say(const PageFaults& e, const Reader& /*r*/, const Place& /*place*/) {
  return {fmt::format(
      "{} of managed memory moved page by page, on faults, at about {}; moved in bulk it can reach {} here.",
      to_text(e.bytes), to_text(e.rate), to_text(e.in_bulk))};
}

Words say(const StagedCopies& e, const Reader& /*r*/, const Place& /*place*/) {
  return {
      fmt::format("{} ({} in all) went through pageable memory at {}; pinned {} {} here. Pinning the largest "
                  "buffer costs {}, once.",
                  count_text(e.count, "copy", "copies"), to_text(e.bytes), to_text(e.rate),
                  e.measured ? "reaches" : "should reach about", to_text(e.pinned), to_text(e.pinning))};
}

Words say(const SlowFillKernel& e, const Reader& /*r*/, const Place& place) {
  return {fmt::format("{} only writes, {} a launch, at {}; a fill of that size can reach {} here.",
                      place.name, to_text(e.bytes), to_text(e.rate), to_text(e.attainable)),
          "Check that the kernel computes nothing but a constant, and time a memset of the same buffer."};
}

Words say(const NarrowKernel& e, const Reader& r, const Place& place) {
  const bool opencl = r.toolkit == Toolkit::opencl;
  return {
      fmt::format("{} runs for {} in all with {}, on a device with {} {}, and nothing else runs beside it.{}",
                  place.name, to_text(e.time),
                  opencl ? count_text(e.blocks, "work-group", "work-groups")
                         : count_text(e.blocks, "block", "blocks"),
                  e.units, opencl ? "compute units" : "SMs",
                  e.others > 0
                      ? fmt::format(" The same goes for {}.", count_text(e.others, "other kernel", "others"))
                      : ""),
      "Double the grid, with half the work a thread: the time should halve. A trace cannot show that the "
      "work divides."};
}

Words say(const SmallCopies& e, const Reader& /*r*/, const Place& /*place*/) {
  return {fmt::format(
              "{} copies average {} each, so their time is the fixed cost of a copy, not their bytes. {}{}",
              e.count, to_text(e.bytes / static_cast<double>(e.count)),
              e.in_a_row ? "Most come one after another." : "Most lie between kernels.",
              e.in_bulk > ByteRate(0) ? fmt::format(" In bulk, all {} would take {}.", to_text(e.bytes),
                                                    to_text(e.bytes / e.in_bulk))
                                      : ""),
          "Check that the values are known before the kernels run; a trace cannot show that."};
}

Words say(const SpinningWaits& e, const Reader& /*r*/, const Place& /*place*/) {
  return {
      fmt::format("A CPU core is held while the device works: {} used {} of CPU time in {}. Sleeping there "
                  "saves CPU time and power, not wall time.",
                  count_text(e.count, "wait", "waits"), to_text(e.cpu), to_text(e.waiting))};
}

}  // namespace
}  // namespace evidence

Words words_for(const evidence::OfTimeline& seen, const Reader& reader, const Place& place) {
  return std::visit([&](const auto& e) { return evidence::say(e, reader, place); }, seen);
}

}  // namespace headroom
