#include "machine/backends/user_kernel.hpp"

#include <algorithm>
#include <cstdio>

#include "analysis/model/text.hpp"
#include "machine/backends/cuda/compiled_file.hpp"
#include "machine/backends/cuda/counter.hpp"
#include "machine/system/compile_failure.hpp"

namespace headroom {
namespace {

class CudaUserKernel : public UserKernel {
 public:
  CudaUserKernel(const cuda::CompiledFile& file, const cuda::CompiledKernel& kernel, ptx::Module part,
                 const cuda::MachineCode& code, cuda::AccessLog& log)
      : file_(file),
        kernel_(kernel),
        part_(std::move(part)),
        log_(log),
        timed_(code.image, symbol(), false),
        spills_(cuda::spills_in(code.report + timed_.report(), part_)) {}

  const std::vector<Parameter>& parameters() const override { return kernel_.signature.parameters; }
  std::uint64_t max_block() const override {
    return timed_.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  }
  std::optional<OwnLaunch> own_launch() const override { return kernel_.launch; }
  std::optional<IndexUse> index_use() override { return cuda::index_use_of(part_, file_); }

  bool counts_on_device() const override { return counter_.has_value(); }

  std::string defined_in() const override {
    const ptx::Place place = part_.find(symbol())->place;
    return place.line == 0 ? "" : part_.files[place.file];
  }

  void add_resources(const LaunchShape& shape, KernelCounts& counts) const override {
    const std::size_t shared = timed_.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + shape.shared_bytes;
    counts.resources = {static_cast<int>(volume(shape.block)), timed_.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                        Bytes(static_cast<double>(shared)), spills_};
    counts.code_instructions = 0;
    for (const ptx::Definition& function : part_.definitions) {
      if (!function.body) continue;
      for (const ptx::InstructionWork& work : ptx::work_of(*function.body))
        counts.code_instructions += work.instructions;
    }
  }

  Work bind(Queue& queue, std::vector<Argument> arguments, const LaunchShape& shape) override {
    return timed_.bind(queue, std::move(arguments), shape);
  }

  CountOutcome count(Queue& queue, const std::vector<Argument>& arguments, const LaunchShape& shape,
                     double most_effort, Tally& tally) override {
    if (!counter_) make_counter();
    return counter_->count(queue, arguments, shape, most_effort, log_, tally);
  }

 private:
  const std::string& symbol() const { return kernel_.signature.symbol; }

  void make_counter() {
    std::vector<bool> is_buffer;
    for (const Parameter& each : parameters()) is_buffer.push_back(each.passing == Passing::buffer);
    try {
      ptx::Instrumented copy =
          ptx::instrument(part_, is_buffer, timed_.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS));
      const std::string image =
          file_.nvcc ? cuda::assemble(*file_.nvcc, copy.text, file_.architecture, true).image : copy.text;
      counter_.emplace(std::move(copy), image, part_.files);
    } catch (const Error& reason) {
      throw CannotCount(fmt::format("its PTX cannot be instrumented: {}", reason.what()));
    }
  }

  const cuda::CompiledFile& file_;
  const cuda::CompiledKernel& kernel_;
  const ptx::Module part_;
  cuda::AccessLog& log_;
  const cuda::LoadedKernel timed_;
  const Bytes spills_;
  std::optional<cuda::Counter> counter_;
};

bool uses_textures(const ptx::Module& part) {
  return std::any_of(part.definitions.begin(), part.definitions.end(), [](const ptx::Definition& function) {
    return function.body &&
           std::any_of(function.body->begin(), function.body->end(), [](const ptx::Statement& each) {
             return each.is("tex") || each.is("tld4") || each.is("suld") || each.is("sust") ||
                    each.is("sured");
           });
  });
}

class CudaUserProgram : public UserProgram {
 public:
  explicit CudaUserProgram(cuda::CompiledFile file) : file_(std::move(file)) {}

  std::vector<std::string> notes() const override { return file_.notes; }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const cuda::CompiledKernel& each : file_.kernels) names.push_back(each.name);
    return names;
  }

  std::unique_ptr<UserKernel> kernel(const std::string& name) override {
    const auto found = std::find_if(file_.kernels.begin(), file_.kernels.end(),
                                    [&](const cuda::CompiledKernel& each) { return each.name == name; });
    if (found == file_.kernels.end()) throw InputError(fmt::format("there is no kernel named '{}'", name));
    if (!found->refusal.empty()) throw InputError(found->refusal);
    ptx::Module part = ptx::part_for(file_.module, found->signature.symbol);
    if (uses_textures(part)) {
      throw InputError(
          fmt::format("{} uses a texture or a surface, which cannot be made up; time it in its own program "
                      "with `headroom run`",
                      name));
    }
    const cuda::MachineCode code = machine_code(part, name);
    return std::make_unique<CudaUserKernel>(file_, *found, std::move(part), code, log_);
  }

 private:
  cuda::MachineCode machine_code(const ptx::Module& part, const std::string& name) const {
    if (!file_.code.image.empty()) return file_.code;
    if (!file_.nvcc) return {part.printed()};
    try {
      return cuda::assemble(*file_.nvcc, part.printed(), file_.architecture, false);
    } catch (const InputError& refusal) {
      throw compile_failure(name, refusal.what());
    }
  }

  const cuda::CompiledFile file_;
  cuda::AccessLog log_;
};

}  // namespace

std::unique_ptr<UserProgram> compile_cuda_program(Queue& /*queue*/, const UserSource& source) {
  int device = 0;
  cuda::check(cudaGetDevice(&device), "find the current device");
  const int architecture = cuda::attribute(cudaDevAttrComputeCapabilityMajor, device) * 10 +
                           cuda::attribute(cudaDevAttrComputeCapabilityMinor, device);
  int driver = 0;
  cuda::check(cudaDriverGetVersion(&driver), "read the driver's version");
  std::optional<std::string> nvcc = cuda::find_nvcc();
  // The driver would refuse its code.
  if (nvcc && cuda::major_release_of(*nvcc) > driver / 1000) nvcc.reset();
  return std::make_unique<CudaUserProgram>(cuda::compile_file(source, architecture, nvcc));
}

}  // namespace headroom
