#include "machine/collectors/injected/cuda/pm_sampling.hpp"

#if __has_include(<cupti_pmsampling.h>)

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <algorithm>
#include <limits>

#include "machine/collectors/spool_format.hpp"

// Calls a function of CUPTI with the members that follow its size and its private pointer, and gives them
// back.
#define HEADROOM_PM_CALL(function, Params, ...) \
  call_checked(cupti_, #function, Params{Params##_STRUCT_SIZE, nullptr, __VA_ARGS__})

namespace headroom::spool {
namespace {

template <class Params>
Params call_checked(const Cupti& cupti, const char* name, Params params) {
  const auto function = reinterpret_cast<CUptiResult (*)(Params*)>(::dlsym(cupti.library, name));
  if (function == nullptr) throw SamplingError("that needs the CUPTI of CUDA 12.6 or later");
  const CUptiResult result = function(&params);
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw SamplingError(
        "the driver lets only root read them; use sudo, or load it with "
        "NVreg_RestrictProfilingToAdminUsers=0");
  }
  if (result == CUPTI_ERROR_HARDWARE_BUSY) throw SamplingError("another profiler or monitor holds them");
  if (result != CUPTI_SUCCESS) throw SamplingError(std::string(name) + " gave " + cupti.describe(result));
  return params;
}

/// The names that each counter has on one chip or another, the best first.
const std::array<std::vector<std::string_view>, sampled_counters>& counter_names() {
  static const auto& names = *new std::array<std::vector<std::string_view>, sampled_counters>{{
      {"dram__bytes_read", "dram__bytes_op_read"},
      {"dram__bytes_write", "dram__bytes_op_write"},
      {"lts__t_sectors_srcunit_tex", "lts__t_sectors_srcunit_tex_realtime"},
      {"sm__inst_executed_pipe_l1tex_realtime", "sm__inst_executed_pipe_lsu_realtime"},
      {"l1tex__data_pipe_lsu_wavefronts", "l1tex__data_pipe_lsu_wavefronts_realtime"},
      {"gpu__gr_cycles_active_cmd_ctxsw"},
      {"sm__pipe_tensor_cycles_active_realtime", "sm__pipe_tensor_cycles_active",
       "smsp__pipe_tensor_cycles_active"},
      {"sm__inst_executed_pipe_fma_realtime", "sm__pipe_fma_cycles_active_realtime",
       "smsp__inst_executed_pipe_fma"},
      {"sm__inst_executed_pipe_alu_realtime"},
      {"sm__pipe_fp64_cycles_active_realtime", "sm__pipe_fp64_cycles_active"},
      {"sm__inst_executed_pipe_xu_realtime"},
      {"l1tex__data_pipe_lsu_wavefronts", "l1tex__data_pipe_lsu_wavefronts_realtime"},
      {"l1tex__data_pipe_lsu_wavefronts_mem_shared_realtime", "l1tex__data_pipe_lsu_wavefronts_mem_shared"},
      {"tpc__warps_active_shader_cs_realtime", "sm__warps_active_realtime"},
  }};
  return names;
}

/// CUPTI's knowledge of one chip, with one set of metrics.
class MetricHost {
 public:
  MetricHost(const Cupti& cupti, const char* chip)
      : cupti_(cupti),
        host_(HEADROOM_PM_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                               CUPTI_PROFILER_TYPE_PM_SAMPLING, chip)
                  .pHostObject,
              [&cupti](CUpti_Profiler_Host_Object* host) {
                CUpti_Profiler_Host_Deinitialize_Params end = {
                    CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, nullptr, host};
                reinterpret_cast<decltype(&cuptiProfilerHostDeinitialize)>(
                    ::dlsym(cupti.library, "cuptiProfilerHostDeinitialize"))(&end);
              }) {}

  CUpti_Profiler_Host_Object* get() const { return host_.get(); }

  std::vector<std::string> counters() const {
    const auto found =
        HEADROOM_PM_CALL(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params, get(),
                         CUPTI_METRIC_TYPE_COUNTER);
    return {found.ppMetricNames, found.ppMetricNames + found.numMetrics};
  }

  std::vector<std::uint8_t> configure(std::vector<const char*>& metrics) const {
    HEADROOM_PM_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params, get(),
                     metrics.data(), metrics.size());
    std::vector<std::uint8_t> image(HEADROOM_PM_CALL(cuptiProfilerHostGetConfigImageSize,
                                                     CUpti_Profiler_Host_GetConfigImageSize_Params, get())
                                        .configImageSize);
    HEADROOM_PM_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, get(),
                     image.size(), image.data());
    return image;
  }

  bool reads_at_once(std::vector<const char*>& metrics) const try {
    std::vector<std::uint8_t> image = configure(metrics);
    return HEADROOM_PM_CALL(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                            image.size(), image.data())
               .numOfPasses == 1;
  } catch (const SamplingError&) {
    return false;
  }

 private:
  const Cupti& cupti_;
  std::shared_ptr<CUpti_Profiler_Host_Object> host_;
};

class CuptiSampling : public PmSampling {
 public:
  CuptiSampling(const Cupti& cupti, std::uint32_t device) : cupti_(cupti) {
    // Before anything is changed, since older releases have the first few functions too.
    if (::dlsym(cupti.library, "cuptiPmSamplingEnable") == nullptr)
      throw SamplingError("that needs the CUPTI of CUDA 12.6 or later");
    HEADROOM_PM_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, );
    const char* chip =
        HEADROOM_PM_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, device).pChipName;
    names_ = metrics_of_chip(cupti, chip);
    for (const std::string& name : names_) {
      if (!name.empty()) metrics_.push_back(name.c_str());
    }
    if (metrics_.empty()) throw SamplingError(std::string("CUPTI samples none on this chip, ") + chip);
    configuration_ = host_.emplace(cupti, chip).configure(metrics_);
    sampler_ = {
        HEADROOM_PM_CALL(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params, device).pPmSamplingObject,
        [&cupti](CUpti_PmSampling_Object* sampler) {
          CUpti_PmSampling_Disable_Params end = {CUpti_PmSampling_Disable_Params_STRUCT_SIZE, nullptr,
                                                 sampler};
          reinterpret_cast<decltype(&cuptiPmSamplingDisable)>(
              ::dlsym(cupti.library, "cuptiPmSamplingDisable"))(&end);
        }};
    // Turing and the A100 can only count cycles, of which there are one or two in a nanosecond.
    const std::string_view name = chip;
    const bool by_cycles = name.substr(0, 2) == "TU" || name == "GA100";
    HEADROOM_PM_CALL(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params, sampler_.get(),
                     configuration_.size(), configuration_.data(), buffer_bytes,
                     std::uint64_t{sample_interval} * (by_cycles ? 2 : 1),
                     by_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                               : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
  }

  void start() override {
    started_ = now();
    HEADROOM_PM_CALL(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params, sampler_.get());
  }
  void stop() override {
    HEADROOM_PM_CALL(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, sampler_.get());
  }

  void decode(const Taker& take) override {
    // The image has room for the whole burst: on an H100, 62 kB for each sample.
    const Nanos samples = std::min(samples_held, (now() - started_) / sample_interval * 5 / 4 + 16);
    std::vector<std::uint8_t> decoded(HEADROOM_PM_CALL(cuptiPmSamplingGetCounterDataSize,
                                                       CUpti_PmSampling_GetCounterDataSize_Params,
                                                       sampler_.get(), metrics_.data(), metrics_.size(),
                                                       static_cast<std::uint32_t>(samples))
                                          .counterDataSize);
    HEADROOM_PM_CALL(cuptiPmSamplingCounterDataImageInitialize,
                     CUpti_PmSampling_CounterDataImage_Initialize_Params, sampler_.get(), decoded.size(),
                     decoded.data());
    HEADROOM_PM_CALL(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params, sampler_.get(),
                     decoded.data(), decoded.size());
    const std::size_t count =
        HEADROOM_PM_CALL(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
                         decoded.data(), decoded.size())
            .numCompletedSamples;
    for (std::size_t index = 0; index < count; ++index) {
      const auto times = HEADROOM_PM_CALL(cuptiPmSamplingCounterDataGetSampleInfo,
                                          CUpti_PmSampling_CounterData_GetSampleInfo_Params, sampler_.get(),
                                          decoded.data(), decoded.size(), index);
      // A burst's first sample reaches back to the end of the last burst.
      if (times.endTimestamp - times.startTimestamp > 4 * sample_interval) continue;
      std::array<double, sampled_counters> read = {};
      HEADROOM_PM_CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                       host_->get(), decoded.data(), decoded.size(), index, metrics_.data(), metrics_.size(),
                       read.data());
      CounterValues values = {};
      for (std::size_t counter = 0, next = 0; counter < sampled_counters; ++counter)
        values[counter] = names_[counter].empty() ? std::numeric_limits<float>::quiet_NaN()
                                                  : static_cast<float>(read[next++]);
      take(times.startTimestamp, times.endTimestamp, values);
    }
  }

 private:
  static constexpr std::size_t buffer_bytes = std::size_t{128} << 20U;

  const Cupti& cupti_;
  std::array<std::string, sampled_counters> names_;
  std::vector<const char*> metrics_;
  std::optional<MetricHost> host_;
  std::vector<std::uint8_t> configuration_;  ///< CUPTI reads it for as long as it samples.
  std::shared_ptr<CUpti_PmSampling_Object> sampler_;
  Nanos started_ = 0;
};

}  // namespace

std::array<std::string, sampled_counters> metrics_of_chip(const Cupti& cupti, const char* chip) {
  const std::vector<std::string> offered = MetricHost(cupti, chip).counters();
  std::array<std::string, sampled_counters> chosen;
  std::vector<const char*> taken;
  for (std::size_t counter = 0; counter < sampled_counters; ++counter) {
    const bool share = counter >= static_cast<std::size_t>(Sampled::tensor);
    for (const std::string_view wanted : counter_names()[counter]) {
      // The groups that are made to be sampled together put a prefix before the name, and are listed first.
      for (auto name = offered.begin(); name != offered.end() && chosen[counter].empty(); ++name) {
        if (std::string_view(*name).substr(name->rfind('.') + 1) != wanted) continue;
        chosen[counter] = *name + (share ? ".avg.pct_of_peak_sustained_elapsed" : ".sum");
        taken.push_back(chosen[counter].c_str());
        if (MetricHost(cupti, chip).reads_at_once(taken)) break;
        taken.pop_back();
        chosen[counter].clear();
      }
    }
  }
  return chosen;
}

std::unique_ptr<PmSampling> open_pm_sampling(const Cupti& cupti, std::uint32_t device) {
  return std::make_unique<CuptiSampling>(cupti, device);
}

}  // namespace headroom::spool

#undef HEADROOM_PM_CALL

#else

namespace headroom::spool {

std::unique_ptr<PmSampling> open_pm_sampling(const Cupti& /*cupti*/, std::uint32_t /*device*/) {
  throw SamplingError("that needs a Headroom that was built with CUDA 12.6 or later");
}

}  // namespace headroom::spool

#endif
