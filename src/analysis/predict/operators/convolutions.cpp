// Convolutions in any number of dimensions, forward and backward, as the products that they amount to.

#include <algorithm>
#include <cmath>

#include "analysis/model/text.hpp"
#include "analysis/predict/operators/families.hpp"

namespace headroom::families {
namespace {

/// A transposed convolution is the gradient of a plain one, so it is held as that one.
struct Convolution {
  const TracedTensor& weight;
  double batch = 1;
  double channels_in = 1;
  double points_in = 1;  ///< Of one channel of one image.
  double points_out = 1;
};

/// Which of its three tensors it computes from the other two.
struct Computes {
  bool output = false;
  bool input = false;
  bool weight = false;
};

Counted count_convolution(const Convolution& shape, Computes computes, const OperatorCall& call) {
  const TracedTensor& weight = shape.weight;
  const auto type = arithmetic_of(weight.element, call);
  const double groups = shape.channels_in / side(weight, 1);
  if (!type || groups < 1 || groups != std::floor(groups) || !(shape.points_in >= 1)) return std::nullopt;
  const double window = elements_from(weight.shape, 2);
  const double rows = shape.batch * shape.points_out;
  const double group_in = side(weight, 1);
  const double group_out = side(weight, 0) / groups;
  const Bytes input = dense_bytes(shape.batch * shape.channels_in * shape.points_in, weight.element);
  // A window that is narrower than its stride skips part of the input.
  const Bytes touched = input * std::min(1.0, shape.points_out * window / shape.points_in);
  const Bytes output = dense_bytes(rows * side(weight, 0), weight.element);

  model::Operator work = pass_over(weight.element, {}, {}, 0.7);
  const auto add = [&](ProductShape product, Bytes read, Bytes written) {
    product.batch = groups;
    work.products.push_back({product, *type});
    work.flops += work.products.back().flops();
    work.read += read;
    work.written += written;
    work.most_bytes += input + output + footprint(weight);
  };
  if (computes.output) add({rows, group_out, group_in * window}, touched + footprint(weight), output);
  if (computes.input) add({rows, group_in, group_out * window}, output + footprint(weight), input);
  if (computes.weight) add({group_out, group_in * window, rows}, touched + output, footprint(weight));
  work.arithmetic = *type;
  if (groups > 1 && group_in < 8) {
    // Depthwise: too narrow for the tensor cores, and each input is fetched for every window that holds it.
    work.products.clear();
    work.arithmetic = *type == DataType::fp64 ? DataType::fp64 : DataType::fp32;
    work.memory_share = 0.4;
  } else if (group_in < 4) {
    const bool patches = window > 1 && shape.points_out * window <= shape.points_in;
    work.few_channels = patches ? FewChannels::in_patches : FewChannels::overlapping;
  }
  const auto transforms = [](const WorkType* kernel) { return kernel_traits(kernel->name).transforms; };
  if (std::any_of(call.kernels.begin(), call.kernels.end(), transforms)) work.effort = 0.25;
  return work;
}

/// The places of a forward operator's lists.
struct ListPlaces {
  std::size_t stride;
  std::size_t padding;
  std::size_t dilation;
};

Counted count_forward(const Arguments& in, ListPlaces at) {
  const TracedTensor* input = in.tensor(0, 3);
  const TracedTensor* weight = in.tensor(1, 3);
  if (input == nullptr || weight == nullptr || input->shape.size() != weight->shape.size())
    return std::nullopt;
  const std::vector<double> window(weight->shape.begin() + 2, weight->shape.end());
  auto points =
      windows_in(input->shape, window, in.values(at.stride), in.values(at.padding), in.values(at.dilation));
  if (const TracedTensor* result = in.consumed()) points = elements_from(result->shape, 2);
  if (!points) return std::nullopt;
  return count_convolution(
      {*weight, side(*input, 0), side(*input, 1), elements_from(input->shape, 2), *points},
      {true, false, false}, in.call);
}

/// Only the bytes depend on the result's size, so its padding is left out.
Counted count_transposed(const Arguments& in, std::size_t stride_at) {
  const TracedTensor* input = in.tensor(0, 3);
  const TracedTensor* weight = in.tensor(1, 3);
  if (input == nullptr || weight == nullptr || in.values(stride_at).empty()) return std::nullopt;
  const double points = elements_from(input->shape, 2);
  double grown = points;
  for (const double stride : in.values(stride_at)) grown *= stride;
  const double channels = side(*weight, 1) * in.value(stride_at + 2).value_or(1);
  return count_convolution({*weight, side(*input, 0), channels, grown, points}, {false, true, false},
                           in.call);
}

Counted count_gradients(const TracedTensor* input, const TracedTensor* output, const TracedTensor* weight,
                        Computes computes, const OperatorCall& call) {
  if (input == nullptr || output == nullptr || weight == nullptr || output->shape[1] != weight->shape[0])
    return std::nullopt;
  return count_convolution({*weight, side(*input, 0), side(*input, 1), elements_from(input->shape, 2),
                            elements_from(output->shape, 2)},
                           computes, call);
}

Counted count_backward(const Arguments& in) {
  const TracedTensor* output = in.tensor(0, 3);
  const TracedTensor* input = in.tensor(1, 3);
  const TracedTensor* weight = in.tensor(2, 3);
  if (input == nullptr || output == nullptr || weight == nullptr) return std::nullopt;
  // Without the mask of wanted gradients: an image of a few channels needs none.
  const std::vector<double>& wanted = in.values(10);
  const bool of_input = wanted.size() < 2 ? side(*input, 1) > 4 : wanted[0] != 0;
  const bool of_weight = wanted.size() < 2 || wanted[1] != 0;
  if (in.value(7).value_or(output->shape[1] == weight->shape[0] ? 0 : 1) == 0)
    return count_gradients(input, output, weight, {false, of_input, of_weight}, in.call);
  std::swap(input, output);
  return count_gradients(input, output, weight, {of_input, false, of_weight}, in.call);
}

/// Until PyTorch 1.11 each gradient had an operator, inside one that holds all three shapes.
Counted count_one_gradient(const Arguments& in, Computes computes) {
  return count_gradients(in.of_neighbour(0, 3), in.of_neighbour(1, 3), in.of_neighbour(2, 3), computes,
                         in.call);
}

}  // namespace

Counted count_library_convolution(const Arguments& in) {
  const std::string& name = in.call.type->name;
  const Computes computes = {ends_with(name, "Forward"), ends_with(name, "Data"), ends_with(name, "Filter")};
  return count_gradients(in.tensor(0, 3), in.tensor(1, 3), in.tensor(2, 3), computes, in.call);
}

/// Each of its kernels is one pass over the data, and its arithmetic hides behind that.
Counted count_library_transform(const Arguments& in) {
  const TracedTensor* input = in.tensor(0);
  const TracedTensor* output = in.tensor(1);
  if (input == nullptr || output == nullptr) return std::nullopt;
  model::Operator work = pass_over(input->element, footprint(*input), footprint(*output), 0.5);
  work.most_bytes = work.bytes() * static_cast<double>(std::max<std::size_t>(1, in.call.kernels.size()));
  return work;
}

Rules convolution_rules() {
  const auto rule = [](std::string_view names, auto count, auto detail) {
    return Rule{names, Family::convolution, [=](const Arguments& in) { return count(in, detail); }};
  };
  return {rule("cudnn_convolution", count_forward, ListPlaces{3, 2, 4}),
          rule("miopen_convolution miopen_depthwise_convolution", count_forward, ListPlaces{4, 3, 5}),
          rule("cudnn_convolution_relu miopen_convolution_relu", count_forward, ListPlaces{3, 4, 5}),
          rule("_conv_depthwise2d conv_depthwise3d", count_forward, ListPlaces{4, 5, 6}),
          rule("cudnn_convolution_transpose", count_transposed, std::size_t{4}),
          rule("miopen_convolution_transpose", count_transposed, std::size_t{5}),
          rule("cudnn_convolution_backward_input miopen_convolution_backward_input", count_one_gradient,
               Computes{false, true, false}),
          rule("cudnn_convolution_backward_weight miopen_convolution_backward_weight", count_one_gradient,
               Computes{false, false, true}),
          {"convolution_backward", Family::convolution, count_backward}};
}

std::optional<Expectation> predict_convolution(const model::Operator& work, const Expectation& traffic,
                                               const Conditions& how, const DeviceProfile& device) {
  // Of a large product's rate: gathering the windows takes a part of every kernel's issue slots.
  const double slowest_share = work.products.empty() ? 0.25 : 0.6;
  const auto per_flop = time_per_flop(work.arithmetic, device);
  if (!per_flop) return std::nullopt;
  double padded_flops = work.products.empty() ? work.flops.value() : 0;
  TimeRange as_products;  // From the likeliest time to the slowest.
  for (model::Product product : work.products) {
    // The libraries pad channels themselves, and no tile is narrower than this.
    for (double* length : {&product.m, &product.n, &product.k}) *length = padded_to(*length, 32);
    padded_flops += product.flops().value();
    // A small one fills the device no better than its product would, though it reads far less.
    const auto expected =
        fits_cache(product.bytes(), device.spec) ? predict(product, how, device) : std::nullopt;
    if (expected) as_products = as_products + TimeRange{expected->typical(), expected->total().high};
  }
  TimeRange arithmetic = {per_flop->low * (work.flops.value() * work.effort),
                          per_flop->high * (padded_flops / slowest_share)};
  // With so few channels the libraries' kernels are no faster than the ordinary cores.
  const auto ordinary = time_per_flop(DataType::fp32, device);
  if (work.few_channels == FewChannels::overlapping && ordinary)
    arithmetic.high = std::max(arithmetic.high, ordinary->high * (padded_flops / slowest_share));
  Expectation expected = beside(traffic, arithmetic);
  expected.likeliest = std::max(expected.typical(), as_products.low);
  expected.work.high = std::max(expected.work.high, as_products.high / slowest_share - expected.fixed.high);
  return expected;
}

}  // namespace headroom::families
