// What a kernel's counts and resources show, and the fix for each.

#include <fmt/core.h>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/reader.hpp"

namespace headroom {
namespace {

class KernelWords {
 public:
  KernelWords(const Reader& reader, bool shown)
      : r_(reader), opencl_(reader.toolkit == Toolkit::opencl || !reader.has_cuda()), shown_(shown) {}

  Words operator()(const evidence::StridedAccess& seen) const {
    const std::string what = accesses(seen.at, seen.stores ? "stores to" : "loads from");
    if (seen.sectors == 0) {
      return {fmt::format("Each work item's {} step over its neighbours' elements. That suits a GPU, but a "
                          "CPU runs one item's loop to its end, and so uses little of each cache line.{}",
                          what, gain(seen.at)),
              "Launch groups of one work item, and time it again.",
              "Give each work item one unbroken range of the array."};
    }
    if (seen.sparse) {
      return {fmt::format("The {} use only {} of the memory that they bring in.{}", what,
                          percent(seen.least / seen.sectors), gain(seen.at)),
              r_.terms.count_sectors,
              "Pack the elements that are used side by side: an array for each field, not one of structs."};
    }
    return {
        fmt::format("{} {} touch {:.3g} sectors of 32 bytes, where {:.3g} would hold them.{}",
                    r_.on_gpu() ? "A warp's" : "32 neighbouring work items'", what, seen.sectors, seen.least,
                    gain(seen.at)),
        r_.terms.count_sectors,
        r_.on_gpu() ? "" : "Make get_global_id(0) the fastest index of each array, or work in small tiles."};
  }

  Words operator()(const evidence::NarrowAccess& seen) const {
    return {
        fmt::format("The {} move only {} a thread at a time, too little to keep the memory busy.{}",
                    accesses(seen.at, seen.stores ? "stores to" : "loads from"), to_text(Bytes(seen.width)),
                    gain(seen.at)),
        "Give each thread four times the elements, and time it again.",
        fmt::format("Move 16 bytes a thread at a time ({}), or give each thread several elements and load "
                    "them all before using any.",
                    opencl_ ? "float4, uchar16" : "float4, uint4")};
  }

  Words operator()(const evidence::Rereads& seen) const {
    const char* confirm = "Compute two results in each thread, and time it again.";
    const char* in_registers =
        "Have each thread compute a small tile of results, such as 8x8, from values that it keeps in "
        "registers.";
    if (seen.times == 0) {
      return {
          "The load units are the busiest part, at about one turn for each instruction: the kernel does "
          "little work with each value that it loads.",
          confirm, in_registers};
    }
    const std::string work =
        seen.operations >= 0.1 ? fmt::format(", and does {:.3g} FLOP for each load", seen.operations) : "";
    if (seen.shared) {
      return {fmt::format("The kernel loads each value from {} memory anew for every use{}.{}", shared(),
                          work, gain(seen.at)),
              confirm, in_registers};
    }
    return {fmt::format("The kernel loads each byte of its input {} times{}.{}",
                        grouped_digits(std::round(seen.times)), work, gain(seen.at)),
            confirm,
            r_.on_gpu()
                ? fmt::format("Load a tile into {} memory once for the whole {}, and have each thread "
                              "compute several results from registers.",
                              shared(), block())
                : "Have each work item compute a tile of results from values that it loads once, in "
                  "vectors that run along a row."};
  }

  Words operator()(const evidence::BankConflicts& seen) const {
    return {fmt::format("A warp's {} {} memory take {:.3g} turns, where {:.3g} would do, because its threads "
                        "meet in the same banks.{}",
                        seen.stores ? "stores to" : "loads from", shared(), seen.passes, seen.least,
                        gain(seen.at)),
            "Pad the array, and time it again.",
            "Have neighbouring threads use neighbouring words. For a tile that is read by columns, pad each "
            "row by one element, as in tile[32][33]."};
  }

  Words operator()(const evidence::ContendedAtomics& seen) const {
    const char* confirm = "Replace the atomic by a plain store to the thread's own element, and time that.";
    if (seen.shared) {
      return {fmt::format("{:.3g} of a warp's atomics in {} memory meet in one place, and take turns.{}",
                          seen.count, shared(), gain(seen.at)),
              confirm,
              "Sum within each thread or warp first, or give each warp its own copy of the counters."};
    }
    return {
        fmt::format("{} {} fall on one address, and take turns.{}", grouped_digits(std::round(seen.count)),
                    accesses(seen.at, "atomics on"), gain(seen.at)),
        confirm,
        fmt::format("Sum within each {0} first, in registers and {1} memory, and add to each address once "
                    "for the {0}. Launch a few {0}s for each {2}, and let each loop over its share.",
                    block(), shared(), r_.on_gpu() ? r_.terms.unit : "core")};
  }

  Words operator()(const evidence::LowOccupancy& seen) const {
    const Occupancy& held = seen.held;
    std::string because = fmt::format("blocks of {} threads", seen.taken.block);
    std::string fix = "Launch blocks of 128 or 256 threads.";
    if (held.limit == OccupancyLimit::registers) {
      because = fmt::format("{} registers a thread", seen.taken.registers);
      fix = fmt::format("Bring it to {:.0f} registers or fewer: unroll less, or set {}.", held.enough,
                        opencl_ ? "-cl-nv-maxrregcount" : "__launch_bounds__");
    } else if (held.limit == OccupancyLimit::shared_memory) {
      because = fmt::format("{} of {} memory for each {} of {} threads", binary_text(seen.taken.shared),
                            shared(), block(), seen.taken.block);
      fix = fmt::format("Bring its {} memory to {} or less, or share it among more threads.", shared(),
                        binary_text(Bytes(held.enough)));
    }
    return {fmt::format("With {}, an SM holds only {} of its {} threads, too few to hide their waits.{}",
                        because, held.threads, held.most_threads, gain({seen.gain})),
            r_.terms.find_stalls, fix};
  }

  Words operator()(const evidence::Spills& seen) const {
    if (seen.spills > Bytes(0)) {
      return {
          fmt::format("The kernel needs more than its {} registers a thread, so the compiler added {} of "
                      "stores and loads to memory.{}",
                      seen.registers, to_text(seen.spills), gain(seen.at)),
          "Build it with a higher limit on registers, and time it again.",
          "Allow more registers (__launch_bounds__, -maxrregcount, a smaller block), or keep fewer values "
          "alive at once."};
    }
    return {
        fmt::format("A thread's own array is kept in memory, not in registers, and that moves {}.{}",
                    to_text(seen.traffic), gain(seen.at)),
        "Index the array with constants, and time it again.",
        fmt::format("Index the array only with constants, by unrolling the loops over it, or move it to {} "
                    "memory.",
                    shared())};
  }

  Words operator()(const evidence::Divergence& seen) const {
    return {
        fmt::format("A warp's threads part ways at {} of its passes through this branch, and on average "
                    "only {:.0f} of 32 work in the code that it governs.{}",
                    percent(seen.share), seen.lanes, gain(seen.at)),
        "Make the condition the same for all threads, and time it again.",
        "Give neighbouring threads the same path: branch on a range of threads rather than on every other "
        "one, or sort the work by kind."};
  }

  Words operator()(const evidence::StrayDoubles& seen) const {
    return {fmt::format("The kernel's data are narrower than doubles, yet it computes in doubles here, which "
                        "this device does {} more slowly.{}",
                        times_text(seen.ratio), gain(seen.at)),
            "Change the constants to floats, and time it again.",
            fmt::format("Write constants as floats (0.5f, not 0.5){}, unless the result needs the precision.",
                        opencl_ ? "" : " and call the float functions (sqrtf, expf)")};
  }

 private:
  const char* shared() const { return opencl_ ? "local" : "shared"; }
  const char* block() const { return opencl_ ? "work-group" : "block"; }

  static std::string accesses(const evidence::InKernel& at, const char* how) {
    return fmt::format("{} {}", how, at.array.empty() ? "global memory" : "`" + at.array + "`");
  }

  std::string gain(const evidence::InKernel& at) const {
    std::vector<std::string> lines;
    lines.reserve(at.other_lines.size());
    for (const int line : at.other_lines) lines.push_back(std::to_string(line));
    const std::string also = lines.empty() ? ""
                                           : fmt::format(" The same holds at line{} {}.",
                                                         lines.size() > 1 ? "s" : "", with_and(lines));
    if (at.gain <= 1) return also;
    return fmt::format("{} {} {} as fast.", also,
                       shown_ ? "The fix should make it about" : "By a rough estimate, the fix makes it",
                       times_text(at.gain));
  }

  const Reader& r_;
  bool opencl_;
  bool shown_;
};

}  // namespace

Words words_for(const evidence::OfKernel& seen, const Reader& reader, bool shown) {
  return std::visit(KernelWords(reader, shown), seen);
}

}  // namespace headroom
