#include "machine/backends/opencl/simulator/code_map.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>
#include <set>

namespace headroom::simulator {
namespace {

bool begins(std::string_view name, std::string_view start) { return name.substr(0, start.size()) == start; }

const llvm::Function* callee_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr ? llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCasts())
                         : nullptr;
}

bool calls_own_function(const llvm::Instruction& instruction) {
  return callee_of(instruction) != nullptr && !callee_of(instruction)->isDeclaration();
}

std::vector<const llvm::Function*> functions_under(const llvm::Function& kernel) {
  std::vector<const llvm::Function*> found = {&kernel};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const llvm::Instruction& instruction : llvm::instructions(found[next])) {
      if (calls_own_function(instruction) &&
          std::count(found.begin(), found.end(), callee_of(instruction)) == 0)
        found.push_back(callee_of(instruction));
    }
  }
  return found;
}

/// Reverse post-order, with all of a loop before what follows it, so that work items meet again at its end.
std::vector<const llvm::BasicBlock*> blocks_in_order(const llvm::Function& function) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(function));
  const llvm::LoopInfo loops(dominators);
  std::vector<const llvm::BasicBlock*> finished;
  std::vector<const llvm::BasicBlock*> path = {&function.getEntryBlock()};
  std::set<const llvm::BasicBlock*> seen = {path.back()};
  while (!path.empty()) {
    const llvm::Loop* loop = loops.getLoopFor(path.back());
    const llvm::BasicBlock* next = nullptr;
    for (const llvm::BasicBlock* successor : llvm::successors(path.back())) {
      const bool leaves_loop = loop != nullptr && !loop->contains(successor);
      if (seen.count(successor) == 0 && (next == nullptr || leaves_loop)) next = successor;
    }
    if (next != nullptr) {
      seen.insert(next);
      path.push_back(next);
    } else {
      finished.push_back(path.back());
      path.pop_back();
    }
  }
  return {finished.rbegin(), finished.rend()};
}

bool is_special_function(std::string_view name) {
  static const std::set<std::string_view> names = {
      "acos",    "acosh", "acospi", "asin",   "asinh",  "asinpi",   "atan",      "atan2",
      "atan2pi", "atanh", "atanpi", "cbrt",   "cos",    "cosh",     "cospi",     "divide",
      "erf",     "erfc",  "exp",    "exp10",  "exp2",   "expm1",    "fmod",      "hypot",
      "lgamma",  "log",   "log10",  "log1p",  "log2",   "pow",      "pown",      "powr",
      "recip",   "rootn", "rsqrt",  "sin",    "sincos", "sinh",     "sinpi",     "sqrt",
      "tan",     "tanh",  "tanpi",  "tgamma", "length", "distance", "normalize", "remainder"};
  for (const std::string_view quicker : {"native_", "half_", "fast_"}) {
    if (begins(name, quicker)) name.remove_prefix(quicker.size());
  }
  return names.count(name) != 0;
}

/// For each lane of its first operand.
double flops_of(const llvm::Instruction& instruction, std::string_view called) {
  static const std::map<std::string_view, double> built_ins = {
      {"fma", 2},   {"mad", 2},    {"dot", 2},      {"mix", 3},
      {"cross", 3}, {"length", 2}, {"distance", 3}, {"normalize", 3}};
  const unsigned opcode = instruction.getOpcode();
  if (opcode == llvm::Instruction::FAdd || opcode == llvm::Instruction::FSub ||
      opcode == llvm::Instruction::FMul)
    return 1;
  if (begins(called, "llvm.fmuladd")) return 2;
  const auto found = built_ins.find(called);
  return found == built_ins.end() ? 0 : found->second;
}

/// What only keeps the compiler's books, or is folded into another instruction on any device.
bool costs_nothing(const llvm::Instruction& instruction, std::string_view called) {
  return llvm::isa<llvm::PHINode>(instruction) || llvm::isa<llvm::BitCastInst>(instruction) ||
         llvm::isa<llvm::AllocaInst>(instruction) || llvm::isa<llvm::ExtractElementInst>(instruction) ||
         llvm::isa<llvm::InsertElementInst>(instruction) || llvm::isa<llvm::ShuffleVectorInst>(instruction) ||
         llvm::isa<llvm::SExtInst>(instruction) || llvm::isa<llvm::ZExtInst>(instruction) ||
         llvm::isa<llvm::TruncInst>(instruction) || llvm::isa<llvm::FreezeInst>(instruction) ||
         (llvm::isa<llvm::BranchInst>(instruction) && instruction.getNumSuccessors() == 1) ||
         begins(called, "llvm.lifetime") || begins(called, "llvm.assume") ||
         begins(called, "llvm.experimental");
}

void add_cost(const llvm::Instruction& instruction, LineSums& sums) {
  const std::string called = called_built_in(instruction);
  if (costs_nothing(instruction, called)) return;
  sums.item_instructions += 1;
  if (called == "barrier" || called == "work_group_barrier") sums.barriers += 1;
  if (instruction.getNumOperands() == 0) return;
  const llvm::Type* type = instruction.getOperand(0)->getType();
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  const double lanes = vector != nullptr ? vector->getNumElements() : 1;
  if (instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1)))
    sums.special += lanes;
  if (!type->isFPOrFPVectorTy()) return;
  sums.flops[type->getScalarSizeInBits() / 32] += lanes * flops_of(instruction, called);
  if (instruction.getOpcode() != llvm::Instruction::FDiv && !is_special_function(called)) return;
  const double results = instruction.getType()->isVectorTy() ? lanes : 1;
  sums.special += results;
  if (type->getScalarSizeInBits() == 64) sums.special_fp64 += results;
}

RangeQuery query_of(const llvm::Instruction& instruction) {
  const std::string called = called_built_in(instruction);
  if (called == "get_global_id") return RangeQuery::global_id;
  if (called == "get_group_id") return RangeQuery::group_id;
  if (called == "get_global_size") return RangeQuery::global_size;
  return called == "get_num_groups" ? RangeQuery::group_count : RangeQuery::none;
}

}  // namespace

std::string called_built_in(const llvm::Instruction& instruction) {
  const llvm::Function* callee = callee_of(instruction);
  if (callee == nullptr || !callee->isDeclaration()) return "";
  llvm::StringRef name = callee->getName();
  std::size_t length = 0;
  return (name.consume_front("_Z") && !name.consumeInteger(10, length) ? name.take_front(length) : name)
      .str();
}

void find_index_use(const llvm::Function& kernel, CompiledKernel& found) {
  for (const llvm::Function* function : functions_under(kernel)) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const std::string called = called_built_in(instruction);
      if (!begins(called, "get_")) continue;
      const auto* axis = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(0));
      const int axes = axis != nullptr ? static_cast<int>(axis->getLimitedValue(2)) + 1 : 1;
      const bool global = called == "get_global_id" || called == "get_global_linear_id";
      if (global || called == "get_local_id" || called == "get_local_linear_id")
        found.item_axes = std::max(found.item_axes, axes);
      if (global || called == "get_group_id") found.group_axes = std::max(found.group_axes, axes);
      found.uses_range_size |= called == "get_global_size" || called == "get_num_groups";
    }
  }
}

CodeMap::CodeMap(const llvm::Function& kernel) {
  for (const llvm::Function* function : functions_under(kernel)) {
    const llvm::DISubprogram* heading = function->getSubprogram();
    const std::uint32_t first_line =
        heading != nullptr ? line_at(heading->getFilename(), heading->getLine()) : line_at("", 0);
    for (const llvm::BasicBlock* block : blocks_in_order(*function)) add_block(*block, first_line);
  }
}

void CodeMap::add_block(const llvm::BasicBlock& block, std::uint32_t line) {
  // Code that the optimiser merged has no line, and takes its neighbours'.
  for (auto instruction = block.rbegin(); instruction != block.rend(); ++instruction)
    line = line_of(*instruction, line);
  bool opens = true;
  for (const llvm::Instruction& instruction : block) {
    if (opens) stretches_.emplace_back();
    line = line_of(instruction, line);
    steps_[&instruction] = {static_cast<std::uint32_t>(stretches_.size() - 1), line, opens,
                            query_of(instruction)};
    Stretch& stretch = stretches_.back();
    add_cost(instruction, stretch.once[line]);
    opens = calls_own_function(instruction);
    stretch.last_line = line;
    stretch.depth_change = opens ? 1 : llvm::isa<llvm::ReturnInst>(instruction) ? -1 : 0;
    stretch.branches = instruction.isTerminator() && instruction.getNumSuccessors() > 1;
  }
}

std::uint32_t CodeMap::line_of(const llvm::Instruction& instruction, std::uint32_t otherwise) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  return place != nullptr && place->getLine() != 0 ? line_at(place->getFilename(), place->getLine())
                                                   : otherwise;
}

std::uint32_t CodeMap::line_at(llvm::StringRef file, unsigned number) {
  // Oclgrind's name for the source that it is given.
  const std::string name = file == "input.cl" ? "" : file.str();
  const auto [found, is_new] = line_numbers_.try_emplace({name, number}, lines_.size());
  if (is_new) lines_.push_back({name, static_cast<int>(number)});
  return found->second;
}

}  // namespace headroom::simulator
