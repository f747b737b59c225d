"""The result types of the encoding matrix. Their field names are keys in the JSON report."""

from dataclasses import dataclass

from ..decoding import Encoding
from ..span import Span


@dataclass(frozen=True, slots=True)
class Column:
    """A span that is sampled in every decoding.

    `place` is title, text, attribute, comment, script, style or markup.
    """

    span: Span
    place: str


@dataclass(frozen=True, slots=True)
class Reading:
    """A group of encodings that decode the entire document to the same text.

    `samples` has the text of each column of the matrix, and `sample` is the first. `more_spans` counts the other
    non-ASCII spans. `errors` is the minimum number of decode errors over `encodings`.
    """

    encodings: tuple[Encoding, ...]
    errors: int
    sample: str
    samples: tuple[str, ...]
    more_spans: int


@dataclass(frozen=True, slots=True)
class SeenToken:
    """A token for display. Its `name`, `attributes` and `text` may be truncated."""

    kind: str
    span: Span
    name: str
    attributes: tuple[str, ...]
    text: str


@dataclass(frozen=True, slots=True)
class Sighting:
    """An element, or one `attribute` of it, that only one of two compared tokenizations contains."""

    element: str
    attribute: str | None
    span: Span

    def __str__(self) -> str:
        return f"<{self.element}>" if self.attribute is None else f"the attribute {self.attribute} of <{self.element}>"


@dataclass(frozen=True, slots=True)
class Difference:
    """A parser differential: how a browser's tokens under `encodings` differ from those of a byte-oriented filter.

    `offset` is the first byte at which they differ. Differences caused by ordinary Japanese text are skipped if there
    is a more severe one. `cause` is the span of the responsible bytes, and `cause_hex` shows them in hexadecimal.
    `as_bytes` and `in_browser` are the first tokens of each view from `offset`. `only_as_bytes` and `only_in_browser`
    list the markup that the other view lacks, and `more_sightings` is true if either list was truncated.

    `honest` marks a benign UTF-16 or ISO-2022-JP page: it has no decode errors, has non-ASCII characters only in text
    positions, and hides no markup. `hides_markup` is true if the byte view misses active content, or if ISO-2022-JP
    hides more markup than ordinary Japanese text does; the lists then contain only that markup.
    """

    encodings: tuple[Encoding, ...]
    offset: int
    cause: Span
    cause_hex: str
    reason: str
    as_bytes: tuple[SeenToken, ...]
    in_browser: tuple[SeenToken, ...]
    only_as_bytes: tuple[Sighting, ...]
    only_in_browser: tuple[Sighting, ...]
    more_sightings: bool
    honest: bool
    hides_markup: bool = False


@dataclass(frozen=True, slots=True)
class ScriptDifference:
    """A backslash or backtick in code that `encodings` consume as a trail byte or map to another character.

    `place` is the name of the element or of the event handler attribute.
    """

    encodings: tuple[Encoding, ...]
    span: Span
    character: str
    place: str


@dataclass(frozen=True, slots=True)
class Matrix:
    """The distinct decodings of a document, and its parser differentials.

    `headline` covers the 36 ASCII-compatible encodings; `structure_differs` and `script_differs` cover all 40.

    `disguised_names` lists the first few ASCII names and script URLs that contain an ISO-2022-JP escape. Their spans
    are equal in both views, so they are not structural differences, but a byte-oriented filter does not recognize them.

    `structure_unknown` and `script_unknown` list the encodings for which the step budget was exhausted before the end
    of the document.
    """

    headline: str
    readings: tuple[Reading, ...]
    columns: tuple[Column, ...]
    differing_spans: int
    structure_differs: tuple[Encoding, ...]
    differences: tuple[Difference, ...]
    disguised_names: tuple[Sighting, ...]
    script_differs: tuple[Encoding, ...]
    script_differences: tuple[ScriptDifference, ...]
    script_differences_left_out: int
    structure_unknown: tuple[Encoding, ...] = ()
    script_unknown: tuple[Encoding, ...] = ()
