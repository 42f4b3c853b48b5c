#include "machine/backends/cuda/ptx/instruction_work.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom::ptx {
namespace {

/// A function's end, and the setting up of its stack and of its access to memory.
constexpr int fixed_instructions = 3;

bool is_one_of(const Statement& instruction, std::initializer_list<std::string_view> names) {
  return std::any_of(names.begin(), names.end(), [&](std::string_view name) { return instruction.is(name); });
}

std::vector<std::string> types_in(const Statement& instruction) {
  std::vector<std::string> types;
  for (const std::string& part : instruction.opcode)
    if (bits_of(part) != 0) types.push_back(part);
  return types;
}

std::optional<DataType> float_type(std::string_view type) {
  if (starts_with(type, "f16")) return DataType::fp16;
  if (starts_with(type, "bf16")) return DataType::bf16;
  if (starts_with(type, "f32")) return DataType::fp32;
  if (type == "f64") return DataType::fp64;
  return std::nullopt;
}

struct MatrixShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

MatrixShape shape_of(const Statement& instruction) {
  for (const std::string& part : instruction.opcode) {
    MatrixShape shape;
    if (std::sscanf(part.c_str(), "m%3dn%3dk%3d", &shape.m, &shape.n, &shape.k) == 3) return shape;
  }
  return {};
}

InstructionWork matrix_product(const Statement& instruction) {
  const std::vector<std::string> types = types_in(instruction);
  // A `wmma` of halves names only the types of its two sums.
  const std::string input = types.size() > 2 ? types[1] : "f16";
  const DataType type = input == "tf32"   ? DataType::tf32
                        : input[0] == 'e' ? DataType::fp8
                                          : float_type(input).value_or(DataType::int8);
  const auto [m, n, k] = shape_of(instruction);
  const double threads = instruction.is("wgmma") ? 4 * warp_threads : warp_threads;
  // Volta's m8n8k4 makes four products at once.
  const int products = instruction.is("mma") && k == 4 && type == DataType::fp16 ? 4 : 1;
  return {1, {type, true}, 2.0 * m * n * k * products / threads};
}

/// The figures are those of the usual path in ptxas 13.0's code for sm_90.
InstructionWork special_function(const Statement& instruction, DataType type) {
  const auto expanded = [&](int instructions, double flops) {
    return InstructionWork{instructions, {type}, flops, true};
  };
  if (type == DataType::fp64) {
    if (instruction.is("div")) return expanded(16, 15);
    if (instruction.is("sqrt")) return expanded(17, 13);
    return instruction.has("ftz") ? expanded(1, 0) : expanded(11, 10);
  }
  if (!instruction.has("approx") && !instruction.has("full"))
    return instruction.is("div")    ? expanded(10, 10)
           : instruction.is("sqrt") ? expanded(10, 6)
                                    : expanded(11, 5);
  const bool scales = is_one_of(instruction, {"div", "sin", "cos"});
  return expanded((scales ? 2 : 1) + (instruction.has("ftz") ? 0 : 2), scales ? 1 : 0);
}

InstructionWork work_alone(const Statement& instruction) {
  if (instruction.kind != Statement::Kind::instruction) return {0};
  // Only a special register, such as %tid.x, takes an instruction to read.
  if (instruction.is("mov")) return {contains(instruction.text, "id.") ? 1 : 0};
  if (instruction.is("cvta") || (instruction.is("bra") && instruction.guard.empty())) return {0};
  if (instruction.has("pred") || (instruction.is("mul") && instruction.has("wide"))) return {0};
  if (instruction.is("ret")) return {fixed_instructions};
  if (is_one_of(instruction, {"bar", "barrier"})) return {1, {}, 0, false, !instruction.has("warp")};
  if (instruction.has("mma") || instruction.has("mma_async")) return matrix_product(instruction);
  const std::vector<std::string> types = types_in(instruction);
  if (types.empty()) return {};
  const std::optional<DataType> type = float_type(types.back());
  // A conversion to or from a double runs at the rate of a special function.
  if (instruction.is("cvt") && instruction.has("f64")) return {1, {DataType::fp64}, 0, true};
  if (!type) {
    if (instruction.is("cvt")) return {float_type(types.front()) ? 1 : 0};
    if (instruction.is("dp4a")) return {1, {DataType::int8}, 8};
    if (!is_one_of(instruction, {"div", "rem"}) || instruction.operands.empty()) return {};
    return integer_in(instruction.operands.back()) ? InstructionWork{4} : InstructionWork{20, {}, 0, true};
  }
  const double lanes = ends_with(types.back(), "x2") ? 2 : 1;
  if (is_one_of(instruction, {"add", "sub", "mul"})) return {1, {*type}, lanes};
  if (is_one_of(instruction, {"fma", "mad"})) return {1, {*type}, 2 * lanes};
  if (is_one_of(instruction, {"neg", "abs"})) return {0};
  if (is_one_of(instruction, {"div", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh"}))
    return special_function(instruction, *type);
  return {};
}

/// ptxas may fuse only what names no way of rounding.
bool may_fuse(const Statement& instruction, const InstructionWork& work) {
  return work.flops > 0 && instruction.operands.size() == 3 && !instruction.has("rn") &&
         !instruction.has("rz") && !instruction.has("rm") && !instruction.has("rp");
}

/// "[%rd4+-16]".
Access at_address(std::string_view operand, Access access) {
  if (operand.size() < 3 || operand.front() != '[') throw InputError("it has an address of an unknown form");
  operand = operand.substr(1, operand.size() - 2);
  const std::size_t sign = operand.find_first_of("+-", 1);
  access.base = operand.substr(0, sign);
  if (sign != std::string_view::npos) {
    const auto offset = integer_in(operand.substr(operand[sign] == '+' ? sign + 1 : sign));
    if (!offset) throw InputError("it has an address of an unknown form");
    access.offset = *offset;
  }
  return access;
}

Access with_tile(const Statement& instruction, Access access) {
  const auto [m, n, k] = shape_of(instruction);
  const int height = instruction.has("b") ? k : m;
  const int length = instruction.has("a") ? k : n;
  const int across = instruction.has("col") ? height : length;
  Tile tile{instruction.has("col") ? length : height, across * bits_of(instruction.opcode.back()) / 8,
            bits_of(instruction.opcode.back()),
            instruction.operands.size() > 2 ? instruction.operands[2] : std::to_string(across)};
  if (tile.rows <= 0 || tile.row_bytes < 16 || tile.rows * tile.row_bytes > 4096)
    throw InputError("it moves a matrix of an unknown shape");
  access.width = 16;
  access.tile = tile;
  return access;
}

std::vector<Access> asynchronous_copy(const Statement& copy) {
  const int width = static_cast<int>(integer_in(copy.operands[2]).value_or(16));
  Access load = at_address(copy.operands[1], {"global", AccessKind::load, width});
  if (copy.operands.size() > 3 && !copy.has("L2::cache_hint")) load.unless_zero = copy.operands[3];
  return {load, at_address(copy.operands[0], {"shared", AccessKind::store, width})};
}

}  // namespace

std::vector<InstructionWork> work_of(const std::vector<Statement>& body) {
  std::vector<InstructionWork> work;
  std::map<std::string_view, int> mentions;
  std::set<std::string_view> warp_sizes;
  for (const Statement& statement : body) {
    work.push_back(work_alone(statement));
    if (statement.is("mov") && ends_with(statement.text, " WARP_SZ"))
      warp_sizes.insert(statement.operands[0]);
    // ptxas knows that constant, and divides by it with a shift.
    if (work.back().special && !statement.operands.empty() &&
        warp_sizes.count(statement.operands.back()) != 0)
      work.back() = {};
    for (const std::string_view word : words_of(statement.text)) ++mentions[word];
  }
  // A product that only one sum uses becomes part of that sum's instruction.
  std::map<std::string_view, std::size_t> products;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (!may_fuse(body[at], work[at])) continue;
    const std::vector<std::string>& operands = body[at].operands;
    if (body[at].is("mul")) {
      if (mentions[operands[0]] == 2) products[operands[0]] = at;
      continue;
    }
    auto product = products.find(operands[1]);
    if (product == products.end()) product = products.find(operands[2]);
    if (product != products.end()) work[product->second].instructions = 0;
  }
  return work;
}

std::vector<Access> accesses_of(const Statement& instruction) {
  if (instruction.kind != Statement::Kind::instruction) return {};
  if (is_one_of(instruction, {"tcgen05", "multimem", "mapa", "tensormap", "alloca"}) ||
      instruction.has("bulk") || instruction.has("shared::cluster")) {
    throw InputError(fmt::format("it uses the instruction {}", join(instruction.opcode, ".")));
  }
  const std::vector<std::string>& operands = instruction.operands;
  if (instruction.is("cp") && operands.size() >= 3) return asynchronous_copy(instruction);
  const bool tiled = instruction.is("wmma") && !instruction.has("mma");
  const bool by_rows = is_one_of(instruction, {"ldmatrix", "stmatrix"});
  if (!tiled && !by_rows && !is_one_of(instruction, {"ld", "ldu", "st", "atom", "red"})) return {};

  Access access;
  int lanes = 1;
  for (const std::string& part : instruction.opcode) {
    const std::string stem = part.substr(0, part.find(':'));
    if (stem == "param") return {};
    if (stem == "global" || stem == "shared" || stem == "local" || stem == "const") access.space = stem;
    if (part.size() == 2 && contains("vx", part.substr(0, 1)) && is_digit(part[1])) lanes = part[1] - '0';
    if (bits_of(part) != 0) access.width = bits_of(part) / 8;
  }
  const bool stores = is_one_of(instruction, {"st", "stmatrix"}) || instruction.has("store");
  access.kind = is_one_of(instruction, {"atom", "red"}) ? AccessKind::atomic
                : stores                                ? AccessKind::store
                                                        : AccessKind::load;
  access.width = by_rows ? 16 : access.width * lanes;
  if (by_rows) access.lanes = 8 * lanes;
  if (operands.size() < 2 || (access.width == 0 && !tiled))
    throw InputError(fmt::format("it uses the instruction {}", join(instruction.opcode, ".")));
  access = at_address(operands[stores || instruction.is("red") ? 0 : 1], access);
  return {tiled ? with_tile(instruction, access) : access};
}

std::string callee_of(const Statement& call) {
  for (const std::string& operand : call.operands)
    if (!starts_with(operand, "(")) return operand;
  return "";
}

}  // namespace headroom::ptx
