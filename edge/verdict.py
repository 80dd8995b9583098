"""The matcher's answer about one person seen."""

from typing import Literal

import msgspec

Decision = Literal["match", "unknown", "no_sample"]


class Candidate(msgspec.Struct, frozen=True):
    person: str
    score: float  # natural log of the likelihood ratio, same person against another


class Verdict(msgspec.Struct, frozen=True):
    decision: Decision
    person: str | None  # None unless matched
    reason: str  # a snake_case code
    candidates: tuple[Candidate, ...] = ()  # best first, whatever the decision
