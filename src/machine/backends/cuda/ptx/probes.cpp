#include "machine/backends/cuda/ptx/probes.hpp"

#include <cstddef>

#include "analysis/model/text.hpp"
#include "machine/backends/cuda/ptx/instrument.hpp"

namespace headroom::ptx {
namespace {

// Threads that call a probe from different places may meet in it, so each is told which came with it: `here`.
// None has a volatile load or an atomic that returns a value. ptxas would take either for a lock and let the
// threads yield, after which a divergent warp does not come together again as it does in the real kernel.
constexpr const char* probes_text = R"(
.visible .global .align 16 .b8 {state}[{state_bytes}];
.global .align 32 .b8 headroom_zeros[32];

.func headroom_array(.reg .b32 index, .reg .b64 begin, .reg .b64 bytes)
{{
.reg .b64 at, end, low, high; .reg .pred wider;
mov.u64 at, {state}; mad.wide.u32 at, index, 16, at; add.u64 end, begin, bytes;
ld.global.v2.u64 {{low, high}}, [at+{extents}];
setp.lt.u64 wider, begin, low; @wider red.global.min.u64 [at+{extents}], begin;
setp.gt.u64 wider, end, high; @wider red.global.max.u64 [at+{extents}+8], end;
ret;
}}

.func headroom_stretch(.reg .b32 here, .reg .b32 index, .reg .b32 taken)
{{
.reg .b32 below, takers, count; .reg .b64 at, wide, now, deadline; .reg .pred first, p;
mov.u32 below, %lanemask_lt; and.b32 below, below, here; setp.eq.u32 first, below, 0;
setp.ne.u32 p, taken, 0; vote.sync.ballot.b32 takers, p, here;
mov.u64 at, {state}; mad.wide.u32 at, index, {runs_bytes}, at;
popc.b32 count, here; cvt.u64.u32 wide, count;
@first red.global.add.u64 [at+{runs}], 1;
@first red.global.add.u64 [at+{runs}+8], wide;
setp.ne.and.u32 p, takers, 0, first; setp.ne.and.u32 p, takers, here, p;
@p red.global.add.u64 [at+{runs}+16], 1;
mov.u64 now, %globaltimer; ld.global.u64 deadline, [{state}+{deadline}];
ld.global.u32 count, [{state}+{nanoseconds}]; cvt.u64.u32 wide, count; add.u64 wide, wide, now;
setp.eq.and.s64 p, deadline, -1, first; @p red.global.min.u64 [{state}+{deadline}], wide;
setp.gt.u64 p, now, deadline; vote.sync.any.pred p, p, here;
@p st.global.u32 [{state}+{stopped}], 1;
@p exit;
ret;
}}

.func (.reg .b32 skip) headroom_access(.reg .b32 here, .reg .b64 address, .reg .b32 site,
.reg .b32 width, .reg .b32 on, .reg .s32 only)
{{
.reg .b32 below, active, skipped, block, warp, warps, row, depth, x, y; .reg .b64 end, low, high, cursor, at;
.reg .pred inside, any, first, p, q;
mov.u32 below, %lanemask_lt; and.b32 below, below, here; setp.eq.u32 first, below, 0;
cvt.u64.u32 end, width; add.u64 end, end, address; setp.lt.s32 any, only, 0; setp.ne.u32 inside, 0, 0;
{checks}
cvt.u32.u64 x, address; sub.u32 y, width, 1; and.b32 x, x, y; setp.eq.and.u32 inside, x, 0, inside;
setp.ne.u32 p, on, 0; vote.sync.ballot.b32 active, p, here;
setp.ne.and.u32 p, on, 0, !inside; vote.sync.ballot.b32 skipped, p, here; selp.b32 skip, 1, 0, p;
mov.u32 block, %ctaid.z; mov.u32 x, %nctaid.y; mov.u32 y, %ctaid.y; mad.lo.u32 block, block, x, y;
mov.u32 x, %nctaid.x; mov.u32 y, %ctaid.x; mad.lo.u32 block, block, x, y;
mov.u32 warp, %tid.z; mov.u32 x, %ntid.y; mov.u32 y, %tid.y; mad.lo.u32 warp, warp, x, y;
mov.u32 x, %ntid.x; mov.u32 y, %tid.x; mad.lo.u32 warp, warp, x, y; shr.u32 warp, warp, 5;
ld.global.v2.u64 {{at, cursor}}, [{state}]; ld.global.v4.u32 {{warps, x, depth, y}}, [{state}+{warps}];
mad.lo.u32 warp, block, x, warp; mad.wide.u32 cursor, warp, 4, cursor;
setp.ne.u32 p, active, 0; ld.global.u32 row, [cursor]; add.u32 x, row, 1; @p st.global.u32 [cursor], x;
setp.ge.and.u32 q, row, depth, p; @q st.global.u32 [{state}+{stopped}], 1; @q exit;
mad.lo.u32 x, row, warps, warp; mad.wide.u32 at, x, {record_bytes}, at;
and.pred q, p, first; @q st.global.v4.u32 [at], {{site, block, active, skipped}};
mov.u32 x, %laneid; mad.wide.u32 at, x, 8, at; @p st.global.u64 [at+16], address;
ret;
}}
)";

constexpr const char* check_text = R"(ld.global.v2.u64 {{low, high}}, [{}+{}];
setp.eq.or.s32 p, only, {}, any; setp.ge.and.u64 p, address, low, p; setp.lt.and.u64 p, address, high, p;
setp.le.and.u64 p, end, high, p; or.pred inside, inside, p;
)";

static_assert(sizeof(Control) % 16 == 0 && sizeof(Extent) == 16 && sizeof(Record) % 16 == 0);

}  // namespace

std::string probe_functions(std::size_t arrays, std::size_t stretches) {
  std::string checks;
  for (std::size_t array = 0; array < arrays; ++array)
    checks += fmt::format(check_text, state_variable, sizeof(Control) + array * sizeof(Extent), array);
  const std::size_t runs = sizeof(Control) + arrays * sizeof(Extent);
  using fmt::arg;
  return fmt::format(probes_text, arg("state", state_variable),
                     arg("state_bytes", runs + stretches * sizeof(Runs)), arg("extents", sizeof(Control)),
                     arg("runs", runs), arg("runs_bytes", sizeof(Runs)), arg("record_bytes", sizeof(Record)),
                     arg("warps", offsetof(Control, warps)), arg("deadline", offsetof(Control, deadline)),
                     arg("nanoseconds", offsetof(Control, nanoseconds)),
                     arg("stopped", offsetof(Control, stopped)), arg("checks", checks));
}

}  // namespace headroom::ptx
