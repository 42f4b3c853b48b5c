"""Headroom's JSON as objects. The schemas describe each field; one that a document leaves out is None."""

from __future__ import annotations

import html
import json
from typing import Any

from . import _library


class Record:
    """A JSON object, with its fields as attributes."""

    def __init__(self, fields: dict[str, Any] | None = None) -> None:
        self._fields = fields or {}

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401 - For the fields that no class below declares.
        fields = self.__dict__.get("_fields", {})
        if name in fields:
            return _wrapped(name, fields[name])
        declared = [getattr(owner, "__annotations__", {}) for owner in type(self).__mro__]
        if fields and any(name in names for names in declared):
            return None
        raise AttributeError(
            f"{type(self).__name__} has no field '{name}'; it has {', '.join(fields) or 'none yet'}"
        )

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._fields})"

    def to_dict(self) -> dict[str, Any]:
        return self._fields


class Range(Record):
    low: float
    typical: float | None
    high: float


class Source(Record):
    file: str
    line: int
    function: str | None


class Finding(Record):
    id: str
    certainty: str
    message: str
    fix: str
    confirm: str | None
    saving_seconds: float | None
    saving_measured: bool | None
    code: str | None
    source: Source | None
    operators: list[str] | None
    step_saving_seconds: float | None
    step_seconds_after: float | None


class Verdict(Record):
    op: str
    verdict: str
    label: str | None
    device: str | None
    summary: str | None
    advice: str | None
    size: float | None
    bytes: float | None
    seconds: float | None
    bytes_per_second: float | None
    flops: float | None
    peak_flops_per_second: float | None
    flops_per_second: float | None
    dtype: str | None
    model: str | None
    tokens_per_second: float | None
    fits: bool | None
    operator: str | None
    family: str | None
    source: Source | None
    borderline: bool | None
    threads: int | None
    gpus: int | None
    algorithm_bytes_per_second: float | None
    device_index: int | None
    peak_bytes_per_second: float | None
    floor_seconds: float | None
    share_of_ceiling: float | None
    most_gain: float | None
    host_memory: str | None
    expected_seconds: Range | None
    steps: list[Record] | None
    findings: list[Finding]


class Run(Record):
    command: list[str] | None
    exit_status: int | None
    wall_seconds: float
    cpu_seconds: float | None
    avoidable_seconds: float | None
    cpu_avoidable_seconds: float | None
    judged_share: float | None
    tracing_seconds: float | None
    steps: float | None
    step_seconds: float | None
    traced_step_seconds: float | None
    step_busy_seconds: float | None
    step_seconds_after: float | None
    share_of_arithmetic_peak: float | None
    share_of_arithmetic_peak_after: float | None
    before_steps_seconds: float | None
    after_steps_seconds: float | None
    outlook: str | None
    operations: float | None
    dropped_records: float | None
    step_shares: list[Record] | None
    ranks: list[Record] | None
    timeline: list[Record] | None
    time_shares: list[Record] | None
    groups: list[Record] | None


class Result(Record):
    name: str
    params: Record
    unit: str
    value: float
    best: float
    spread: float
    samples: int
    variant: str | None
    labels: list[str] | None
    note: str | None
    clock_hertz: float | None
    power_watts: float | None


class Device(Record):
    id: str | None
    name: str
    kind: str | None
    peak_bytes_per_second: float | None
    peak_source: str | None
    peak_provenance: str | None
    vendor: str | None
    architecture: str | None
    compute_capability: str | None
    memory_type: str | None
    jetson_module: str | None
    same_chip_as: str | None
    peak_is_best_case: bool | None
    shares_host_memory: bool | None
    io_coherent: bool | None
    reference: bool | None
    module_peak_bytes_per_second: float | None
    driver_peak_bytes_per_second: float | None
    max_clock_hertz: float | None
    memory_bytes: float | None
    memory_clock_hertz: float | None
    year: int | None
    compute_units: int | None
    sockets: int | None
    bus_bits: int | None
    channels: int | None
    caches: list[Record] | None
    link: Record | None
    compute_peaks: Record | None
    state: Record | None
    results: list[Result] | None
    skipped: list[Record] | None
    findings: list[Finding] | None
    conclusions: list[str] | None
    notes: list[str] | None


class Prediction(Record):
    device: str
    power_mode: str | None
    fits: bool
    fit_assumed: bool | None
    bound: str | None
    seconds: Range | None
    reason: str | None
    ratio: float | None
    watts: float | None
    needed_bytes: float | None
    usable_bytes: float | None
    busy_seconds: float | None
    modelled_share: float | None
    shares: list[Record] | None


class Document(Record):
    """What a command answers. It prints as the command's text, and a notebook shows it as the page."""

    format: str
    version: int

    def __init__(self) -> None:
        super().__init__()
        self._json = ""
        self.exit_status = 0  #: That of a gate such as `fail_under`, or of a program that was run.

    def _load(self, text: str, exit_status: int) -> None:
        self._json, self._fields, self.exit_status = text, json.loads(text), exit_status

    def _specialised(self) -> Document:
        document = _DOCUMENTS[self.format]()
        document._load(self._json, self.exit_status)
        return document

    def to_json(self) -> str:
        return self._json

    def to_markdown(self) -> str:
        return _library.render(self._json, "markdown")

    def to_html(self) -> str:
        return _library.render(self._json, "html")

    def to_csv(self) -> str:
        return _library.render(self._json, "csv")

    def __repr__(self) -> str:
        return _library.render(self._json, "text").rstrip() if self._json else "There is no answer yet."

    def _repr_html_(self) -> str | None:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        if not self._json:
            return None
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 640px; border: 0; resize: vertical" '
            f'title="Headroom" srcdoc="{html.escape(self.to_html())}"></iframe>'
        )


class Answer(Document):
    partial: bool | None
    summary: str | None
    verdicts: list[Verdict]
    findings: list[Finding]
    notes: list[str] | None
    run: Run | None
    kernel: Record | None
    kernels: list[Record] | None
    prediction_summary: str | None
    predictions: list[Prediction] | None
    devices: list[Device]


class Profile(Document):
    partial: bool | None
    host: Record
    devices: list[Device]
    absent: list[Record] | None


class Comparison(Document):
    fleet: bool
    summary: str
    threshold: float
    files_read: int
    unread: list[Record]
    notes: list[str] | None
    groups: list[Record]


class Predictions(Document):
    advice: str | None
    summary: str | None
    each: str | None
    traced_device: str | None
    traced_seconds: float | None
    predictions: list[Prediction]
    notes: list[str] | None


_DOCUMENTS: dict[str, type[Document]] = {
    "headroom-verdicts": Answer,
    "headroom-profile": Profile,
    "headroom-comparison": Comparison,
    "headroom-predictions": Predictions,
}
_RECORDS: dict[str, type[Record]] = {
    "verdicts": Verdict,
    "findings": Finding,
    "run": Run,
    "devices": Device,
    "results": Result,
    "predictions": Prediction,
    "expected_seconds": Range,
    "seconds": Range,
    "source": Source,
}


def _wrapped(name: str, value: object) -> object:
    if isinstance(value, list):
        return [_wrapped(name, one) for one in value]
    return _RECORDS.get(name, Record)(value) if isinstance(value, dict) else value
