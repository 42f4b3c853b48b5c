#pragma once

// What the files of the families share: reading an operator's arguments, and each family's table of names.

#include <functional>

#include "analysis/predict/expectation.hpp"
#include "analysis/predict/operators/operators.hpp"

namespace headroom::families {

using Counted = std::optional<model::Operator>;
using Shape = std::vector<std::int64_t>;

/// A call's arguments, by their places in the operator's schema.
struct Arguments {
  const OperatorCall& call;

  bool in_place() const { return call.type->name.back() == '_'; }
  /// Null unless a tensor of a known type and of at least `rank` dimensions is there, and is not empty.
  const TracedTensor* tensor(std::size_t place, std::size_t rank = 0) const;
  const std::vector<TracedTensor>& list(std::size_t place) const;
  /// Empty where they were not recorded.
  const std::vector<double>& values(std::size_t place) const;
  std::optional<double> value(std::size_t place) const;
  /// The same operator's view of another call.
  const TracedTensor* of_neighbour(std::size_t place, std::size_t rank) const;
  /// The tensor of the next operator that is this one's result.
  const TracedTensor* consumed() const;
  /// The first type that its kernels' names hold.
  Element element_of_kernels() const;
};

/// Operators that are counted alike. Their names are apart by spaces, and lack "aten::" and a last "_".
struct Rule {
  std::string_view names;
  Family family;
  std::function<Counted(const Arguments&)> count;
};
using Rules = std::vector<Rule>;

Rules product_rules();
Rules convolution_rules();
Rules attention_rules();
Rules elementwise_rules();
Rules reduction_rules();
Rules indexing_rules();

/// These go by the start of a name, or by no name at all.
Counted count_foreach(const OperatorCall& call);
Counted count_fused(const Arguments& in);
/// A call to cuBLAS, cuDNN or cuFFT, with the tensors of `spool::LibraryOperands`.
Counted count_library_product(const Arguments& in);
Counted count_library_convolution(const Arguments& in);
Counted count_library_transform(const Arguments& in);
Counted count_from_grid(const WorkType& kernel, double thread_elements);

double side(const TracedTensor& tensor, std::size_t dimension);
/// The elements of all dimensions from `first` on.
double elements_from(const Shape& shape, std::size_t first);
/// The memory that it touches: a broadcast dimension counts once.
Bytes footprint(const TracedTensor& tensor);
Bytes dense_bytes(double elements, Element element);
double blocks_of(const WorkType& kernel);
/// The shape that a window leaves of `input`'s dimensions after the second. Lists of one hold for all.
std::optional<double> windows_in(const Shape& input, const std::vector<double>& window,
                                 const std::vector<double>& stride, const std::vector<double>& padding,
                                 const std::vector<double>& dilation);

/// One pass that reads and writes these bytes.
model::Operator pass_over(Element element, Bytes read, Bytes written, double memory_share);
/// The units that multiplied numbers of this type, as far as the kernels' names say. Empty for other types.
std::optional<DataType> arithmetic_of(Element element, const OperatorCall& call);

/// Times for the families whose arithmetic counts. `traffic` is the time of their bytes alone.
std::optional<Expectation> predict_product(const model::Operator& work, const Conditions& how,
                                           const DeviceProfile& device);
std::optional<Expectation> predict_convolution(const model::Operator& work, const Expectation& traffic,
                                               const Conditions& how, const DeviceProfile& device);
std::optional<Expectation> predict_attention(const model::Operator& work, const Expectation& traffic,
                                             const DeviceProfile& device);
/// What one FLOP takes in a large product of the library's.
std::optional<TimeRange> time_per_flop(DataType type, const DeviceProfile& device);
/// `traffic` with the arithmetic beside it: at best they overlap wholly, and at worst not at all.
Expectation beside(Expectation traffic, TimeRange arithmetic);

}  // namespace headroom::families
