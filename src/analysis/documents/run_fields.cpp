#include "analysis/documents/fields.hpp"

namespace headroom {

void map_fields(Fields& field, TimeShare& share) {
  field("name", share.name);
  field("seconds", share.time);
}

void map_fields(Fields& field, OperationGroup& group) {
  field("label", group.label);
  field("count", group.count);
  field("total_seconds", group.total);
  field.when_set("step_seconds", group.in_step);
  field.when_set("kernel", group.kernel);
}

void map_fields(Fields& field, LaneSpan& span) {
  field("start_seconds", span.start);
  field("seconds", span.time);
  field("activity", span.activity);
  field.when_set("group", span.group);
}

void map_fields(Fields& field, Lane& lane) {
  field.when_set("device", lane.device);
  field("id", lane.id);
  field("spans", lane.spans);
}

void map_fields(Fields& field, RankTimes& rank) {
  field("rank", rank.rank);
  field("file", rank.file);
  field("step_seconds", rank.step);
  field("working_seconds", rank.working);
  field("idle_seconds", rank.idle);
  field("communicating_seconds", rank.communicating);
  field.when_set("judged", rank.judged);
}

void map_fields(Fields& field, RunSummary& run) {
  field("command", run.command);
  field("exit_status", run.exit_status);
  field("wall_seconds", run.wall);
  field("cpu_seconds", run.cpu);
  field("avoidable_seconds", run.avoidable);
  field("cpu_avoidable_seconds", run.cpu_avoidable);
  field("tracing_seconds", run.tracing);
  field("operations", run.operations);
  field("dropped_records", run.dropped);
  field.when_set("judged_share", run.judged_share);
  field.when_set("steps", run.steps);
  field.when_set("step_seconds", run.step);
  field.when_set("traced_step_seconds", run.traced_step);
  field.when_set("step_busy_seconds", run.step_busy);
  field.when_set("step_seconds_after", run.step_after);
  field.when_set("share_of_arithmetic_peak", run.peak_share);
  field.when_set("share_of_arithmetic_peak_after", run.peak_share_after);
  field.when_set("before_steps_seconds", run.before_steps);
  field.when_set("after_steps_seconds", run.after_steps);
  field.when_set("outlook", run.outlook);
  field("time_shares", run.time_shares);
  field.when_set("step_shares", run.step_shares);
  field.when_set("ranks", run.ranks);
  field("groups", run.groups);
  field.when_set("timeline", run.timeline);
}

}  // namespace headroom
