"""The thresholds on the fitted probabilities, which every frontend shares."""

from ..decoding import REPLACEMENT_CHARACTER

# A result is sure if the probability that its text is right is at least this.
SURE_CONFIDENCE = 0.95
# A change that is not sure is suspected if the probability that the input is wrong is at least this.
SUSPECTED_CONFIDENCE = 0.5


def is_mostly_lost(text: str) -> bool:
    """Check whether over half of the characters of `text`, not counting spaces, are U+FFFD."""
    return 2 * text.count(REPLACEMENT_CHARACTER) > len(text) - text.count(" ")


def is_destructive_result(text: str) -> bool:
    """Check whether the result `text` of a lossy chain is mostly U+FFFD. With a run of them, ASCII does not count."""
    if 2 * REPLACEMENT_CHARACTER in text:
        text = "".join(character for character in text if not character.isascii())
    return is_mostly_lost(text)
