#include "analysis/documents/fields.hpp"

namespace headroom {

void map_fields(Fields& field, ExpectedTime& expected) {
  field("low", expected.low);
  field("high", expected.high);
  field.when_set("typical", expected.typical);
  field("basis", expected.basis);
}

void map_fields(Fields& field, Step& step) {
  field("label", step.label);
  field("value", step.value);
  field("reason", step.reason);
}

void map_fields(Fields& field, Verdict& verdict) {
  field.required("op", verdict.op);
  field.required("verdict", verdict.outcome);
  field.when_set("borderline", verdict.borderline);
  field.when_set("label", verdict.label);
  field.when_set("operator", verdict.operator_name);
  field.when_set("family", verdict.family);
  field.when_set("source", verdict.source);
  field.when_set("device", verdict.device);
  field.when_set("device_index", verdict.device_index);
  field("summary", verdict.summary);
  field("size", verdict.size);
  field("bytes", verdict.bytes);
  field("seconds", verdict.time);
  field("bytes_per_second", verdict.rate);
  field.when_set("flops", verdict.flops);
  field.when_set("flops_per_second", verdict.flop_rate);
  field.when_set("peak_flops_per_second", verdict.peak_flops);
  field.when_set("dtype", verdict.dtype);
  field.when_set("model", verdict.model);
  field.when_set("tokens_per_second", verdict.tokens_per_second);
  field.when_set("fits", verdict.fits);
  field.when_set("threads", verdict.threads);
  field.when_set("gpus", verdict.gpus);
  field.when_set("algorithm_bytes_per_second", verdict.algorithm_rate);
  field.when_set("host_memory", verdict.host_memory);
  field("peak_bytes_per_second", verdict.peak);
  field("floor_seconds", verdict.floor);
  field("expected_seconds", verdict.expected);
  field("share_of_ceiling", verdict.share_of_ceiling);
  field("most_gain", verdict.most_gain);
  field("steps", verdict.steps);
  field("findings", verdict.findings);
  field.when_set("advice", verdict.advice);
}

void map_fields(Fields& field, Answer& answer) {
  field.when_set("partial", answer.partial);
  field("summary", answer.summary);
  field.required("verdicts", answer.verdicts);
  field("findings", answer.findings);
  field("notes", answer.notes);
  field.when_set("run", answer.run);
  field.when_set("kernel", answer.kernel);
  field.when_set("kernels", answer.kernels);
  field.when_set("prediction_summary", answer.prediction_summary);
  field.when_set("predictions", answer.predictions);
  field("devices", answer.devices);
}

}  // namespace headroom
