#include "machine/backends/opencl/simulator/watched_run.hpp"

#include <sys/mman.h>

#include <optional>
#include <unordered_set>

#include "machine/backends/opencl/simulator/warps.hpp"

namespace headroom::simulator {
namespace {

/// A buffer is this much address space, with the kernel's pointer in the middle, so that no guess overruns
/// it. A page gets its data when it is first touched.
constexpr std::int64_t buffer_space = std::int64_t{1} << 35;
constexpr std::int64_t page_bytes = 4096;
constexpr std::size_t most_pages = std::size_t{1} << 17U;
/// Oclgrind takes long over each complaint.
constexpr int most_complaints = 200;
/// Surplus work items often return before a barrier, in a launch that is smaller than its group.
constexpr int most_missed_barriers = 2000;

struct LazyBuffer {
  int argument;
  char* data;
  const std::string* pattern;
  std::unordered_set<std::int64_t> pages;
};

class Watcher : public oclgrind::Plugin {
 public:
  Watcher(const oclgrind::Context& context, oclgrind::Kernel& kernel, const Run& run)
      : Plugin(&context), kernel_(kernel), run_(run), code_(*kernel.getFunction()) {
    counted_.lines = code_.lines();
    if (run.arguments.size() != kernel.getNumArguments())
      throw std::runtime_error("the arguments do not match");
    for (unsigned index = 0; index < run.arguments.size(); ++index) set_argument(index);
  }

  Counted result() {
    if (!failure_.empty()) throw std::runtime_error(failure_);
    return std::move(counted_);
  }

  bool isThreadSafe() const override { return false; }

  void workGroupBegin(const oclgrind::WorkGroup* group) override {
    items_.assign(run_.group[0] * run_.group[1] * run_.group[2], {});
    copies_.clear();
    item_ = nullptr;
    const oclgrind::Size3 id = group->getGroupID();
    group_ = run_.sample.empty() ? id.x + run_.groups[0] * (id.y + run_.groups[1] * id.z) : run_.sample[id.x];
    for (unsigned index = 0; index < kernel_.getNumArguments(); ++index) {
      if (kernel_.getArgumentAddressQualifier(index) != CL_KERNEL_ARG_ADDRESS_LOCAL) continue;
      const std::size_t address = group->getLocalMemoryAddress(kernel_.getFunction()->getArg(index));
      local_arguments_[group->getLocalMemory()->extractBuffer(address)] = static_cast<int>(index);
    }
  }

  void workGroupComplete(const oclgrind::WorkGroup* /*group*/) override {
    replay_group(code_, items_, std::move(copies_), group_, counted_);
  }

  void instructionExecuted(const oclgrind::WorkItem* item, const llvm::Instruction* instruction,
                           const oclgrind::TypedValue& result) override {
    if (++counted_.instructions > run_.most_instructions) stop(CountEnd::too_long);
    const CodeMap::Step& step = code_.step(instruction);
    if (step.opens_stretch) trace_of(item).path.push_back(step.stretch);
    if (step.query != RangeQuery::none && !run_.sample.empty())
      answer_for_sample(*item, step.query, item->getOperand(instruction->getOperand(0)).getUInt(), result);
  }

  void memoryLoad(const oclgrind::Memory* memory, const oclgrind::WorkItem* item, std::size_t address,
                  std::size_t bytes) override {
    record(*memory, item, AccessKind::load, address, bytes);
  }
  void memoryStore(const oclgrind::Memory* memory, const oclgrind::WorkItem* item, std::size_t address,
                   std::size_t bytes, const std::uint8_t* /*data*/) override {
    record(*memory, item, AccessKind::store, address, bytes);
  }
  void memoryAtomicLoad(const oclgrind::Memory* memory, const oclgrind::WorkItem* item,
                        oclgrind::AtomicOp /*op*/, std::size_t address, std::size_t bytes) override {
    record(*memory, item, AccessKind::atomic, address, bytes);
  }
  void memoryLoad(const oclgrind::Memory* memory, const oclgrind::WorkGroup* group, std::size_t address,
                  std::size_t bytes) override {
    record_copy(*memory, *group, AccessKind::load, address, bytes);
  }
  void memoryStore(const oclgrind::Memory* memory, const oclgrind::WorkGroup* group, std::size_t address,
                   std::size_t bytes, const std::uint8_t* /*data*/) override {
    record_copy(*memory, *group, AccessKind::store, address, bytes);
  }

  void log(oclgrind::MessageType type, const char* message) override {
    if (type != oclgrind::ERROR || stopped_) return;
    const std::string text = message;
    const std::size_t second_line = text.find('\n') + 1;
    if (text.find("FATAL ERROR") < second_line) {
      failure_ = text.substr(second_line, text.find('\n', second_line) - second_line);
    } else if (++complaints_ >
               (text.find("barrier") < second_line ? most_missed_barriers : most_complaints)) {
      failure_ = text.substr(0, second_line - 1);
      stop(CountEnd::finished);
    }
  }

 private:
  /// Oclgrind catches this in its worker, and ends the launch.
  [[noreturn]] void stop(CountEnd ending) {
    counted_.ending = ending;
    stopped_ = true;
    throw oclgrind::FatalError("stopped", "", 0);
  }

  void set_argument(unsigned index) {
    const GivenArgument& given = run_.arguments[index];
    const unsigned space = kernel_.getArgumentAddressQualifier(index);
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
      return kernel_.setArgument(index, {static_cast<unsigned>(given.local_bytes), 1, nullptr});
    std::string value = given.data;
    if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      void* data = ::mmap(nullptr, buffer_space, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (data == MAP_FAILED) throw std::runtime_error("this system limits the address space");
      ::madvise(data, buffer_space, MADV_NOHUGEPAGE);
      oclgrind::Memory& memory = *m_context->getGlobalMemory();
      const std::size_t address =
          memory.createHostBuffer(buffer_space, data, CL_MEM_USE_HOST_PTR) + buffer_space / 2;
      buffers_[memory.extractBuffer(address)] = {static_cast<int>(index),
                                                 static_cast<char*>(data) + buffer_space / 2, &given.data};
      value.assign(reinterpret_cast<const char*>(&address), sizeof address);
    }
    value.resize(kernel_.getArgumentSize(index));
    kernel_.setArgument(
        index, {static_cast<unsigned>(value.size()), 1, reinterpret_cast<unsigned char*>(value.data())});
  }

  ItemTrace& trace_of(const oclgrind::WorkItem* item) {
    if (item != item_) {
      const oclgrind::Size3 id = item->getLocalID();
      trace_ = &items_[id.x + run_.group[0] * (id.y + run_.group[1] * id.z)];
      item_ = item;
    }
    return *trace_;
  }

  /// A sample is launched as a row of groups, and each is told that it is the one that it stands for.
  void answer_for_sample(const oclgrind::WorkItem& item, RangeQuery query, std::uint64_t axis,
                         oclgrind::TypedValue result) const {
    if (axis > 2) return;
    const Dimensions& groups = run_.groups;
    const Dimensions id = {group_ % groups[0], group_ / groups[0] % groups[1],
                           group_ / groups[0] / groups[1]};
    if (query == RangeQuery::group_id) result.setUInt(id[axis]);
    if (query == RangeQuery::group_count) result.setUInt(groups[axis]);
    if (query == RangeQuery::global_size) result.setUInt(groups[axis] * run_.group[axis]);
    if (query == RangeQuery::global_id)
      result.setUInt(run_.offset[axis] + id[axis] * run_.group[axis] + item.getLocalID()[axis]);
  }

  void give_data(LazyBuffer& buffer, std::int64_t offset, std::int64_t bytes) {
    const auto period = static_cast<std::int64_t>(buffer.pattern->size());
    for (std::int64_t page = offset & -page_bytes; page < offset + bytes; page += page_bytes) {
      if (!buffer.pages.insert(page).second) continue;
      if (++pages_ > most_pages) stop(CountEnd::too_long);
      for (std::int64_t at = page; period > 0 && at < page + page_bytes;) {
        const std::int64_t phase = (at % period + period) % period;
        const std::int64_t length = std::min(period - phase, page + page_bytes - at);
        std::memcpy(buffer.data + at, buffer.pattern->data() + phase, length);
        at += length;
      }
    }
  }

  /// Empty for private memory.
  std::optional<Access> access_to(const oclgrind::Memory& memory, AccessKind kind, std::size_t address,
                                  std::size_t bytes) {
    // In the order of SPIR's numbers.
    const Space space =
        std::array{Space::local, Space::global, Space::constant, Space::shared}.at(memory.getAddressSpace());
    if (!memory.isAddressValid(address, bytes))
      stop(space == Space::shared ? CountEnd::shared_overrun : CountEnd::wild_access);
    if (space == Space::local) return std::nullopt;
    auto offset = static_cast<std::int64_t>(memory.extractOffset(address));
    int argument = -1;
    if (space == Space::shared) {
      const auto found = local_arguments_.find(memory.extractBuffer(address));
      if (found != local_arguments_.end()) argument = found->second;
    } else if (const auto found = buffers_.find(memory.extractBuffer(address)); found != buffers_.end()) {
      offset -= buffer_space / 2;
      argument = found->second.argument;
      give_data(found->second, offset, static_cast<std::int64_t>(bytes));
    }
    // Oclgrind keeps constant memory in global memory.
    const bool is_constant =
        space == Space::global &&
        (argument < 0 || kernel_.getArgumentAddressQualifier(argument) == CL_KERNEL_ARG_ADDRESS_CONSTANT);
    return Access{{offset, argument},
                  0,
                  0,
                  static_cast<std::uint32_t>(bytes),
                  is_constant ? Space::constant : space,
                  kind};
  }

  void record(const oclgrind::Memory& memory, const oclgrind::WorkItem* item, AccessKind kind,
              std::size_t address, std::size_t bytes) {
    std::optional<Access> access = access_to(memory, kind, address, bytes);
    if (!access) return;
    const CodeMap::Step& step = code_.step(item->getCurrentInstruction());
    ItemTrace& trace = trace_of(item);
    // An instruction is announced after its accesses.
    access->turn = static_cast<std::uint32_t>(trace.path.size() - (step.opens_stretch ? 0 : 1));
    access->line = step.line;
    trace.accesses.push_back(*access);
  }

  void record_copy(const oclgrind::Memory& memory, const oclgrind::WorkGroup& group, AccessKind kind,
                   std::size_t address, std::size_t bytes) {
    if (++counted_.instructions > run_.most_instructions) stop(CountEnd::too_long);
    std::optional<Access> access = access_to(memory, kind, address, bytes);
    if (!access) return;
    access->line = code_.step(group.getCurrentBarrier()).line;
    copies_.push_back(*access);
  }

  oclgrind::Kernel& kernel_;
  const Run& run_;
  CodeMap code_;
  Counted counted_;
  std::map<std::size_t, LazyBuffer> buffers_;
  std::map<std::size_t, int> local_arguments_;
  std::size_t pages_ = 0;

  std::uint64_t group_ = 0;
  std::vector<ItemTrace> items_;
  std::vector<Access> copies_;
  const oclgrind::WorkItem* item_ = nullptr;
  ItemTrace* trace_ = nullptr;

  bool stopped_ = false;
  int complaints_ = 0;
  std::string failure_;
};

}  // namespace

Counted count_run(oclgrind::Context& context, oclgrind::Kernel& kernel, const Run& run) {
  const Dimensions groups = run.sample.empty() ? run.groups : Dimensions{run.sample.size(), 1, 1};
  const oclgrind::Size3 items(groups[0] * run.group[0], groups[1] * run.group[1], groups[2] * run.group[2]);
  if (static_cast<double>(items.x) * static_cast<double>(items.y) * static_cast<double>(items.z) >
      static_cast<double>(run.most_instructions))
    return {CountEnd::too_long, run.most_instructions};
  Watcher watcher(context, kernel, run);
  context.registerPlugin(&watcher);
  oclgrind::KernelInvocation::run(&context, &kernel, 3, {run.offset[0], run.offset[1], run.offset[2]}, items,
                                  {run.group[0], run.group[1], run.group[2]});
  context.unregisterPlugin(&watcher);
  return watcher.result();
}

}  // namespace headroom::simulator
