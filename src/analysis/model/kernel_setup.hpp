#pragma once

// What the kernel runner has to tell of how it called a user's kernel, and of why it could not.

#include <optional>
#include <string>
#include <vector>

namespace headroom::setup {

/// Why a parameter that is no buffer has its value.
enum class Role {
  given,
  arbitrary,  ///< A float.
  guess,
  from_own_launch,
  count,
  named_count,  ///< It stops no thread.
  side,
  square_side,
  further_size,
  pitch,
  share,  ///< The elements for each thread.
  block_side,
  local_memory,
  counted_local_memory,
};

/// What one launch left in a buffer that it should not have.
struct OutputFault {
  enum class Kind { before_start, past_end, gap, unwritten, differs, total_differs };
  Kind kind = Kind::differs;
  std::string array;
  double element = 0;
  double length = 0;
  double value = 0;
  double expected = 0;
};

/// A fault that no guess of ours can explain.
struct WrongOutput {
  OutputFault fault;
  std::string shape;  ///< "4096 blocks of 256".
  double n = 0;
};

enum class Unsuited {
  does_nothing,
  ignores_size,
  idle_threads,
  shared_overrun,
  wild_access,
  misaligned,
  assertion,
  too_long,
  reads_far_outside,
  blocks_overlap,
  no_law,
  ragged_size,
  output,  ///< See `fault`.
};

/// Our guesses do not suit the kernel, which may well be right.
struct Misfit {
  Unsuited why = Unsuited::output;
  std::string array = {};
  std::optional<OutputFault> fault = {};
  double multiple = 0;  ///< Of which a size is whole blocks.
  // What was guessed.
  std::vector<std::string> integers = {};
  std::vector<std::string> index_buffers = {};
  bool block = false;
};

enum class Remark {
  counted,             ///< At the judged size itself.
  counted_and_scaled,  ///< `numbers`: the sizes.
  only_bytes_scale,
  settled_data,
  not_counted,   ///< `text`: why.
  assumed_read,  ///< `text`: the buffer.
  own_block,     ///< `text`: where.
  other_block,
  size_from_launch,
  rows_in_source,  ///< `numbers`: their length.
  size_in_source,
  reads_before_start,  ///< `text`: the buffer.
  given_bytes,         ///< `text`: the expression.
  unguarded,
  sweep_met_own_size,  ///< `numbers`: where.
  sweep_took_long,     ///< `text`: the last time.
  output_varies,
  block_is_part_of_design,
};

struct Note {
  Remark remark = Remark::counted;
  std::string text = {};
  std::vector<double> numbers = {};
};

}  // namespace headroom::setup
