#include "machine/backends/cuda/ptx/instrument.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/backends/cuda/ptx/probes.hpp"

namespace headroom::ptx {
namespace {

/// Every access is checked against each.
constexpr std::size_t most_arrays = 128;
/// The time that ptxas takes grows faster than their number.
constexpr std::size_t most_sites = 1000;
constexpr std::uint64_t reserved_shared_bytes = 1024;
constexpr int several_parameters = -1;

constexpr const char* own_registers =
    ".reg .b64 %hr_address, %hr_wide; .reg .b32 %hr_x, %hr_y, %hr_on, %hr_skip, %hr_piece, %hr_here; .reg "
    ".pred "
    "%hr_go, %hr_p;\n";

std::string renamed(std::string text, const std::string& name, const std::string& new_name) {
  const std::size_t at = text.find(name);
  return at == std::string::npos ? text : text.replace(at, name.size(), new_name);
}

/// The threads that come to a probe together also go on together.
std::string in_step(const std::string& call) {
  return fmt::format("activemask.b32 %hr_here; {} bar.warp.sync %hr_here;\n", call);
}

bool is_short(const Stretch& stretch) {
  constexpr int most_predicated = 8;
  int instructions = 0;
  for (const auto& [place, work] : stretch.work) instructions += work.instructions;
  return instructions > 0 && instructions <= most_predicated;
}

/// In place of a trap, which would end the process's use of the device.
std::string failure(const std::string& guard) {
  return fmt::format("{0} st.global.u32 [{1}+{2}], 1; {0} exit;\n", guard.empty() ? "" : "@" + guard,
                     state_variable, offsetof(Control, failed));
}

/// The body that takes the place of one of the driver's functions.
std::optional<std::string> stand_in_for(const std::string& name) {
  if (name == "vprintf") return "ret;\n";
  return name == "__assertfail" ? std::optional(failure("")) : std::nullopt;
}

/// For the registers of a kernel that hold an address in a buffer: that buffer's parameter.
std::map<std::string, int> origins_in(const Definition& kernel, const std::vector<bool>& is_buffer) {
  std::map<std::string, int> origins;
  for (std::size_t index = 0; index < kernel.parameters.size() && index < is_buffer.size(); ++index)
    if (is_buffer[index]) origins["[" + kernel.parameters[index] + "]"] = static_cast<int>(index);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Statement& each : *kernel.body) {
      if (each.operands.empty() || !(each.has("u64") || each.has("s64") || each.has("b64"))) continue;
      if (each.is("st") || each.is("red") || each.is("setp")) continue;
      // A pointer that is read from memory may lead anywhere.
      std::optional<int> origin;
      if (each.is("ld") && origins.count(each.operands.back()) == 0 && !each.has("param"))
        origin = several_parameters;
      for (std::size_t source = 1; source < each.operands.size(); ++source) {
        const auto known = origins.find(each.operands[source]);
        if (known == origins.end()) continue;
        origin = !origin || origin == known->second ? known->second : several_parameters;
      }
      // So may a choice between a buffer and something else.
      const auto is_unknown = [&](const std::string& operand) { return origins.count(operand) == 0; };
      if (each.is("cvta") && !each.has("to") && is_unknown(each.operands.back())) origin = several_parameters;
      if (!origin) continue;
      const auto [entry, added] = origins.emplace(each.operands[0], *origin);
      const bool widened = entry->second != *origin && entry->second != several_parameters;
      if (widened) entry->second = several_parameters;
      changed |= added || widened;
    }
  }
  return origins;
}

class Instrumenter {
 public:
  Instrumenter(const Module& part, Instrumented& result) : part_(part), result_(result) {
    for (const Definition& each : part.definitions) {
      if (const auto variable = each.body ? std::nullopt : variable_in(each.head))
        outer_.push_back(*variable);
    }
  }

  std::string body_of(const Definition& function, const std::vector<bool>& is_buffer) {
    text_ = own_registers;
    origins_ = function.is_kernel ? origins_in(function, is_buffer) : std::map<std::string, int>();
    for (const Variable& variable : outer_)
      if (function.is_kernel) admit(variable);
    // Cooperative groups keep their scratch in the shared memory that the driver reserves.
    if (function.is_kernel && contains(part_.printed(), "%reserved_smem_offset")) {
      text_ += "mov.u32 %hr_x, %reserved_smem_offset_begin; cvt.u64.u32 %hr_address, %hr_x;\n";
      admit({"%hr_address", "shared", reserved_shared_bytes});
    }
    const std::vector<Statement>& body = *function.body;
    const std::vector<InstructionWork> work = work_of(body);
    for (std::size_t at = 0; at < body.size(); ++at) {
      if (work[at].instructions > 0 || work[at].flops > 0)
        stretch_.work.emplace_back(body[at].place, work[at]);
      if (work[at].barrier) runs_.clear();
      add(body[at]);
    }
    end_stretch({});
    return text_;
  }

 private:
  void add(const Statement& statement) {
    if (statement.kind == Statement::Kind::label) {
      stretch_.predicated = statement.text == skipped_to_ && is_short(stretch_);
      end_stretch({});
    }
    if (statement.is("bra") || statement.is("brx") || statement.is("ret") || statement.is("exit"))
      end_stretch(statement);
    if (statement.is("call")) return add_call(statement);
    if (statement.is("trap")) {
      text_ += failure(statement.guard);
      return;
    }
    if (const std::vector<Access> accesses = accesses_of(statement); !accesses.empty())
      return add_checked(statement, accesses);
    text_ += statement.printed();
    if (statement.kind != Statement::Kind::directive) return;
    if (const auto variable = variable_in(statement.text)) admit(*variable);
  }

  /// A jump is probed even with no work before it, since it may be all of an endless loop.
  void end_stretch(const Statement& jump) {
    runs_.clear();
    if (stretch_.work.empty() && jump.opcode.empty()) return;
    skipped_to_ = jump.guard.empty() || jump.operands.empty() ? "" : jump.operands[0];
    if (!jump.guard.empty()) stretch_.branch = jump.place;
    text_ += fmt::format(
        "{}{}", guard_as_number(jump),
        in_step(fmt::format("call headroom_stretch, (%hr_here, {}, %hr_on);", result_.stretches.size())));
    result_.stretches.push_back(std::exchange(stretch_, {}));
  }

  static std::string guard_as_number(const Statement& statement) {
    return fmt::format("mov.u32 %hr_on, 0; {}{} mov.u32 %hr_on, 1;\n", statement.guard.empty() ? "" : "@",
                       statement.guard);
  }

  void add_call(Statement call) {
    runs_.clear();
    const std::string name = callee_of(call);
    const Definition* callee = part_.find(name);
    if (callee == nullptr) throw InputError("it calls through a pointer");
    if (!callee->body && !stand_in_for(name)) throw InputError(fmt::format("it calls {}", name));
    if (!callee->body) call.text = renamed(call.text, name, "headroom" + name);
    text_ += call.printed();
  }

  /// Each thread tells where the variable lies, before it can use it.
  void admit(const Variable& variable) {
    const std::size_t array = result_.parameters + result_.variables.size();
    if (array >= most_arrays) throw InputError(fmt::format("it has more than {} arrays", most_arrays));
    result_.variables.push_back(variable);
    text_ += variable.bytes ? fmt::format("mov.u64 %hr_wide, {};\n", *variable.bytes)
                            : "mov.u32 %hr_x, %dynamic_smem_size; cvt.u64.u32 %hr_wide, %hr_x;\n";
    text_ += fmt::format("cvta.{}.u64 %hr_address, {};\n", variable.space, variable.name);
    text_ += in_step(fmt::format("call headroom_array, ({}, %hr_address, %hr_wide);", array));
  }

  const Variable* variable_named(const std::string& name) const {
    for (const std::vector<Variable>* known : {&outer_, &std::as_const(result_.variables)}) {
      for (const Variable& variable : *known)
        if (variable.name == name) return &variable;
    }
    return nullptr;
  }

  void find_address(const Access& access) {
    if (const Variable* variable = variable_named(access.base)) {
      text_ += fmt::format("cvta.{}.u64 %hr_address, {}; add.s64 %hr_address, %hr_address, {};\n",
                           variable->space, access.base, access.offset);
    } else if (access.space.empty() || access.space == "global") {
      text_ += fmt::format("add.s64 %hr_address, {}, {};\n", access.base, access.offset);
    } else {
      // The register may have 32 bits or 64.
      text_ += fmt::format(
          "cvt.u32.u32 %hr_x, {}; add.s32 %hr_x, %hr_x, {}; cvt.u64.u32 %hr_address, %hr_x;\n"
          "cvta.{}.u64 %hr_address, %hr_address;\n",
          access.base, access.offset, access.space);
    }
  }

  int run_of(const Statement& statement, const Access& access) {
    if (access.space != "shared") return -1;
    if (access.kind != run_kind_) runs_.clear();
    run_kind_ = access.kind;
    if (!(statement.is("ld") || statement.is("st")) || statement.has("volatile") || !statement.guard.empty())
      return -1;
    return runs_.emplace(access.base, static_cast<int>(result_.sites.size())).first->second;
  }

  void probe(const Statement& statement, const Access& access) {
    if (result_.sites.size() == most_sites)
      throw InputError(fmt::format("it has more than {} accesses", most_sites));
    const auto origin = origins_.find(access.base);
    const int parameter = origin == origins_.end() ? -1 : origin->second;
    text_ +=
        in_step(fmt::format("call (%hr_skip), headroom_access, (%hr_here, %hr_address, {}, {}, %hr_on, {});",
                            result_.sites.size(), access.width, parameter));
    text_ += "setp.eq.and.u32 %hr_go, %hr_skip, 0, %hr_go;\n";
    const int run = run_of(statement, access);
    result_.sites.push_back({statement.place, access, parameter, run});
  }

  /// The threads take the tile's pieces of 16 bytes column by column, as `ldmatrix` does.
  void probe_tile(const Statement& statement, const Access& access) {
    const Tile& tile = *access.tile;
    const int pieces = tile.rows * tile.row_bytes / access.width;
    const std::string label = fmt::format("$headroom_tile_{}", result_.sites.size());
    text_ += fmt::format("mov.u32 %hr_piece, %laneid;\n{}: .pragma \"nounroll\";\n", label);
    find_address(access);
    text_ += guard_as_number(statement);
    text_ += fmt::format(
        "setp.ge.u32 %hr_p, %hr_piece, {0}; @%hr_p mov.u32 %hr_on, 0;\n"
        "div.u32 %hr_y, %hr_piece, {1}; mad.wide.u32 %hr_address, %hr_y, 16, %hr_address;\n"
        "rem.u32 %hr_x, %hr_piece, {1}; mul.lo.u32 %hr_y, {2}, {3}; shr.u32 %hr_y, %hr_y, 3;\n"
        "mad.wide.u32 %hr_address, %hr_x, %hr_y, %hr_address;\n",
        pieces, tile.rows, tile.stride, tile.element_bits);
    probe(statement, access);
    if (pieces <= warp_threads) return;
    text_ += fmt::format(
        "add.u32 %hr_piece, %hr_piece, 32; setp.lt.u32 %hr_p, %hr_piece, {}; @%hr_p bra.uni {};\n",
        (pieces + warp_threads - 1) / warp_threads * warp_threads, label);
  }

  void add_checked(Statement statement, const std::vector<Access>& accesses) {
    text_ += guard_as_number(statement) + "setp.ne.u32 %hr_go, %hr_on, 0;\n";
    for (const Access& access : accesses) {
      if (access.tile) {
        probe_tile(statement, access);
        continue;
      }
      find_address(access);
      if (&access != &accesses.front()) text_ += guard_as_number(statement);
      if (!access.unless_zero.empty())
        text_ += fmt::format("setp.eq.u32 %hr_p, {}, 0; @%hr_p mov.u32 %hr_on, 0;\n", access.unless_zero);
      if (access.lanes < warp_threads) {
        text_ +=
            fmt::format("mov.u32 %hr_x, %laneid; setp.ge.u32 %hr_p, %hr_x, {}; @%hr_p mov.u32 %hr_on, 0;\n",
                        access.lanes);
      }
      probe(statement, access);
    }
    if (statement.has("aligned")) text_ += "vote.sync.all.pred %hr_go, %hr_go, -1;\n";
    statement.guard = "%hr_go";
    text_ += statement.printed();
    if (!statement.is("ld")) return;
    // A load that is skipped gives zeros.
    std::string type;
    for (const std::string& part : statement.opcode)
      if (bits_of(part) != 0 || part == "v2" || part == "v4" || part == "v8") type += "." + part;
    text_ += fmt::format("setp.ne.u32 %hr_p, %hr_skip, 0; @%hr_p ld.global{} {}, [headroom_zeros];\n", type,
                         statement.operands[0]);
  }

  const Module& part_;
  Instrumented& result_;
  std::vector<Variable> outer_;
  std::map<std::string, int> origins_;
  std::string text_;
  Stretch stretch_;
  std::string skipped_to_;           ///< The label of the branch that ended the stretch before.
  std::map<std::string, int> runs_;  ///< By their base.
  AccessKind run_kind_ = AccessKind::load;
};

}  // namespace

Instrumented instrument(const Module& part, const std::vector<bool>& is_buffer, int registers) {
  if (!contains(part.header, ".address_size 64")) throw InputError("its addresses do not have 64 bits");
  Instrumented result;
  result.parameters = is_buffer.size();
  Instrumenter instrumenter(part, result);
  std::string definitions;
  for (const Definition& each : part.definitions) {
    if (const auto body = each.body ? std::nullopt : stand_in_for(each.name)) {
      definitions +=
          fmt::format("{}\n{{\n{}}}\n",
                      renamed(renamed(each.head, ".extern", ""), each.name, "headroom" + each.name), *body);
      continue;
    }
    definitions +=
        each.is_kernel ? renamed(each.head, " " + each.name, fmt::format(" {}", counted_kernel)) : each.head;
    // The copy must fit an SM in every block that the kernel does.
    if (each.is_kernel && !contains(each.head, "ntid") && !contains(each.head, ".maxnreg"))
      definitions += fmt::format("\n.maxnreg {}", std::max(registers, 32));
    definitions += each.body ? "\n{\n" + instrumenter.body_of(each, is_buffer) + "}\n" : ";\n";
  }
  result.text = part.header +
                probe_functions(result.parameters + result.variables.size(), result.stretches.size()) +
                definitions;
  return result;
}

}  // namespace headroom::ptx
