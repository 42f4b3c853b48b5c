#pragma once

// A framework's operator, reduced to what sets its time: its bytes, its arithmetic, and how it goes about
// them.

#include <optional>
#include <vector>

#include "analysis/model/data_type.hpp"
#include "analysis/model/product.hpp"
#include "analysis/model/traced_operators.hpp"
#include "headroom/units.hpp"

namespace headroom {

/// `fused` is a kernel that torch.compile made of elementwise operators and reductions. `transform` is an
/// FFT.
enum class Family {
  product,
  convolution,
  attention,
  elementwise,
  copy,
  reduction,
  normalisation,
  softmax,
  pooling,
  indexing,
  optimiser,
  fused,
  transform
};
constexpr EnumNames<13> enum_names(Family /*tag*/) {
  return {"product", "convolution", "attention", "elementwise", "copy",  "reduction", "normalisation",
          "softmax", "pooling",     "indexing",  "optimiser",   "fused", "transform"};
}

struct AttentionShape {
  double batch = 1;
  double heads = 1;
  double queries = 1;
  double keys = 1;
  double key_width = 1;  ///< Of one head.
  double value_width = 1;
  bool causal = false;
  bool masked = false;  ///< It reads a mask or a bias.
  bool dropout = false;
};

/// What keeps a convolution off the fast kernels, as an image's three channels do.
enum class FewChannels {
  no,
  overlapping,
  in_patches,  ///< Its windows do not overlap, so a reshape would make it a plain product.
};

namespace model {

struct Operator {
  Family family = Family::elementwise;
  bool backward = false;
  Element element = Element::unknown;  ///< Of its main tensors.
  Bytes read;                          ///< Each input once.
  Bytes written;
  /// The most that a tuned kernel moves: with its further passes, and with what the trace leaves out.
  Bytes most_bytes;
  /// Where the trace allows a smaller count: two inputs of one shape may be one tensor.
  std::optional<Bytes> fewest_bytes;
  double memory_share = 1;  ///< The least of a plain copy's rate at which a tuned kernel moves those bytes.
  double kernels = 1;       ///< Each pays the fixed cost.
  bool transposes = false;  ///< Its tensors do not all run through memory in the same order.

  Flops flops;                           ///< Of its products alone, as the textbook counts them.
  DataType arithmetic = DataType::fp32;  ///< As in a Product: fp32 is done on the ordinary cores.
  /// The multiplications that it really does for each one counted: Winograd's method needs fewer.
  double effort = 1;
  std::vector<Product> products;  ///< A product itself, or those that a convolution amounts to.
  FewChannels few_channels = FewChannels::no;
  std::optional<AttentionShape> attention;

  Bytes bytes() const { return read + written; }
};

}  // namespace model

}  // namespace headroom
