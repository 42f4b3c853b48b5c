// What sampled counters show of a kernel that is far from every limit, and how to settle it.

#include <fmt/core.h>

#include "analysis/model/text.hpp"
#include "analysis/present/words/reader.hpp"

namespace headroom {
namespace {

using evidence::Sign;

std::string few_warps_text(const evidence::FarFromLimits& seen) {
  const std::string few =
      fmt::format("The SMs hold only {} of the warps that they could", percent(seen.figure));
  if (!seen.held) return few + ".";
  return few + (seen.held->limit == OccupancyLimit::registers       ? ", as its registers allow no more."
                : seen.held->limit == OccupancyLimit::shared_memory ? ", as its shared memory allows no more."
                                                                    : ", as its blocks are small.");
}

Words sign_words(const evidence::FarFromLimits& seen) {
  switch (seen.sign) {
    case Sign::scattered:
      return {fmt::format(
          "A warp's access takes {:.0f} passes through the cache, where an orderly one takes 1 to 4.",
          seen.figure)};
    case Sign::conflicts:
      return {fmt::format("A warp's access takes {:.0f} passes, mostly through shared memory, where an "
                          "orderly one takes 1 to 4.",
                          seen.figure),
              "", "Pad the rows of the shared array by one element, so that a column lies in every bank."};
    case Sign::rereads:
      return {fmt::format("The load unit is {} busy with data that the caches already hold.",
                          percent(seen.figure))};
    case Sign::shared_rereads:
      return {fmt::format("The load unit is {} busy, mostly with shared memory.", percent(seen.figure)), "",
              "Have each thread compute a small tile of results from values that it keeps in registers."};
    case Sign::idle_tensor:
      return {"The tensor cores wait for their operands for much of the time.", "",
              "Use larger tiles and more stages of prefetching, or call a tuned library."};
    case Sign::narrow:
      return {"Each thread may have too few bytes in flight to keep the memory busy.", "",
              "Move 16 bytes a thread at a time, or give each thread several elements."};
    case Sign::few_warps:
      return {few_warps_text(seen), "",
              "Launch more threads in blocks of 128 to 512, and take fewer registers and less shared memory "
              "for each."};
    case Sign::serial:
      return {"Its few accesses take many passes each while all else idles, as atomics on one address do.",
              "", "Sum within each warp or block first, and make one atomic update for the block."};
    case Sign::none:
      break;
  }
  return {"No unit is busy, so its warps probably wait on one result after another.", "",
          "Give each thread more work that is independent, and synchronise less often."};
}

}  // namespace

Words words_for(const evidence::FarFromLimits& seen, const Reader& reader, const Place& place) {
  Words words = sign_words(seen);
  words.message = fmt::format(
      "{} takes {}, and uses {} of the memory's peak and {} of its busiest arithmetic unit's. {}", place.name,
      to_text(seen.time), percent(seen.of_memory), percent(seen.of_arithmetic), words.message);
  if (seen.others > 0)
    words.message +=
        fmt::format(" The same shows in {}.", count_text(seen.others, "other launch", "other launches"));
  if (seen.promised) words.message += " The saving is what reaching the nearer of those limits would give.";
  const bool from_python =
      seen.file.empty() && (reader.toolkit == Toolkit::pytorch || reader.toolkit == Toolkit::cupy);
  words.confirm = fmt::format("{}`headroom kernel {} --name {}` counts what it does, line by line.",
                              from_python ? "If it is written in CUDA C++, " : "",
                              seen.file.empty() ? "FILE" : for_shell(seen.file), for_shell(place.name));
  return words;
}

}  // namespace headroom
