"""A best-first search over transformation chains, for a short text."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

from ..decoding import REPLACEMENT_CHARACTER
from ..guessing.scoring import WordScorer
from ..guessing.typography import is_unspaced
from ..lazy import compile_lazily
from .anomalies import count_anomalies
from .candidates import (
    Candidate,
    TransformationChain,
    get_misdecodings,
    has_structural_evidence,
    is_lossy_chain,
    replay_candidate,
)
from .confidence import is_destructive_result
from .context import SearchContext
from .early_exits import estimate_unchanged_error
from .features import (
    SATURATED_LOG_ODDS,
    Features,
    Spelling,
    compute_cost,
    compute_text_log_odds,
    extract_change_features,
    extract_language_features,
    extract_noise_features,
    extract_prior_features,
    extract_spelling,
)
from .generators import (
    generate_legacy_candidates,
    generate_normalized_forms,
    generate_structural_candidates,
    is_conclusive_recovery,
)
from .language_costs import LanguageCosts, compute_min_language_cost
from .misdecodings import UTF_8, WESTERN_UTF_8
from .text_transformations import ENCODED_WORDS, normalize_text

# Which candidates compete with the unchanged text: all, those with structural evidence, or the context's chains.
Scope = Literal["all", "structural", "known"]
# A text is correct "language", correct "noise" such as a drawing, or "unexplained" mojibake that no candidate fixes.
HypothesisKind = Literal["language", "noise", "unexplained"]

# A hypothesis that costs this much more than the best one cannot win, even with the lexicon.
BEAM_WIDTH = 10.0

# Valid UTF-8 that leads by this much needs no lexicon.
_DECISIVE_MARGIN = 7.0
_MAX_SEARCH_DEPTH = 5
# A legacy candidate that the classifier rates this much worse than another wins less than once in 1,000 searches.
_MAX_LOG_ODDS_GAP = 5.0
_ESTIMATE_TOLERANCE = 7.0
# A result is searched again if it is this likely to be mojibake by itself. Few texts are misdecoded twice.
_MIN_INNER_LAYER_PROBABILITY = 0.3
_MIN_NOISE_ANOMALIES = 12
_MIN_REMAINING_NOISE_RATIO = 0.7
_ACCENT_IN_WORD = compile_lazily("[a-z]{2}[\xc0-\u021b]|[\xc0-\u021b][a-z]{2}")
_get_cost = attrgetter("cost")


@dataclass(slots=True)
class Hypothesis:
    """One explanation of the input: its original was the text of `candidate`, which is of `kind`."""

    candidate: Candidate
    features: Features
    cost: float
    kind: HypothesisKind


class Ranking:
    """The hypotheses for `text` within `beam_width` of the best. An infinite width makes the search exhaustive."""

    def __init__(self, text: str, context: SearchContext, weights: Mapping[str, float], beam_width: float) -> None:
        self._text = text
        self._context = context
        self._weights = weights
        self._beam_width = beam_width
        self._spellings: dict[str, Spelling] = {}
        self._language_costs: dict[str, LanguageCosts] = {}
        self._scorers: dict[tuple[str, ...], WordScorer] = {}
        self._visited_chains: set[TransformationChain] = set()
        self._visited_results: set[tuple[str, str]] = set()
        self._candidates: list[Candidate] = []
        self._hypotheses: list[Hypothesis] = []
        self._min_cost = math.inf

    def rank_hypotheses(self, scope: Scope) -> list[Hypothesis]:
        """Return the hypotheses, most probable first. Each iteration extends the best candidate by one layer."""
        parent = Candidate(self._text)
        known_candidates = (replay_candidate(chain, self._text) for chain in self._context.chain_counts)
        first_layer = [parent, *filter(None, known_candidates)]
        if scope == "known":
            self._add_candidates(first_layer)
        for _ in range(0 if scope == "known" else _MAX_SEARCH_DEPTH):
            best = self._add_candidates([*first_layer, *generate_structural_candidates(parent)])
            if scope == "all" and (best is parent or not self._excludes_legacy_encodings(best)):
                best = self._add_candidates(self._generate_legacy_candidates(parent))
            if best is parent:
                # Reversing the outer one of two layers need not make the text any more natural.
                best = self._find_western_child(parent) or parent
            if best is parent or not self._may_have_another_layer(best):
                break
            parent, first_layer = best, []
        self._add_noise_hypotheses()
        self._hypotheses = [other for other in self._hypotheses if not self._is_coincidence(other.candidate)]
        return self._consult_lexicon()

    def _find_western_child(self, parent: Candidate) -> Candidate | None:
        """Find the candidate that extends `parent` by UTF-8 read as Western, without corruption."""
        children = (other for other in self._candidates if other.last_misdecoding in WESTERN_UTF_8)
        return next((child for child in children if child.chain[:-1] == parent.chain), None)

    def _is_coincidence(self, candidate: Candidate) -> bool:
        """Check whether `candidate` is a partial fix that leaves as many anomalies as it would in random bytes."""
        if not candidate.chain or any(step.extent == "all" for step in get_misdecodings(candidate.chain)):
            return False
        input_count, remaining_count = (
            self.get_spelling(text).features["anomalies"] for text in (self._text, candidate.text)
        )
        return remaining_count >= max(_MIN_NOISE_ANOMALIES, _MIN_REMAINING_NOISE_RATIO * input_count)

    def _excludes_legacy_encodings(self, best: Candidate) -> bool:
        """Check whether `best` is UTF-8 that legacy bytes are too unlikely to imitate. CJK imitates short runs."""
        if is_conclusive_recovery(best):
            return True
        is_bounded = self._beam_width < math.inf
        return is_bounded and best.last_misdecoding in WESTERN_UTF_8 and bool(_ACCENT_IN_WORD.search(best.text))

    def _generate_legacy_candidates(self, parent: Candidate) -> list[Candidate]:
        if (layer := parent.last_misdecoding) and layer.source_encoding != UTF_8 and layer.extent == "all":
            # Nearly any bytes are valid in a legacy encoding, so a second legacy layer would match by coincidence.
            return []
        if len(parent.text.strip()) == 1 and not is_unspaced(parent.text.strip()):
            # One byte alone could be a letter of any encoding.
            return []
        cost_by_tag = self.get_language_costs(parent.text).cost_by_tag
        language = min(cost_by_tag, key=cost_by_tag.__getitem__)
        forms = generate_normalized_forms(parent)
        candidates = [
            other for form in forms for other in generate_legacy_candidates(form, language, _ESTIMATE_TOLERANCE)
        ]
        return candidates if self._beam_width == math.inf else _select_plausible_candidates(parent, candidates)

    def _may_have_another_layer(self, candidate: Candidate) -> bool:
        layer = candidate.last_misdecoding
        if layer and layer.is_lossy and layer.decoder.multi_byte_codec:
            # So much is lost that any further misdecoding would match.
            return False
        if layer and not is_conclusive_recovery(candidate) and self._min_cost > self._compute_noise_bound():
            # Random characters give a slightly better candidate at every layer, and none of them can win.
            return False
        if layer and layer.source_encoding != UTF_8:
            return count_anomalies(candidate.text) > 0
        if self._beam_width == math.inf:
            return True
        return estimate_unchanged_error(candidate.text, may_use_lexicon=False) >= _MIN_INNER_LAYER_PROBABILITY

    def _compute_noise_bound(self) -> float:
        """Compute the cost above which a hypothesis is outside the beam of the input as noise."""
        features = extract_noise_features(self._text, self.get_spelling(self._text), "noise")
        return compute_cost(features, self._weights) + self._beam_width

    def _add_candidates(self, candidates: Iterable[Candidate]) -> Candidate:
        """Score the admissible `candidates`, and return the best candidate so far."""
        admissible_candidates = list(filter(self._visit, candidates))
        self._candidates += admissible_candidates
        self._score_candidates(admissible_candidates)
        return min(self._hypotheses, key=_get_cost).candidate

    def _score_candidates(self, candidates: Iterable[Candidate]) -> None:
        """Score `candidates` in the order of their lower bounds, until none can win."""
        for hypothesis in sorted(map(self._compute_lower_bound, candidates), key=_get_cost):
            if hypothesis.cost > self._min_cost + self._beam_width:
                break
            costs = self.get_language_costs(hypothesis.candidate.text)
            features = extract_language_features(hypothesis.candidate, costs, None)
            if ratio := hypothesis.features.get("repeated_swap_ratio"):
                input_cost = min(self.get_language_costs(self._text).cost_by_tag.values())
                features["repeated_evidence"] = ratio * max(input_cost - features["language_cost"], 0)
            self._update_features(hypothesis, features)
            self._hypotheses.append(hypothesis)
            self._min_cost = min(self._min_cost, hypothesis.cost)

    def _visit(self, candidate: Candidate) -> bool:
        """Record the chain of `candidate`, and return whether it is new and admissible."""
        chain = candidate.chain
        if chain in self._visited_chains or (chain and candidate.text == self._text):
            return False
        self._visited_chains.add(chain)
        if (layer := candidate.last_misdecoding) and chain not in self._context.chain_counts:
            # A partial extent that gives the same text as a wider one is the same hypothesis.
            if layer.extent != "all" and (candidate.text, layer.description) in self._visited_results:
                return False
            self._visited_results.add((candidate.text, layer.description))
        if self._context.is_document:
            return ENCODED_WORDS not in chain
        # A document reports a wholly lost result as lost text. For a string it would be of no use.
        has_survivors = not candidate.text.replace(REPLACEMENT_CHARACTER, "").isascii()
        return has_survivors or not (is_lossy_chain(chain) and is_destructive_result(candidate.text))

    def _compute_lower_bound(self, candidate: Candidate) -> Hypothesis:
        """Compute the hypothesis for `candidate`, with a lower bound in place of its language cost."""
        spelling = self.get_spelling(candidate.text)
        features = spelling.features | {"language_cost": compute_min_language_cost(spelling.linguistic_text)}
        return self._create_hypothesis(candidate, features, "language")

    def _create_hypothesis(self, candidate: Candidate, features: Features, kind: HypothesisKind) -> Hypothesis:
        """Create the hypothesis with the text's `features`, those of the chain of `candidate`, and the context."""
        spelling, context = self.get_spelling(candidate.text), self._context
        if not candidate.chain:
            context_cost = context.change_cost if kind == "unexplained" else -math.log1p(context.correct_count)
            return Hypothesis(candidate, features, compute_cost(features, self._weights) + context_cost, kind)
        prior_features = extract_prior_features(candidate)
        features |= prior_features
        features |= extract_change_features(candidate, spelling, self._text, self.get_spelling(self._text))
        cost = compute_cost(features, self._weights) + context.change_cost
        if count := context.chain_counts.get(candidate.chain):
            prior_cost = max(compute_cost(prior_features, self._weights), 0)
            cost -= prior_cost + math.log(count + math.exp(-prior_cost))
        return Hypothesis(candidate, features, cost, kind)

    def _update_features(self, hypothesis: Hypothesis, features: Features) -> None:
        changes = {name: value - hypothesis.features.get(name, 0) for name, value in features.items()}
        hypothesis.cost += compute_cost(changes, self._weights)
        hypothesis.features |= features

    def _add_noise_hypotheses(self) -> None:
        """Add the hypotheses that need no language. They cap the cost of the input, and of valid UTF-8 behind it."""
        rows: list[tuple[Candidate, HypothesisKind]] = [(self._candidates[0], "unexplained")]
        signature_count = self.get_spelling(self._text).features["western_signatures"]
        rows += (
            (candidate, "noise")
            for candidate in self._candidates
            if not candidate.chain
            or is_conclusive_recovery(candidate)
            or (signature_count and has_structural_evidence(candidate.chain) and not candidate.recovery_cost)
        )
        for candidate, kind in rows:
            features = extract_noise_features(candidate.text, self.get_spelling(candidate.text), kind)
            self._hypotheses.append(self._create_hypothesis(candidate, features, kind))

    def _consult_lexicon(self) -> list[Hypothesis]:
        """Prune the hypotheses to the beam, and rescore them with the lexicon if the best text has an alternative."""
        hypotheses = sorted(self._hypotheses, key=_get_cost)
        hypotheses = [other for other in hypotheses if other.cost <= hypotheses[0].cost + self._beam_width]
        best = hypotheses[0]
        margin = (
            _DECISIVE_MARGIN if has_structural_evidence(best.candidate.chain) and best.candidate.chain else math.inf
        )
        alternatives = (other for other in hypotheses if other.candidate.text != best.candidate.text)
        if self._beam_width < math.inf and not any(
            alternative.cost < best.cost + margin for alternative in alternatives
        ):
            return hypotheses
        evidence_by_text = {}
        for hypothesis in hypotheses:
            if hypothesis.kind == "language":
                costs = self.get_language_costs(text := hypothesis.candidate.text)
                if text not in evidence_by_text:
                    evidence_by_text[text] = costs.consult_lexicon()
                self._update_features(
                    hypothesis, extract_language_features(hypothesis.candidate, costs, evidence_by_text[text])
                )
        return sorted(hypotheses, key=_get_cost)

    def get_spelling(self, text: str) -> Spelling:
        if text not in self._spellings:
            self._spellings[text] = extract_spelling(text)
        return self._spellings[text]

    def get_language_costs(self, text: str) -> LanguageCosts:
        if text not in self._language_costs:
            linguistic_text = self.get_spelling(text).linguistic_text
            self._language_costs[text] = LanguageCosts(linguistic_text, self._context.language, self._scorers)
        return self._language_costs[text]


def _select_plausible_candidates(parent: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    """Select the `candidates` that the classifier does not rate far worse than the best one, or than `parent`."""
    texts = dict.fromkeys(candidate.text for candidate in (parent, *candidates))
    log_odds_by_text = {
        text: compute_text_log_odds(normalize_text(text).replace(REPLACEMENT_CHARACTER, "")) for text in texts
    }
    # What is left of a text that lost characters says too little.
    intact_texts = (text for text in texts if text is parent.text or REPLACEMENT_CHARACTER not in text)
    min_log_odds = max(min(map(log_odds_by_text.__getitem__, intact_texts)), SATURATED_LOG_ODDS)
    return [other for other in candidates if log_odds_by_text[other.text] <= min_log_odds + _MAX_LOG_ODDS_GAP]
