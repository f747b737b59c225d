"""The preview's CSS sanitizer, and the override styles that keep the page's text visible."""

import re

from ..lazy import compile_lazily

# This also matches escaped ASCII letters, whose only practical use is to obfuscate a keyword.
_RESOURCE_LOAD = compile_lazily(
    r"""@import|url\((?!["']?(?:data:image/|#))|image-set\(|src\(|\\0{0,4}[4-7][0-9a-f](?![0-9a-f])|\\0{4}|\\[g-z]""",
    re.IGNORECASE,
)
_HIDING_DECLARATION = compile_lazily(r"!\s*+important|(?<![\w-])display\s*+:\s*+none", re.IGNORECASE)
# The iframe is sized to its content, so the content must not depend on the viewport height.
_VIEWPORT_HEIGHT_UNIT = compile_lazily(r"(?<=\d)[sld]?v(?:h|max)(?=[\s;})!,]|\Z)", re.IGNORECASE)
_DISABLED_BACKGROUND = compile_lazily(r"background[^;{}]{0,200}no-load\(|@no-load", re.IGNORECASE)

_RESET_DECLARATIONS = """
    visibility:visible opacity:1 position:static overflow:visible transform:none filter:none clip-path:none
    animation:none content-visibility:visible text-indent:0 min-height:0 max-height:none box-shadow:none
    line-height:normal
"""
_RESET_BLOCK = "".join(f"{declaration}!important;" for declaration in _RESET_DECLARATIONS.split())
VISIBILITY_RESET_CSS = (
    ":where(a[data-link]){color:#00e;text-decoration:underline}"
    f":not(svg *),::before,::after{{{_RESET_BLOCK}}}"
    ":not(img,svg,svg *,textarea){height:auto!important}:where(svg:not([width],[height])){max-width:3em}"
    "img:not([src]){width:auto!important;height:auto!important}"
)
DEFAULT_COLORS_CSS = (
    "*{color:#000!important;background:none!important;-webkit-text-fill-color:currentcolor!important;"
    "color-scheme:light!important}a[data-link],a[data-link] *{color:#00e!important}"
)
# Browsers render ISO-8859-8 in visual order: left to right, as stored.
VISUAL_ORDER_CSS = "*{unicode-bidi:bidi-override!important;direction:ltr!important}"


def sanitize_css(css: str) -> str:
    """Return `css` without resource loads, `!important`, `display: none` and viewport height units."""
    # Loads are disabled last, so that another substitution cannot form a new one.
    return _disable_resource_loads(_VIEWPORT_HEIGHT_UNIT.sub("px", _HIDING_DECLARATION.sub(" ", css)))


def has_missing_backgrounds(sanitized_css: str) -> bool:
    """Check whether sanitization disabled a background image or an @import in `sanitized_css`."""
    return bool(_DISABLED_BACKGROUND.search(sanitized_css))


def _disable_resource_loads(css: str) -> str:
    return _RESOURCE_LOAD.sub(lambda match: {"(": "no-load(", "t": "@no-load"}.get(match[0][-1].lower(), "_"), css)
