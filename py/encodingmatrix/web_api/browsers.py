"""The per-browser panels for Firefox, Chromium and WebKit, and the lazy loading of the browsers' detectors."""

from functools import lru_cache
from typing import TypedDict

from ..analysis import Analysis
from ..decoding import Encoding
from ..rules.undeclared import format_browser_name, must_browsers_guess
from ..sniffing import BrowserChoice, Detectors
from ..sniffing.chardetng_backports import apply_chardetng_backports
from .host import Host
from .lazy_imports import LibraryNotLoaded
from .styled_text import StyledText, format_message

_DETECTION_CACHE_SIZE = 4


class BrowserView(TypedDict):
    name: str
    label: str
    """`name`, with the product whose engine it is."""
    encoding: Encoding | None
    """None while the browser's detector is loading."""
    isGarbled: bool
    isPredicted: bool
    caption: str
    sample: StyledText | None


class DetectorLoader:
    """The browsers' detectors for one document.

    The first report is built without them. The web app then calls `load_detectors` and requests the report again.
    """

    def __init__(self, host: Host | None) -> None:
        self._host = host
        self._detectors: Detectors | None = None
        self._is_load_attempted = False

    def load_detectors(self) -> None:
        self._is_load_attempted = True
        if not self.detectors:
            raise LibraryNotLoaded("detectors")

    @property
    def detectors(self) -> Detectors | None:
        if not self._detectors and (bindings := getattr(self._host, "detectors", None)):
            # Each keystroke in the settings form rebuilds the report, usually with the same detector arguments.
            compact_enc_det = lru_cache(_DETECTION_CACHE_SIZE)(bindings.compact_enc_det)
            self._detectors = Detectors(apply_chardetng_backports(bindings.chardetng), compact_enc_det)
        return self._detectors

    def needs_loading(self, analysis: Analysis) -> bool:
        """Check whether `analysis` needs the detectors and no attempt to load them has been made."""
        return must_browsers_guess(analysis) and not (self._is_load_attempted or self.detectors)


def build_browser_view(
    choice: BrowserChoice, sample: StyledText | None, *, is_garbled: bool, awaits_detectors: bool
) -> BrowserView:
    view: BrowserView = {
        "name": choice.browser,
        "label": format_browser_name(choice.browser),
        "encoding": choice.encoding,
        "isGarbled": is_garbled,
        "isPredicted": choice.predicted,
        "caption": format_message(choice.reason),
        "sample": sample,
    }
    if choice.predicted and awaits_detectors:
        view.update({"encoding": None, "isGarbled": False, "caption": "Asking its own detector…", "sample": None})
    elif choice.predicted:
        view["caption"] = "Its own detector could not be downloaded, so this is only our prediction."
    return view
