// The program in which Oclgrind compiles and runs a user's OpenCL kernel. It is apart from Headroom, which
// must start without Oclgrind, and whose OpenCL driver may bring another LLVM. `ask_command` calls it.

#include <fcntl.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <sys/resource.h>
#include <unistd.h>

#include "machine/backends/opencl/simulator/code_map.hpp"
#include "machine/backends/opencl/simulator/watched_run.hpp"
#include "machine/system/own_command.hpp"

namespace headroom::simulator {
namespace {

constexpr unsigned most_seconds = 60;

/// What LLVM's optimiser makes of ordinary code, and Oclgrind does not know.
void run_intrinsic(oclgrind::WorkItem* item, const llvm::CallInst* call, const std::string& name,
                   const std::string& /*overload*/, oclgrind::TypedValue& result, void* /*op*/) {
  for (unsigned lane = 0; lane < result.num && result.size > 0; ++lane) {
    const auto operand = [&](unsigned place) { return item->getOperand(call->getArgOperand(place)); };
    const auto is = [&](const char* start) { return name.rfind(start, 0) == 0; };
    const std::uint64_t first = operand(0).getUInt(lane);
    if (is("llvm.abs")) {
      result.setUInt(operand(0).getSInt(lane) < 0 ? 0 - first : first, lane);
    } else if (is("llvm.usub.sat")) {
      result.setUInt(first - std::min(first, operand(1).getUInt(lane)), lane);
    } else {
      const unsigned bits = 8 * result.size;
      const std::uint64_t shift = operand(2).getUInt(lane) % bits;
      const std::uint64_t left = is("llvm.fshl") ? shift : bits - shift;
      result.setUInt(
          (left < bits ? first << left : 0) | (left > 0 ? operand(1).getUInt(lane) >> (bits - left) : 0),
          lane);
    }
  }
}

std::string base_type(const llvm::Function& kernel, unsigned index) {
  const llvm::MDNode* types = kernel.getMetadata("kernel_arg_base_type");
  return types != nullptr ? llvm::cast<llvm::MDString>(types->getOperand(index))->getString().str() : "";
}

CompiledKernel described(const oclgrind::Kernel& kernel) {
  CompiledKernel found{kernel.getName()};
  for (unsigned index = 0; index < kernel.getNumArguments(); ++index) {
    const unsigned space = kernel.getArgumentAddressQualifier(index);
    found.arguments.push_back({kernel.getArgumentName(index).str(), base_type(*kernel.getFunction(), index),
                               space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? Space::local
                               : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Space::shared
                                                                      : Space::global});
  }
  find_index_use(*kernel.getFunction(), found);
  return found;
}

Compiled compile(const oclgrind::Context& context, const Source& source) {
  oclgrind::Program program(&context, source.code);
  // Drivers optimise for speed, and Oclgrind by itself for size.
  if (!program.build(oclgrind::Program::BUILD, ("-O2 -w " + source.options).c_str())) {
    const std::string& log = program.getBuildLog();
    const std::size_t error = std::min(log.find("error: "), log.size());
    throw std::runtime_error(log.substr(error, log.find('\n', error) - error));
  }
  Compiled compiled{std::string(program.getBinarySize(), '\0')};
  program.getBinary(reinterpret_cast<unsigned char*>(compiled.bitcode.data()));
  for (const std::string& name : program.getKernelNames()) {
    const std::unique_ptr<oclgrind::Kernel> kernel(program.createKernel(name));
    if (kernel) compiled.kernels.push_back(described(*kernel));
  }
  return compiled;
}

Counted count(oclgrind::Context& context, const Run& run) {
  const std::unique_ptr<oclgrind::Program> program(oclgrind::Program::createFromBitcode(
      &context, reinterpret_cast<const unsigned char*>(run.bitcode.data()), run.bitcode.size()));
  const std::unique_ptr<oclgrind::Kernel> kernel(program ? program->createKernel(run.kernel) : nullptr);
  if (!kernel) throw std::runtime_error("it cannot load the kernel");
  return count_run(context, *kernel, run);
}

[[noreturn]] void reply(int descriptor, const std::string& bytes, int status) {
  std::FILE* file = ::fdopen(descriptor, "w");
  const bool sent = file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                    std::fflush(file) == 0;
  std::_Exit(sent ? status : 2);
}

/// A kernel's printf and Oclgrind's complaints go nowhere, and the user's settings for Oclgrind do not apply.
void isolate() {
  const int nowhere = ::open("/dev/null", O_WRONLY);
  ::dup2(nowhere, STDOUT_FILENO);
  ::dup2(nowhere, STDERR_FILENO);
  const rlimit no_core_file{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  ::alarm(most_seconds);
  for (const char* setting : {"QUICK", "INTERACTIVE", "PLUGINS", "DATA_RACES", "UNINITIALIZED", "INST_COUNTS",
                              "BUILD_OPTIONS", "LOG", "DUMP_SPIR"})
    ::unsetenv((std::string("OCLGRIND_") + setting).c_str());
}

[[noreturn]] void serve(std::string_view task) {
  isolate();
  for (const char* name : {"llvm.abs.", "llvm.usub.sat.", "llvm.fshl.", "llvm.fshr.", "llvm.assume",
                           "llvm.experimental.noalias"})
    oclgrind::workItemPrefixBuiltins.emplace_back(name, oclgrind::BuiltinFunction(run_intrinsic, nullptr));
  std::ostringstream input;
  std::ios::sync_with_stdio(false);
  input << std::cin.rdbuf();
  const std::string request = input.str();
  oclgrind::Context context;
  Writer answer;
  try {
    if (task == "compile") {
      Source source;
      Reader{request}(source);
      answer(compile(context, source));
    } else {
      Run run;
      Reader{request}(run);
      answer(count(context, run));
    }
  } catch (const std::exception& error) {
    reply(reply_error_descriptor, error.what(), 1);
  }
  reply(reply_document_descriptor, answer.bytes, 0);
}

}  // namespace
}  // namespace headroom::simulator

int main(int count, char** arguments) {
  if (count == 3 && arguments[1] == headroom::reply_flag) headroom::simulator::serve(arguments[2]);
  std::fputs("This program counts OpenCL kernels for `headroom kernel` and `headroom run`.\n", stderr);
  return 2;
}
