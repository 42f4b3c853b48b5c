#pragma once

// The numbers behind a finding: one struct for each thing that a rule can see. What the device's spec and
// state already hold is not repeated. present/words/ has a sentence for each, or it does not compile.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/model/collective.hpp"
#include "analysis/model/data_type.hpp"
#include "analysis/model/launch_resources.hpp"
#include "analysis/model/product.hpp"
#include "analysis/model/range.hpp"
#include "headroom/operation.hpp"

namespace headroom {
namespace evidence {

// clang-format off

// A question that cannot be answered as it stands, or a number that is not what it seems.

enum class Lack {
  arithmetic, arithmetic_peak, tensor_type, power_mode, link, faster_link, idle_ceiling, launch_cost,
  bytes, bytes_beside_arithmetic, bytes_and_arithmetic_peak, memory_peak, shared_memory_peak, time,
  one_pass, main_memory_share, true_bytes,
};
struct MissingInput { Lack lack; Precision precision; ByteRate rate; ByteRate peak; };
struct CopyFitsLink { ByteRate one_way; ByteRate link; };
struct UnitSlip { double factor; Seconds time; std::optional<ByteRate> rate; };  ///< As they would be.
struct BitsForBytes { ByteRate rate; };
enum class Miscounted { one_of_two, two_of_three, one_of_three, elements, both_ways, twice, size_twice };
struct Miscount { Miscounted how; double factor; ByteRate rate; };
struct UntouchedBytes {};
struct KeptOnHost {};
struct InCache { std::optional<Bytes> bytes; };
struct Compressible {};
struct TimerStoppedEarly { std::optional<Seconds> only_a_call; };
struct TimerStartedEarly { TimeRange needed; };
struct FirstCall { Seconds extra; bool context_sized; };
struct FirstTouch {};
/// How a wrong figure for a peak may have been reached.
enum class Origin {
  unknown, fastest_mode, gibibytes, driver_figures, link, bits, fraction, doubled, both_directions,
};
struct BelievedPeak { ByteRate believed; Origin origin; int operand = 0; };  ///< A divisor, or a bus's bits.
struct BelievedLink { ByteRate believed; Origin origin; };

using OfMeasurement = std::variant<MissingInput, CopyFitsLink, UnitSlip, BitsForBytes, Miscount, UntouchedBytes,
    KeptOnHost, InCache, Compressible, TimerStoppedEarly, TimerStartedEarly, FirstCall, FirstTouch, BelievedPeak,
    BelievedLink>;

// One number that is slow.

struct HeldBack { bool reported; };
struct IdleClocks { bool short_work; };
struct MemoryClock { bool seen_low; };
struct SharedDevice { bool seen; };
struct Staged { bool stated; RateRange pinned; bool explains_it; };
struct ManagedPages {};
struct PcieLink { int generation = 0; int lanes = 0; };
struct LesserLinks { ByteRate rate; std::array<PcieLink, 8> links; std::size_t count = 0; };
struct FarSocket {};
struct FewThreads { std::optional<int> threads; ByteRate each; std::optional<double> needed; };
struct ReadBeforeWrite { double factor; ByteRate carried; std::optional<double> share_of_peak; };
struct FewerChannels { bool uneven; };
struct ManyBlocks { std::optional<double> grid; std::optional<TimeRange> dispatch; };
enum class Shortfall { not_given, idle_units, part_of_a_wave, few_loads, small_blocks };
struct SmallGrid { Shortfall shortfall; double grid = 0; std::optional<double> block; double waves = 0; };
struct IdleArithmetic {};
struct HandWrittenFill { bool shape_known; };
struct Scattered { std::optional<double> caches; double dram = 0; };
struct Unoptimised {};
struct CopyWithinMemory { bool uncached; };
struct SlowCalls {};
struct WaitAfterLaunch {};
struct AllocationSized { Seconds extra; };
struct FixedCostOfCopy { std::optional<Bytes> implied_size; };
struct FixedCostOfKernel { std::optional<Bytes> implied_size; };

using OfNumber = std::variant<HeldBack, IdleClocks, MemoryClock, SharedDevice, Staged, ManagedPages, LesserLinks,
    FarSocket, FewThreads, ReadBeforeWrite, FewerChannels, ManyBlocks, SmallGrid, IdleArithmetic, HandWrittenFill,
    Scattered, Unoptimised, CopyWithinMemory, SlowCalls, WaitAfterLaunch, AllocationSized, FixedCostOfCopy,
    FixedCostOfKernel>;

// A matrix product, and the types of number in any arithmetic. A gain is a factor, and 0 where there is none.
struct LackOfProduct { Lack lack; DataType type; };
struct IdleTensorCores { bool is_product; double in_tf32; DataType half; double in_half; };
struct OrdinaryRate { DataType type; FlopRate rate; FlopRate ordinary; FlopRate tensor; };
struct UnalignedSides { ProductShape given; ProductShape padded; DataType type; Seconds padded_time; bool if_by_columns; };
struct LastWave {
  ProductShape trimmed; int tile_rows; int tile_columns; double tiles; double waves; double trimmed_waves; Seconds trimmed_time;
};
struct UnsupportedType { DataType type; DataType converted; std::optional<DataType> instead; FlopRate peak_instead; };
struct WideType { DataType type; DataType narrower; double ratio; double gain; };
struct AdvertisedRate {
  FlopRate believed; FlopRate dense; DataType type; std::optional<DataType> quoted;  ///< Empty for 4 bits.
  bool sparse = false; bool counts_dla = false; bool fast_accumulator = false;
};
struct SparseRate { FlopRate sparse_peak; };
struct PowerLimit { double share; };
struct FewTiles { double tiles; double gain; };
using OfProduct = std::variant<LackOfProduct, IdleTensorCores, OrdinaryRate, UnalignedSides, LastWave, UnsupportedType,
    WideType, AdvertisedRate, SparseRate, PowerLimit, FewTiles>;

// A language model. Times are those of one token.

struct ModelTooLarge {
  Bytes weights; Bytes needed; Bytes usable; Bytes installed; bool too_fast = false; bool has_experts = false;
  std::optional<TimeRange> spilled = {};
  double gpus = 0; std::optional<double> context = {}; std::string quantisation = {};  ///< With which it would fit.
  std::optional<Seconds> then = {};  ///< In that quantisation.
};
struct ModelOnCpu { std::optional<double> on_gpu; double layers; bool experts; bool wholly = false; };
struct FewTokens { double tokens; double better = 0; double gain = 0; };
struct ModelInSlowMode {};
struct ModelThreads { std::optional<int> threads; std::optional<int> cores; };
struct ModelChannels { ByteRate rate; };
struct ModelOverSockets {};
struct ModelOnOrdinaryCores { bool stated; FlopRate rate = {}; FlopRate ordinary = {}; FlopRate tensor = {}; };
struct SharedReads { double tokens; bool may_have_experts; bool may_be_narrower; };
struct PromptsRate {};
struct ModelTimer {};
struct HostLoop { Seconds layer; };
struct ModelAttention {};
struct ModelExchanges {};
struct HotDevice {};
struct WiderWeights { std::string name; };
struct LongContext { double tokens; };
struct LackOfModel { bool experts; bool arithmetic; };
using OfModel = std::variant<ModelTooLarge, ModelOnCpu, FewTokens, ModelInSlowMode, ModelThreads, ModelChannels,
    ModelOverSockets, ModelOnOrdinaryCores, SharedReads, PromptsRate, ModelTimer, HostLoop, ModelAttention,
    ModelExchanges, HotDevice, WiderWeights, LongContext, LackOfModel>;

// Numbers that differ in one respect.

struct SlowFirst { Op op; double factor; };
struct PinnedIsFaster { Op op; ByteRate pageable; ByteRate pinned; };
struct OneWaySlower { Op op; ByteRate slow; ByteRate fast; bool maybe_staged; };
enum class Plateau { full, low, under_one_channel, no_scaling };
struct ThreadsLevelOff {
  Plateau plateau; int enough; ByteRate with_enough; int most; ByteRate with_most; std::optional<double> share_of_peak;
};
struct GrowsWithGrid { double least; Seconds with_least; double most; Seconds with_most; Seconds each; };
struct TimeIgnoresSize { Bytes small; Seconds of_small; Bytes large; Seconds of_large; };
struct FallsWithSize { Bytes small; ByteRate of_small; Bytes large; ByteRate of_large; };
struct AddsUndercounted { Op add; Op copy; ByteRate corrected; };

using OfSeries = std::variant<SlowFirst, PinnedIsFaster, OneWaySlower, ThreadsLevelOff, GrowsWithGrid,
    TimeIgnoresSize, FallsWithSize, AddsUndercounted>;

// The machine's state, and its measured results.

struct OtherWork {};
struct SlowerPowerMode { bool slower; bool memory_capped; bool clock_capped; bool cores_off; std::optional<int> all_sms; };
struct UnlockedClocks { bool core_low; bool memory_low; };
struct LowGpuClocks { std::optional<Hertz> rated_core; bool memory_low; bool set_by_hand; };
enum class CpuClock { capped, low_under_load, frugal_governor };
struct LowCpuClock { CpuClock how; bool frugal; };
struct LoweredPowerLimit {};
struct Throttling { bool hot; bool hardware; std::optional<Hertz> rated_core; bool limit_lowered; };
struct CpuQuota { int cpus; };
struct LinkBelowCard { PcieLink link; PcieLink card; bool observed; bool slot_is_weaker; };
enum class Numa { memory_far_from_threads, threads_far_from_gpu, memory_far_from_gpu, unbound };
struct FarNode { Numa how; int near; };
struct DriverPeak { ByteRate truth; };
struct EccInBand {};
struct LopsidedLink { ByteRate up; ByteRate down; };

using OfState = std::variant<OtherWork, SlowerPowerMode, UnlockedClocks, LowGpuClocks, LowCpuClock,
    LoweredPowerLimit, Throttling, CpuQuota, LinkBelowCard, FarNode, DriverPeak, EccInBand, LopsidedLink>;

// The ranks of a job. Times are those of one step.
enum class Lateness { slower_device, more_work, host, in_turns };
struct LateRanks {
  Lateness why; Seconds waiting; int rank = 0; std::size_t count = 0;  ///< The latest, and how many are nearly as late.
  Seconds working = {}; Seconds usual_working = {}; Seconds idle = {}; Seconds usual_idle = {};
};
enum class Exchanges { after_backward, wide_gradients, needed_at_once };
struct ExposedCollectives { Exchanges how; Seconds exposed; Seconds all; bool waits_known; bool in_step; };
using OfRanks = std::variant<LateRanks, ExposedCollectives>;

// Links between GPUs.
enum class LinkLack { link, network, faster_link, figure, size, one_pass };
struct LackOfLink { LinkLack lack; int nodes = 1; std::optional<ByteRate> per_node = {}; };  ///< What the figure needs.
struct TwoWayRate { ByteRate one_way; };
struct TwoWayPeak { ByteRate believed; ByteRate one_way; };
struct OtherBandwidth { double factor; ByteRate bus; bool too_fast; };  ///< `bus` as it would be.
struct NoPeerAccess { bool seen; bool over_pcie; };
struct RingOverPcie { bool seen; Wire wire; ByteRate wire_peak; bool is_copy; };
struct AcrossSockets { bool seen; bool is_copy; };
struct FewerLinks { Wire wire; int fit; int all; bool small_board; };
struct SlowPcie {};
struct SlowNetwork { bool tcp_seen; bool rdma; std::optional<int> ports_that_fit; bool ports_stated; };
struct SmallMessage { Bytes half_rate_size; };
struct OddPairs { GpuPair first; std::size_t count; std::optional<int> common; ByteRate rate; ByteRate usual; };
struct OddConnections { GpuPair first; std::size_t count; std::optional<int> common; int links; int usual; };
using OfLinks = std::variant<LackOfLink, TwoWayRate, TwoWayPeak, OtherBandwidth, NoPeerAccess, RingOverPcie,
    AcrossSockets, FewerLinks, SlowPcie, SlowNetwork, SmallMessage, OddPairs, OddConnections>;

// Inside a kernel. `gain` is the factor that the fix should give; 0 where that is not known.
struct InKernel { double gain = 0; std::string array = {}; std::vector<int> other_lines = {}; };
/// For each request. Where it is `sparse`, no other request uses the rest of those sectors either.
struct StridedAccess { InKernel at; bool stores; double sectors; double least; bool sparse; };
struct NarrowAccess { InKernel at; bool stores; double width; };
struct Rereads { InKernel at; bool shared; double times; double operations; };  ///< For each byte; for each load.
struct BankConflicts { InKernel at; bool stores; double passes; double least; };  ///< For each request.
struct ContendedAtomics { InKernel at; bool shared; double count; };
struct LowOccupancy { Occupancy held; LaunchResources taken; double gain = 0; };
struct Spills { InKernel at; int registers; Bytes spills; Bytes traffic; };
struct Divergence { InKernel at; double share; double lanes; };
struct StrayDoubles { InKernel at; double ratio; };
using OfKernel = std::variant<StridedAccess, NarrowAccess, Rereads, BankConflicts, ContendedAtomics, LowOccupancy,
    Spills, Divergence, StrayDoubles>;

// A program's timeline.

struct Reallocations { std::size_t count; bool lazy; };
struct CompilingPtx { Seconds time; };
struct RepeatedStarts { Seconds time; std::size_t contexts; std::size_t builds; };
struct LongStart { Seconds starting; Seconds work; };
struct HostPauses { Seconds each; std::size_t count; };
struct SlowFirstUses { Seconds time; };
struct PausesInStep { Seconds time; double count; Seconds longest; };
struct LoaderWaits { Seconds time; bool has_workers; static constexpr int workers = 8; };  ///< In one step.
struct ShortLaunches { std::size_t count; Seconds working; Seconds launching; bool in_step = false; };  ///< The mean of each.
struct CopiesWithinMemory { std::size_t count; Bytes bytes; };
struct RoundTrips { std::size_t count; };
struct Waits { std::size_t count; bool for_scalars; std::size_t uploads = 0; };
struct TakingTurns { Seconds copies; Seconds kernels; std::size_t turns; };
struct PageFaults { Bytes bytes; ByteRate rate; ByteRate in_bulk; };
struct StagedCopies { std::size_t count; Bytes bytes; ByteRate rate; ByteRate pinned; bool measured; Seconds pinning; };
struct SlowFillKernel { Bytes bytes; ByteRate rate; ByteRate attainable; };
struct NarrowKernel { Seconds time; std::size_t blocks; int units; std::size_t others; };
struct SmallCopies { std::size_t count; Bytes bytes; bool in_a_row; ByteRate in_bulk; };
struct SpinningWaits { std::size_t count; Seconds cpu; Seconds waiting; };
/// What the counters of a kernel suggest.
enum class Sign { none, scattered, conflicts, rereads, shared_rereads, narrow, few_warps, serial, idle_tensor };
struct FarFromLimits {
  Sign sign; Seconds time; double of_memory; double of_arithmetic; std::size_t others = 0;
  double figure = 0;  ///< The passes of an access, the load unit's share, or the warps' share.
  std::optional<Occupancy> held = {}; std::string file = {}; bool promised = false;
};

using OfTimeline = std::variant<FarFromLimits, Reallocations, CompilingPtx, RepeatedStarts, LongStart, HostPauses, ShortLaunches,
    CopiesWithinMemory, RoundTrips, Waits, TakingTurns, PageFaults, StagedCopies, SlowFillKernel, NarrowKernel,
    SmallCopies, SpinningWaits, SlowFirstUses, PausesInStep, LoaderWaits>;


// A framework's operators. `OperatorTimes` is the device's time in those that a fix changes.
struct OperatorTimes { double calls = 0; Seconds before; Seconds after; bool in_step = false; };
struct OrdinaryCores { OperatorTimes times; DataType to; bool convolutions; };
struct WideOperators { OperatorTimes times; DataType to; };
struct UnalignedProducts { OperatorTimes times; double side; };  ///< 0 without shapes.
struct ChannelsFirst { OperatorTimes times; Seconds converting; bool rocm; };
struct CrossedStrides { OperatorTimes times; };
struct Chains { OperatorTimes times; std::size_t count; };
struct UnfusedOptimiser { OperatorTimes times; };
struct WrittenOutAttention { OperatorTimes times; Bytes scores; bool fell_back = false; };
using OfOperators = std::variant<OrdinaryCores, WideOperators, UnalignedProducts, ChannelsFirst, CrossedStrides,
    Chains, UnfusedOptimiser, WrittenOutAttention>;
// clang-format on

}  // namespace evidence

using Evidence =
    std::variant<evidence::OfMeasurement, evidence::OfNumber, evidence::OfProduct, evidence::OfSeries,
                 evidence::OfState, evidence::OfTimeline, evidence::OfOperators, evidence::OfRanks,
                 evidence::OfLinks, evidence::OfModel, evidence::OfKernel>;

}  // namespace headroom
