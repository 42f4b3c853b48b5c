#include "analysis/documents/fields.hpp"

namespace headroom {

void map_fields(Fields& field, SourceLine& source) {
  field("file", source.file);
  field("line", source.line);
  field.when_set("function", source.function);
}

void map_fields(Fields& field, Finding& finding) {
  field.required("id", finding.id);
  field("certainty", finding.certainty);
  field("message", finding.message);
  field("fix", finding.fix);
  field.when_set("confirm", finding.confirm);
  field("saving_seconds", finding.saving);
  field.when_set("saving_measured", finding.saving_measured);
  field.when_set("code", finding.code);
  field.when_set("source", finding.source);
  field.when_set("operators", finding.operators);
  field.when_set("step_saving_seconds", finding.step_saving);
  field.when_set("step_seconds_after", finding.step_after);
}

void map_fields(Fields& field, Result& result) {
  field.required("name", result.name);
  field("params", result.params);
  field.required("unit", result.unit);
  field.required("value", result.value);
  field.check("value", result.value >= 0, "is negative");
  field("best", result.best);
  field("spread", result.spread);
  field("samples", result.samples);
  field.when_set("variant", result.variant);
  field.when_set("labels", result.labels);
  field.when_set("note", result.note);
  field.when_set("clock_hertz", result.clock);
  field.when_set("power_watts", result.power_watts);
}

void map_fields(Fields& field, Skip& skip) {
  field("name", skip.name);
  field("reason", skip.reason);
  field.when_set("failed", skip.failed);
}

void map_fields(Fields& field, DeviceProfile& device) {
  field.when_set("id", device.id);
  map_fields(field, device.spec);
  field.when_set("reference", device.reference);
  field.when_set("same_chip_as", device.same_chip_as);
  field("state", device.state);
  field("results", device.results);
  field("skipped", device.skipped);
  field("findings", device.findings);
  field.when_set("conclusions", device.conclusions);
  field.when_set("notes", device.notes);
}

void map_fields(Fields& field, Profile& profile) {
  field.when_set("partial", profile.partial);
  field("host", profile.host);
  field.required("devices", profile.devices);
  field("absent", profile.absent);
}

}  // namespace headroom
