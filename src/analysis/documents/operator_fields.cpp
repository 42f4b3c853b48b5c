// What a saved trace's header holds of operators, sources, sampled counters and timed replacements.

#include <cmath>

#include "analysis/documents/fields.hpp"
#include "analysis/documents/trace_header.hpp"

namespace headroom {

void map_fields(Fields& field, TracedTensor& tensor) {
  field("element", tensor.element);
  field("shape", tensor.shape);
  field.when_set("strides", tensor.strides);
  const auto in_range = [](const std::vector<std::int64_t>& sides) {
    return std::all_of(sides.begin(), sides.end(),
                       [](std::int64_t side) { return side >= 0 && side < std::int64_t{1} << 50U; });
  };
  field.check("shape", tensor.shape.size() <= 64 && in_range(tensor.shape) && tensor.elements() <= 1e18,
              "is out of range");
  field.check(
      "strides",
      tensor.strides.empty() || (tensor.strides.size() == tensor.shape.size() && in_range(tensor.strides)),
      "does not fit the shape");
}

void map_fields(Fields& field, OperatorInput& input) {
  // JSON has no infinity, and only the size of such a value matters.
  for (double& value : input.values) value = std::abs(value) < 1e-38 ? 0 : std::clamp(value, -1e39, 1e39);
  field("kind", input.kind);
  field.when_set("tensors", input.tensors);
  field.when_set("values", input.values);
  field.check("tensors", input.kind != OperatorInput::Kind::tensor || input.tensors.size() == 1,
              "is not one tensor");
}

void map_fields(Fields& field, OperatorType& type) {
  field.required("name", type.name);
  field.when_set("inputs", type.inputs);
  field.when_set("annotation", type.annotation);
}

void map_fields(Fields& field, TracedSource& source) {
  field("file", source.file);
  field("line", source.line);
  field("function", source.function);
  field.when_set("kernel_file", source.kernel_file);
}

void map_fields(Fields& field, SampledUse& use) {
  field.when_set("dram_read_bytes", use.dram_read);
  field.when_set("dram_written_bytes", use.dram_written);
  field.when_set("cache_bytes", use.cache_bytes);
  field.when_set("arithmetic_share", use.arithmetic);
  field.when_set("tensor_share", use.tensor);
  field.when_set("load_unit_share", use.load_unit);
  field.when_set("shared_memory_share", use.shared);
  field.when_set("passes", use.passes);
  field.when_set("warps_share", use.warps);
}

namespace model {
void map_fields(Fields& field, Product& product) {
  field.required("m", product.m);
  field.required("n", product.n);
  field.required("k", product.k);
  field("batch", product.batch);
  field.when_set("a_transposed", product.a_transposed);
  field.when_set("b_transposed", product.b_transposed);
  field.required("dtype", product.type);
}
}  // namespace model

void map_fields(Fields& field, TimedReplacement& timed) {
  field.when_set("product", timed.product);
  field("bytes", timed.bytes);
  field.required("seconds", timed.time);
  field.check("seconds", timed.time > Seconds(0) && timed.time < longest_trace, "is out of range");
}

}  // namespace headroom
