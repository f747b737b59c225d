"""The result of sniffing: the chosen encoding and the evidence for it."""

from dataclasses import dataclass
from typing import Literal

from ..decoding import Encoding
from ..span import Span

EncodingSource = Literal[
    "bom", "header", "meta", "xml", "content", "tld", "locale", "default", "directive", "loader", "kind"
]
DECLARED_SOURCES: tuple[EncodingSource, ...] = (
    "bom",
    "header",
    "meta",
    "xml",
    "default",
    "directive",
    "loader",
    "kind",
)
StepOutcome = Literal["won", "lost", "ignored", "absent", "skipped"]
DeclarationProblem = Literal[
    "unknown-label",
    "malformed",
    "no-pragma",
    "misspelt-attribute",
    "duplicate",
    "late",
    "in-comment",
    "in-raw-text",
    "wrong-type",
]


@dataclass(frozen=True, slots=True)
class Step:
    """One source of encoding information that sniffing examined.

    `outcome` is `lost` if an earlier step took precedence, `ignored` for a declaration that has a `problem`, `absent`
    if the source gave no encoding, and `skipped` for content detection after an earlier step has won. `encoding` is the
    encoding that the step gives or would give. `label` is the label as written. `span` covers the whole declaration,
    and is None if the evidence is outside the file.
    """

    source: EncodingSource
    outcome: StepOutcome
    reason: str
    encoding: Encoding | None = None
    label: str | None = None
    span: Span | None = None
    label_span: Span | None = None
    problem: DeclarationProblem | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """The chosen encoding. `predicted` marks detection from the content, which differs between browsers.

    The browser policy follows Firefox. If Chromium is known to choose differently, `chromium` is its winning step.
    """

    encoding: Encoding
    source: EncodingSource
    certain: bool
    predicted: bool
    reason: str
    span: Span | None
    policy: str
    steps: tuple[Step, ...]
    steps_left_out: int
    chromium: Step | None
