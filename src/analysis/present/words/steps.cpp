// The arithmetic behind a verdict, a line for each step.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

const char* hardware_text(Hardware hardware) {
  switch (hardware) {
    case Hardware::old_cpu:
      return "a CPU of the DDR2 era";
    case Hardware::cpu_on_hbm:
      return "a CPU on HBM";
    case Hardware::cpu_on_lpddr:
      return "a CPU on LPDDR memory";
    case Hardware::cpu_beside_gpu:
      return "a CPU on memory sized for its GPU";
    case Hardware::cpu:
      return "a CPU";
    case Hardware::shared_gpu:
      return "a GPU on the CPU's memory";
    case Hardware::hbm_since_volta:
      return "HBM since Volta";
    case Hardware::hbm:
      return "HBM";
    case Hardware::gddr_with_ecc:
      return "GDDR memory with ECC";
    case Hardware::gddr6:
      return "GDDR6 and later memory";
    case Hardware::gddr5:
      return "GDDR5 and older memory";
    case Hardware::nvlink:
      return "NVLink";
    case Hardware::old_pcie:
      return "PCIe 1 or 2";
    case Hardware::pcie:
      return "PCIe";
    case Hardware::shared_copy:
      return "a copy within shared memory";
    default:
      return "memory";
  }
}

const char* core_limit_text(CoreLimitKind kind) {
  if (kind == CoreLimitKind::chiplet_links) return "the links from this CPU's chiplets to its memory carry";
  return kind == CoreLimitKind::fabric ? "the path from these cores to the memory carries"
                                       : "this CPU's few cores together move";
}

std::string share_text(const PeakShare& share) {
  const std::string range = fmt::format("{:.0f} to {:.0f}%", share.low * 100, share.high * 100);
  if (const auto& figure = share.published) {
    return fmt::format("estimated: {} of the peak; {} gave {} for {} on this model ({})", range, figure->tool,
                       to_text(figure->rate), name_of(figure->op), figure->url);
  }
  if (const auto& limit = share.core_limit) {
    return fmt::format("estimated: {} of the peak, since {} about {} (recalled)", range,
                       core_limit_text(limit->kind), to_text(limit->rate));
  }
  return fmt::format("estimated: {} reaches {} of its peak", hardware_text(share.hardware), range);
}

std::string results_source(const DeviceProfile& device) {
  return device.reference ? "measured on another unit of this model" : "measured on this device";
}

std::string grounds_text(const Judgement& c) {
  const Expectation& expected = *c.expected;
  switch (expected.grounds) {
    case Grounds::results:
    case Grounds::links_fitted:
    case Grounds::links_of_class:
      break;
    case Grounds::yardstick:
      return fmt::format("Headroom's tuned {}, timed beside it", expected.yardstick);
    case Grounds::class_share:
      return share_text(expected.share);
    case Grounds::class_of_machine:
      return "estimated for this class of machine";
    case Grounds::fixed_cost_unmeasured:
      return "estimated: the fixed cost was not measured";
    case Grounds::small_sizes:
      return "estimated from small sizes only";
    case Grounds::much_smaller_sizes:
      return "estimated from much smaller sizes";
    case Grounds::cache_or_memory:
      return "estimated: between the speeds of the cache and of main memory";
    case Grounds::product_calibrated:
      return "a model of the library's products, calibrated on this device";
    case Grounds::product_fitted:
      return "estimated: a model of the library's products, fitted to published timings of this card";
    case Grounds::product_of_class:
      return "estimated: a model of the library's products, with the constants of similar cards";
    case Grounds::operator_model:
      return "estimated: what tuned kernels of this family reach at this shape";
    case Grounds::instruction_rate:
      return "estimated: its counted arithmetic, of every kind, at the rate at which this device can issue "
             "it";
    case Grounds::product_roofline:
      return "estimated: the roofline, less what a library loses on this shape";
    case Grounds::measured_arithmetic:
    case Grounds::arithmetic_peak:
      return fmt::format("estimated: tuned code reaches {:.0f} to 100% of the {} {}",
                         expected.work.low / expected.work.high * 100, name_of(precision_of(c.seen)),
                         expected.grounds == Grounds::arithmetic_peak ? "peak" : "rate measured");
  }
  return results_source(c.device);
}

std::string path_source(const Judgement& c) {
  if (c.peak->path == Path::link) return c.spec().link->source;
  if (c.peak->path == Path::memory) return c.spec().peak_source;
  return fmt::format("half of the memory's {}: CPU and GPU share it, so this copy both reads and writes it",
                     to_text(*c.spec().peak));
}

std::string traffic_text(const Observation& seen) {
  if (seen.counts && seen.bytes == seen.counts->needed())
    return fmt::format("counted: {} read and {} written, each byte once", to_text(seen.counts->read),
                       to_text(seen.counts->written));
  if (seen.operation) return "each tensor once, as far as the trace gives their sizes";
  if (seen.op == Op::matmul && seen.shape)
    return fmt::format("{} in {}: both operands read once, and the result written", to_text(*seen.shape),
                       name_of(product_of(seen)->type));
  if (!seen.size || seen.op == Op::kernel) return "read plus written";
  const std::string size = to_text(*seen.size);
  if (seen.op == Op::dot) return fmt::format("2 arrays of {}, both read", size);
  if (arrays_moved(seen.op) == 2) return fmt::format("{} read and {} written", size, size);
  if (arrays_moved(seen.op) == 3) return fmt::format("3 arrays of {}", size);
  if (crosses_host_link(seen.op)) return "counted once";
  return seen.op == Op::read ? "one array, read" : "one array, written";
}

void add_rate(const Judgement& c, std::vector<Step>& steps) {
  Step step = {"rate", to_text(*c.seen.rate), "the theoretical peak is not known"};
  if (c.peak) {
    step.reason = percent(*c.seen.rate / c.peak->rate) + " of the peak";
    const bool accepted = c.is(Outcome::at_limit) || c.is(Outcome::latency_bound) || c.is(Outcome::headroom);
    if (*c.seen.rate > c.peak->rate && accepted && c.seen.bytes && fits_cache(*c.seen.bytes / 4, c.spec())) {
      step.reason += "; the cache holds some of the data";
    }
  } else if (c.expected && c.expected->from_cache) {
    step.reason = "from the cache, so main memory's peak does not apply";
  }
  steps.push_back(step);
  if (c.peak) steps.push_back({"peak", to_text(c.peak->rate), path_source(c)});
}

void add_roofline(const Judgement& c, std::vector<Step>& steps) {
  const DataType type = precision_of(c.seen).type;
  if (c.compute && !c.seen.flop_rate && c.product)
    steps.push_back({"arithmetic", rate_text(c.compute->rate, type), "the peak; " + c.compute->source});
  if (c.seen.flop_rate) {
    const FlopRate rate = *c.seen.flop_rate;
    steps.push_back(
        {"arithmetic", rate_text(rate, type),
         c.compute ? fmt::format("{} of the {} peak; {}", percent(rate / c.compute->rate),
                                 rate_text(c.compute->rate, type),
                                 c.compute->source.empty() ? results_source(c.device) : c.compute->source)
                   : "the peak for this type of number is not known"});
  }
  if (c.compute && c.seen.flop_rate && c.is(Outcome::at_limit) && *c.seen.flop_rate > c.compute->rate) {
    steps.push_back(
        {"clock", "above its rating", "the peak is for the rated clock, and this part can run faster"});
  }
  if (const auto tensor = c.faster_tensor_peak(); tensor && !c.seen.operation && !c.product && !c.cost) {
    steps.push_back({"tensor", to_text(*tensor),
                     fmt::format("the peak for matrix products; --dtype {} judges against it",
                                 name_of(precision_of(c.seen).on_tensor_cores()))});
  }
  if (!c.seen.bytes || !c.seen.flops) return;
  const double intensity = c.seen.flops->value() / c.seen.bytes->value();
  Step step = {"intensity", significant(intensity) + " FLOP/B", ""};
  if (c.compute && c.peak && !(c.expected && c.expected->grounds == Grounds::instruction_rate)) {
    const double ridge = c.compute->rate.value() / c.peak->rate.value();
    step.reason =
        fmt::format("{} the roofline's ridge at {}, so {} is the limit", intensity > ridge ? "over" : "under",
                    significant(ridge), intensity > ridge ? "arithmetic" : "memory");
  }
  steps.push_back(step);
}

void add_utilisation(const Utilisation& used, std::vector<Step>& steps) {
  if (used.dram)
    steps.push_back({"memory", percent(*used.dram), "of main memory's peak, by the profiler's counters"});
  if (used.memory && used.memory > used.dram) {
    steps.push_back({"caches", percent(*used.memory), "of the peak of the memory system's busiest part"});
  }
  if (used.compute)
    steps.push_back({"compute", percent(*used.compute), "of the peak of the SMs' busiest part"});
}

Step expected_step(const Judgement& c) {
  const Expectation& expected = *c.expected;
  if (!c.seen.bytes && c.seen.rate) return {"expected", to_text(c.expected_rates()), grounds_text(c)};
  Step step = {"expected", to_text(expected.total()), grounds_text(c)};
  const bool launch = c.seen.op == Op::launch;
  if (!launch && !c.product && expected.mostly_fixed() && expected.basis == Basis::estimated) {
    step.reason = "estimated for this class of machine";
  }
  if (c.transfer() && c.seen.host_memory != MemoryKind::pinned && !expected.mostly_fixed())
    step.reason += "; from pinned memory";
  if (expected.from_cache && !c.product) step.reason += "; with the data in the cache";
  if (launch && expected.work.high > expected.fixed.high / 10) {
    step.reason += fmt::format("; starting the blocks takes {}", to_text(expected.work));
  } else if (c.on_gpu() && c.seen.timing == Timing::unknown && expected.mostly_fixed()) {
    step.reason += "; least in a queue, most with a wait after each (--timing says which)";
  } else if (!launch && expected.fixed.high > expected.total().high / 10) {
    step.reason += fmt::format("; {} of it is fixed cost", to_text(expected.fixed));
  }
  return step;
}

std::string gain_reason(const Judgement& c) {
  // Where needless-copy applies, the copy can go altogether.
  if (c.transfer() && on_host_dram(c.spec())) return "from a faster copy; dropping it saves all its time";
  if (c.product && c.peak_bounds_gain()) return "in this type: that would be the peak itself";
  return c.peak_bounds_gain() ? "from any fix: that would be the peak itself"
                              : "at the fast end of what is expected";
}

}  // namespace

std::vector<Step> steps_of(const Judgement& c, const Verdict& verdict) {
  if (c.forecast) return model_steps(c);
  std::vector<Step> steps;
  if (c.seen.bytes) steps.push_back({"moved", to_text(*c.seen.bytes), traffic_text(c.seen)});
  if (c.seen.time)
    steps.push_back({"time", to_text(*c.seen.time),
                     c.given.time        ? ""
                     : c.given.flop_rate ? "the operations over the rate"
                                         : "the bytes over the rate"});
  // Memory is beside the point of a product that its arithmetic binds.
  const bool about_memory =
      !c.product || !c.expected || !c.expected->bound_by_arithmetic || c.excess_of == Excess::rate;
  if (c.seen.rate && about_memory) add_rate(c, steps);
  if (!c.seen.rate && c.peak && !c.seen.flops && !c.product && !c.seen.utilisation)
    steps.push_back({"peak", to_text(c.peak->rate), path_source(c)});
  if (c.seen.flops || c.product) add_roofline(c, steps);
  if (c.seen.utilisation) add_utilisation(*c.seen.utilisation, steps);
  if (verdict.floor && about_memory) {
    steps.push_back({"floor", to_text(*verdict.floor),
                     c.is(Outcome::latency_bound)
                         ? "these bytes at the peak; the rest of the time is fixed cost"
                         : "these bytes at the peak"});
  }
  if (c.expected && !c.seen.utilisation) steps.push_back(expected_step(c));
  if (c.expected && !c.seen.utilisation && c.product && c.compute) add_library_steps(c, steps);
  if (c.cost) add_counted_steps(c, steps);
  // A vast factor is that of a wrong measurement, and would promise too much.
  if (verdict.most_gain && *verdict.most_gain < 100 && *verdict.most_gain > 1.01 &&
      !(c.expected && c.expected->mostly_fixed()) && !c.is(Outcome::latency_bound)) {
    steps.push_back({"gain", times_text(*verdict.most_gain) + " at most", gain_reason(c)});
  }
  const DeviceSpec& spec = c.spec();
  if (c.peak && spec.peak && spec.module_peak && *spec.module_peak > *spec.peak * 1.02) {
    steps.push_back({"mode", c.device.state.power_mode,
                     fmt::format("this power mode caps the memory at {}; the module's fastest allows {}",
                                 to_text(*spec.peak), to_text(*spec.module_peak))});
  }
  if (c.is(Outcome::headroom) && c.seen.rate && c.device.state.power_mode.empty() &&
      c.traits.modes_cap_memory) {
    steps.push_back(
        {"mode", "not given", "the peak is that of the fastest power mode; others lower it (--power-mode)"});
  }
  return steps;
}

}  // namespace headroom
