#pragma once

// A kernel's code, cut into stretches that a work item always runs from end to end.

#include <llvm/IR/Instructions.h>

#include <map>
#include <unordered_map>

#include "machine/backends/opencl/simulator/protocol.hpp"

namespace headroom::simulator {

/// The built-in function that an instruction calls, without its mangling; else empty.
std::string called_built_in(const llvm::Instruction& instruction);

/// Sets which of the work item's indices the kernel, or a function that it calls, asks for.
void find_index_use(const llvm::Function& kernel, CompiledKernel& found);

/// What a call tells the work item of its place in the range.
enum class RangeQuery { none, global_id, group_id, global_size, group_count };

class CodeMap {
 public:
  struct Step {
    std::uint32_t stretch = 0;
    std::uint32_t line = 0;
    bool opens_stretch = false;
    RangeQuery query = RangeQuery::none;
  };

  /// Of two in one function, the one that lagging work items must run first has the lower number.
  struct Stretch {
    std::map<std::uint32_t, LineSums> once;  ///< By line, for one work item.
    std::uint32_t last_line = 0;
    int depth_change = 0;  ///< It ends in a call, or in a return.
    bool branches = false;
  };

  explicit CodeMap(const llvm::Function& kernel);

  const Step& step(const llvm::Instruction* instruction) const { return steps_.at(instruction); }
  const std::vector<Stretch>& stretches() const { return stretches_; }
  const std::vector<Line>& lines() const { return lines_; }

 private:
  void add_block(const llvm::BasicBlock& block, std::uint32_t line);
  std::uint32_t line_of(const llvm::Instruction& instruction, std::uint32_t otherwise);
  std::uint32_t line_at(llvm::StringRef file, unsigned number);

  std::unordered_map<const llvm::Instruction*, Step> steps_;
  std::vector<Stretch> stretches_;
  std::vector<Line> lines_;
  std::map<std::pair<std::string, unsigned>, std::uint32_t> line_numbers_;
};

}  // namespace headroom::simulator
