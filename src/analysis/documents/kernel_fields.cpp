#include "analysis/documents/fields.hpp"
#include "analysis/model/kernel_counts.hpp"

namespace headroom {

void map_fields(Fields& field, SweepPoint& point) {
  field("elements", point.elements);
  field("bytes", point.bytes);
  field("warm_seconds", point.warm);
  field("cold_seconds", point.cold);
  field("tuned_seconds", point.tuned);
  field("verdict", point.outcome);
  field("share_of_ceiling", point.share_of_ceiling);
}

void map_fields(Fields& field, KernelArgument& argument) {
  field("name", argument.name);
  field("type", argument.type);
  field("value", argument.value);
  field.when_set("access", argument.access);
  field("reason", argument.reason);
}

void map_fields(Fields& field, ShapeTrial& shape) {
  field("grid", shape.grid);
  field("block", shape.block);
  field("items", shape.items);
  field("seconds", shape.time);
  field.when_set("problem", shape.problem);
  field.when_set("judged", shape.judged);
  field.when_set("best", shape.best);
}

namespace {

/// The cost model divides by counts and ranks by them, so a saved one must be one that could be counted.
template <class Count>
void count_field(Fields& field, const char* key, Count& count) {
  field(key, count);
  const auto number = count / Count(1);
  field.check(key, number >= 0 && static_cast<double>(number) <= 1e24, "is not a count");
}

}  // namespace

void map_fields(Fields& field, AccessCounts& access) {
  field("space", access.space);
  field("kind", access.kind);
  field("width_bytes", access.width);
  field.check("width_bytes", access.width > 0, "is not a width");
  field.when_set("array", access.array);
  count_field(field, "requests", access.requests);
  count_field(field, "threads", access.threads);
  count_field(field, "sectors", access.sectors);
  count_field(field, "least_sectors", access.least_sectors);
  count_field(field, "block_sectors", access.block_sectors);
  count_field(field, "passes", access.passes);
  count_field(field, "least_passes", access.least_passes);
  count_field(field, "on_one_address", access.on_one_address);
}

void map_fields(Fields& field, LineCounts& line) {
  field("source", line.source);
  count_field(field, "instructions", line.instructions);
  count_field(field, "thread_instructions", line.thread_instructions);
  field.when_set("flops", line.flops);
  count_field(field, "special", line.special);
  count_field(field, "special_fp64", line.special_fp64);
  count_field(field, "branches", line.branches);
  count_field(field, "divergent", line.divergent);
  count_field(field, "barriers", line.barriers);
  field.when_set("accesses", line.accesses);
}

void map_fields(Fields& field, KernelCounts& counts) {
  count_field(field, "read_bytes", counts.read);
  count_field(field, "written_bytes", counts.written);
  count_field(field, "read_sector_bytes", counts.read_in_sectors);
  count_field(field, "written_sector_bytes", counts.written_in_sectors);
  count_field(field, "threads", counts.threads);
  count_field(field, "block_threads", counts.resources.block);
  count_field(field, "registers", counts.resources.registers);
  count_field(field, "shared_bytes", counts.resources.shared);
  count_field(field, "spill_bytes", counts.resources.spills);
  count_field(field, "code_instructions", counts.code_instructions);
  field.when_set("holds_doubles", counts.holds_doubles);
  field("lines", counts.lines);
}

void counts_field(Fields& field, std::shared_ptr<const KernelCounts>& counts) {
  std::optional<KernelCounts> copy = counts ? std::optional(*counts) : std::nullopt;
  field.when_set("counts", copy);
  if (copy && !counts) counts = std::make_shared<const KernelCounts>(std::move(*copy));
}

void map_fields(Fields& field, KernelSummary& kernel) {
  field("name", kernel.name);
  field("arguments", kernel.arguments);
  field("launch", kernel.launch);
  field("tuned_kernel", kernel.tuned_kernel);
  field("latency_bound_below_elements", kernel.latency_bound_below);
  field("sweep", kernel.sweep);
  field("shapes", kernel.shapes);
  counts_field(field, kernel.counts);
  field.when_set("findings", kernel.findings);
  field.when_set("notes", kernel.notes);
}

}  // namespace headroom
