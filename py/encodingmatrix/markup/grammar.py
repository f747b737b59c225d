"""The HTML tokenizer as regular expressions: https://html.spec.whatwg.org/multipage/parsing.html#tokenization

Every quantifier is possessive, and an unterminated token extends to the end of the data instead of failing to match.
So nothing backtracks, and time and memory are linear. Compile all patterns with DOTALL.
"""

import re
from functools import cache

from ..lazy import compile_lazily

SPACE = rb"\t\n\f\r "
RAW_TEXT_ELEMENTS = (
    "script",
    "style",
    "title",
    "textarea",
    "xmp",
    "iframe",
    "noembed",
    "noframes",
    "noscript",
    "plaintext",
)

_NAME_END = rb"[%s/>]" % SPACE
_TAG_NAME_REST = rb"[^%s/>]*+" % SPACE
_SEPARATOR = rb"[%s/]*+" % SPACE
_ATTRIBUTE_NAME = rb"[^%s/>][^%s/>=]*+" % (SPACE, SPACE)
_EQUALS = rb"[%s]*+=[%s]*+" % (SPACE, SPACE)
_VALUE = rb"""(?:"[^"]*+"?|'[^']*+'?|[^%s>]*+)""" % SPACE
# The first loop is a fast path of the second, for the common form ` name="value"`.
ATTRIBUTES = rb"""(?: [a-z-]++="[^"]*+")*+(?:%s%s(?:%s%s)?+)*+""" % (_SEPARATOR, _ATTRIBUTE_NAME, _EQUALS, _VALUE)
_TAG_REST = rb"%s(?:>|%s%s>?)" % (_TAG_NAME_REST, ATTRIBUTES, _SEPARATOR)
_NOT_MARKUP = rb"(?![a-zA-Z!?]|/.)"
_TEXT = rb"(?:[^<]++|<%s)" % _NOT_MARKUP
_COMMENT = rb"!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?)"
_TO_GREATER_THAN = rb"[^>]*+>?"

# `KIND_BY_GROUP[match.lastindex]` is the token kind, except that an end tag also gives "start".
TOKEN = compile_lazily(
    rb"(%s++)|<(?:(/)?([a-zA-Z]%s)%s(%s)(>)?|(%s)|(!(?i:doctype)%s)|(/>)|(%s))"
    % (_TEXT, _TAG_NAME_REST, ATTRIBUTES, _SEPARATOR, _COMMENT, _TO_GREATER_THAN, _TO_GREATER_THAN),
    re.DOTALL,
)
# Group numbers in TOKEN.
END_SLASH_GROUP = 2
TAG_NAME_GROUP = 3
TRAILING_SEPARATOR_GROUP = 4
TAG_CLOSE_GROUP = 5
KIND_BY_GROUP = ("", "text", "", "", "ignored", "start", "comment", "doctype", "ignored", "comment")

NAME = compile_lazily(rb"</?([a-zA-Z]%s)|<!(?i:doctype)[%s]*+([^%s>]*+)" % (_TAG_NAME_REST, SPACE, SPACE))
ATTRIBUTE = compile_lazily(rb"%s(%s)(?:%s(%s))?" % (_SEPARATOR, _ATTRIBUTE_NAME, _EQUALS, _VALUE))


def build_token_run_pattern(*start_tags: str, max_tokens: int) -> bytes:
    """Build a pattern for up to `max_tokens` markup tokens and the text around them. It stops before `start_tags`."""
    initials = {name[0] for name in start_tags}
    other_letters = "".join(
        letter + letter.upper() for letter in "abcdefghijklmnopqrstuvwxyz" if letter not in initials
    )
    tag_open = rb"(?:/[a-zA-Z]|[%s]|(?!(?i:%s)%s)[a-zA-Z])" % (
        other_letters.encode(),
        "|".join(start_tags).encode(),
        _NAME_END,
    )
    markup = rb"%s%s|%s|%s|[!?/]%s" % (tag_open, _TAG_REST, _COMMENT, _NOT_MARKUP, _TO_GREATER_THAN)
    return rb"(?:[^<]*+<(?:%s)){0,%d}+%s*+" % (markup, max_tokens, _TEXT)


@cache
def compile_raw_text_pattern(element: str) -> re.Pattern[bytes]:
    """Return a pattern for the content of the raw text `element`, up to its end tag."""
    if element == "plaintext":
        return re.compile(rb".*", re.DOTALL)
    name = rb"(?i:%s)%s" % (element.encode(), _NAME_END)
    if element != "script":
        return re.compile(rb"(?:[^<]++|<(?!/%s))*+" % name)
    # After "<!--" and before "-->", a "<script" enters the double-escaped state, where "</script" is text.
    double_escaped = rb"<%s(?:[^<-]++|-(?!->)|<(?!/%s))*+(?:</%s)?" % (name, name, name)
    escaped = rb"<!(?=--)(?:[^<-]++|-(?!->)|<(?!/?%s)|%s)*+" % (name, double_escaped)
    return re.compile(rb"(?:[^<]++|%s|<(?!/%s))*+" % (escaped, name))
