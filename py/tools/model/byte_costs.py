"""Tabulate the prefilter's byte costs from the n-gram tables: python -m tools.model.byte_costs

Run it after changing the n-gram tables, the symbol costs, or the encodings of a language.
"""

import functools
import math
import operator
import string
import zlib
from pathlib import Path

from encodingmatrix.guessing.languages import LANGUAGES, UNKNOWN_LANGUAGE, VISUAL_HEBREW
from encodingmatrix.guessing.ngrams import COST_STEP, normalize_word, read_sections
from encodingmatrix.guessing.pair_costs import (
    BOUNDARY,
    BYTE_COSTS_PATH,
    CONSONANT,
    DIGIT,
    NEIGHBOR_CLASSES,
    NON_ASCII,
    RIGHT_COST_OFFSET,
    TABLE_STEP,
    UPPERCASE,
    VOWEL,
    classify_neighbor,
    get_pair_table,
)
from encodingmatrix.guessing.sample_scoring import HEBREW_ABBREVIATION_MARKS, get_scoring_table
from encodingmatrix.guessing.typography import SymbolCosts, classify_character, get_symbol_costs, is_unspaced

# The costs of a character after each neighbor class, followed by the costs of each class after the character.
Costs = tuple[float, ...]

_OFFSETS = [0.0] * len(NEIGHBOR_CLASSES) + [RIGHT_COST_OFFSET] * len(NEIGHBOR_CLASSES)
# For a letter that the language lacks, as in a foreign name.
_FOREIGN_LETTER_COST = 11.0
_MAX_TRANSITION_COST = 4.5
_MIXED_SCRIPT_COST = 8.0
_LETTER_BESIDE_DIGIT_COST = 3.5
_TITLE_CASE_COST = 1.0
# For each letter after the first in an uppercase word.
_UPPERCASE_COST = 0.6
_CASE_CHANGE_COST = 6.0
# A symbol ends the word before it and starts the one after it.
_WORD_END_COST = 1.5
_WORD_START_COST = 0.7
_MARK_COST = 3.5
_BOX_DRAWING_RUN_COST = 3.0
_BOX_DRAWING_COSTS = SymbolCosts(7, 1, 1, 5, 0, 0)
_COMMON_BOX_CHARACTERS = "─│┌┐└┘├┤┬┴┼═║╔╗╚╝╠╣╦╩╬▀▄█▌▐░▒▓"
# In a language that the model lacks, any letter of the script is plausible.
_UNKNOWN_LANGUAGE_LETTER_COST = 7.0


class _BigramModel:
    """The probabilities of a language's letters, given the class of a neighbor."""

    def __init__(self, tag: str) -> None:
        unigrams, bigrams, _, backoffs, _ = read_sections(tag)
        self.unigrams = _to_probabilities(*unigrams)
        self._bigrams = _to_probabilities(*bigrams)
        self._backoffs = _to_probabilities(*backoffs)
        letters = [letter for letter in self.unigrams if letter != " "]
        ascii_letters = [letter for letter in letters if letter in string.ascii_lowercase]
        self._letters_by_class = {
            BOUNDARY: [" "],
            DIGIT: [" "],
            VOWEL: [letter for letter in ascii_letters if classify_neighbor(ord(letter)) == VOWEL],
            CONSONANT: [letter for letter in ascii_letters if classify_neighbor(ord(letter)) == CONSONANT],
            UPPERCASE: ascii_letters,
            NON_ASCII: [letter for letter in letters if not letter.isascii()],
        }

    def compute_left_probability(self, letter: str, neighbor_class: int) -> float:
        """Compute the probability of `letter` after a letter of `neighbor_class`."""
        neighbors = self._letters_by_class[neighbor_class]
        joint = sum(self.unigrams[neighbor] * self._get_probability(neighbor, letter) for neighbor in neighbors)
        return joint / self._compute_history_probability(neighbor_class) if neighbors else 0.0

    def compute_right_probability(self, letter: str, neighbor_class: int) -> float:
        """Compute the probability that the byte after `letter` is in `neighbor_class`."""
        return sum(self._get_probability(letter, neighbor) for neighbor in self._letters_by_class[neighbor_class])

    @functools.cache  # noqa: B019
    def _compute_history_probability(self, neighbor_class: int) -> float:
        neighbors = self._letters_by_class[neighbor_class]
        if neighbor_class != NON_ASCII:
            return sum(self.unigrams[neighbor] for neighbor in neighbors)
        # The preceding byte has already paid for the next one being non-ASCII.
        return sum(self.unigrams[letter] * self.compute_right_probability(letter, NON_ASCII) for letter in neighbors)

    def _get_probability(self, previous: str, letter: str) -> float:
        return self._bigrams.get(previous + letter) or self._backoffs.get(previous, 1) * self.unigrams[letter]


def build_byte_costs() -> bytes:
    """Build the content of the table's file: one column for each pair of a single-byte encoding and a language."""
    steps: list[int] = []
    for name, tag in get_pair_table().single_byte_pairs:
        for character in (get_scoring_table(name) or "")[128:]:
            costs = map(operator.add, _compute_costs(character, tag), _OFFSETS)
            steps += [max(round(cost / TABLE_STEP), 0) for cost in costs]
    return zlib.compress(bytes(steps), 9)


def _to_probabilities(keys: str, steps: list[int]) -> dict[str, float]:
    """Get the probabilities of one section of a model file, whose `keys` are in column-major order."""
    return {keys[index :: len(steps)]: math.exp(-step * COST_STEP) for index, step in enumerate(steps)}


_get_model = functools.cache(_BigramModel)


@functools.cache
def _compute_costs(character: str, tag: str) -> Costs:
    character_class = classify_character(character)
    if character_class == "mark":
        return _compute_mark_costs(character)
    if character_class == "symbol":
        return _compute_symbol_costs(character)
    left_costs, right_costs = _compute_letter_costs(character, tag)
    left_costs[DIGIT] += _LETTER_BESIDE_DIGIT_COST
    right_costs[DIGIT] += _LETTER_BESIDE_DIGIT_COST
    if character.isupper():
        for neighbor_class in (BOUNDARY, DIGIT):
            left_costs[neighbor_class] += _TITLE_CASE_COST
        for neighbor_class in (VOWEL, CONSONANT):
            left_costs[neighbor_class] += _CASE_CHANGE_COST
        left_costs[NON_ASCII] += _UPPERCASE_COST
    elif character.islower() and character != "ß":
        right_costs[UPPERCASE] += _CASE_CHANGE_COST
    return (*left_costs, *right_costs)


def _compute_letter_costs(character: str, tag: str) -> tuple[list[float], list[float]]:
    """Compute the left and right costs of the letter `character`, ignoring its case."""
    is_latin = character < "\u0370"
    model_tag = "he" if tag == VISUAL_HEBREW else tag
    model, letter = _get_model(model_tag), normalize_word(character, model_tag)[0]
    if letter in model.unigrams:
        left_costs = [_to_cost(model.compute_left_probability(letter, neighbor)) for neighbor in NEIGHBOR_CLASSES]
        right_costs = [_to_cost(model.compute_right_probability(letter, neighbor)) for neighbor in NEIGHBOR_CLASSES]
        if tag == VISUAL_HEBREW:
            # Reversing the text swaps the start and the end of a word.
            letter_cost, end_cost = _to_cost(model.unigrams[letter]), _to_cost(model.unigrams[" "])
            start_cost = left_costs[BOUNDARY]
            left_costs = [letter_cost] * len(NEIGHBOR_CLASSES)
            left_costs[BOUNDARY] = left_costs[DIGIT] = letter_cost + right_costs[BOUNDARY] - end_cost
            right_costs[BOUNDARY] = right_costs[DIGIT] = start_cost - letter_cost + end_cost
            right_costs[NON_ASCII] = 0.3
    else:
        left_costs, right_costs = [math.inf] * len(NEIGHBOR_CLASSES), [1.0] * len(NEIGHBOR_CLASSES)
    max_cost = _UNKNOWN_LANGUAGE_LETTER_COST if tag == UNKNOWN_LANGUAGE else _FOREIGN_LETTER_COST
    if is_latin and tag in LANGUAGES:
        # A name from another language costs as much as in the pooled table, plus a constant.
        pooled_costs = _compute_letter_costs(character, UNKNOWN_LANGUAGE)[0]
        left_costs = [min(cost, pooled + 4.0) for cost, pooled in zip(left_costs, pooled_costs, strict=True)]
    left_costs = [min(cost, max_cost) for cost in left_costs]
    right_costs = [min(cost, _MAX_TRANSITION_COST) for cost in right_costs]
    if not is_latin:
        script_cost = _MIXED_SCRIPT_COST / (2 if is_unspaced(character) else 1)
        for neighbor_class in (VOWEL, CONSONANT, UPPERCASE):
            left_costs[neighbor_class] = left_costs[BOUNDARY] + script_cost
            right_costs[neighbor_class] = script_cost
    return left_costs, right_costs


def _compute_symbol_costs(symbol: str) -> Costs:
    costs = _BOX_DRAWING_COSTS if symbol in _COMMON_BOX_CHARACTERS else get_symbol_costs(symbol)
    after_letter = costs.isolated + costs.after_letter + _WORD_END_COST
    before_letter = min(costs.before_letter, costs.between_letters - costs.after_letter) + _WORD_START_COST
    before_non_ascii = min(before_letter, 1)
    if symbol in HEBREW_ABBREVIATION_MARKS:
        after_letter, before_letter = costs.isolated, _MIXED_SCRIPT_COST
    # A non-ASCII neighbor is a letter or another symbol.
    after_non_ascii = (
        _BOX_DRAWING_RUN_COST if symbol in _COMMON_BOX_CHARACTERS else costs.isolated + min(costs.after_letter, 1)
    )
    return (
        *(costs.isolated, costs.isolated + costs.after_digit, *[after_letter] * 3, after_non_ascii),
        *(0, costs.before_digit, *[before_letter] * 3, before_non_ascii),
    )


def _compute_mark_costs(mark: str) -> Costs:
    """Compute the costs of a combining `mark`: a Vietnamese tone, or a Hebrew or Arabic vowel point."""
    after_ascii = _MARK_COST if mark < "\u0590" else _FOREIGN_LETTER_COST
    left_costs = (
        _FOREIGN_LETTER_COST,
        _FOREIGN_LETTER_COST,
        after_ascii,
        _FOREIGN_LETTER_COST,
        after_ascii,
        _MARK_COST,
    )
    return (*left_costs, *[1.0] * len(NEIGHBOR_CLASSES))


def _to_cost(probability: float) -> float:
    return -math.log(probability) if probability else math.inf


def main() -> None:
    print(f"byte costs: {Path(BYTE_COSTS_PATH).write_bytes(build_byte_costs()):,} bytes")


if __name__ == "__main__":
    main()
