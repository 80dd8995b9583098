"""One try at the door, and how its asks share the false-accept rate."""

import math
from dataclasses import dataclass, field

from edge.access.evidence import WALKING, Evidence
from edge.face.liveness import Liveness
from edge.query import Query
from edge.template import Modality, Template

_LOOK_SHARES = (0.5, 0.25, 0.25)
_EARLY_WALK_SHARE = 0.125  # for a walk that is still growing; the finished one gets the rest
_BETWEEN_LOOKS_S = 0.7  # or three frames of one glance would use up every look
_EVIDENCE_S = 10.0
_MOST_USED = 32
_SPOOFS = (Liveness.FLAT, Liveness.WRONG_SIZE, Liveness.WRONG_SHAPE)


@dataclass(slots=True)
class Visit:
    """The latest visitor, and what has been spent of their evidence."""

    evidence: Evidence
    seen_s: float
    granted: bool = False
    used: tuple[Template, ...] = ()  # by a grant
    used_s: float = -math.inf
    refused: tuple[Template, ...] = ()
    may_be_told: bool = True  # of a refusal that needs no verdict; once is enough
    walk_spent: dict[str | None, float] = field(default_factory=dict)  # shares, by claimed name

    def present(self, now_s: float) -> bool:
        return now_s - self.seen_s <= _EVIDENCE_S

    def succeeded_by(self, evidence: Evidence, now_s: float) -> "Visit":
        """The sensors may number one person anew, with the same walk; it stays used."""
        used = self.used if now_s - self.used_s <= _EVIDENCE_S else ()
        return Visit(evidence, now_s, used=used, used_s=self.used_s)

    def use_up(self, asked: tuple[Template, ...], now_s: float) -> None:
        self.granted, self.used_s = True, now_s
        self.used = (*asked, *self.evidence.templates, *self.used)[:_MOST_USED]

    def has_news(self, needs: tuple[Modality, ...]) -> bool:
        """Someone who lingers is not let in twice, nor refused twice on the same evidence."""
        not_live = self.evidence.face_refusal not in (None, Liveness.TOO_BRIEF)
        fresh = any(template not in self.refused for template in self.of(needs))
        return not self.granted and (fresh or (not_live and self.may_be_told))

    def of(self, modalities: tuple[Modality, ...]) -> tuple[Template, ...]:
        return tuple(
            template
            for template in self.evidence.templates
            if template.modality in modalities and template not in self.used
        )


@dataclass(frozen=True, slots=True)
class Request:
    id: int
    visitor: int
    query: Query
    deadline_s: float


@dataclass(slots=True)
class Attempt:
    """Begun by a badge, which claims a name, or by a face, which does not."""

    needs: tuple[Modality, ...]  # of a look
    deadline_s: float
    claimed: str | None = None
    card: int | None = None
    gait_may_confirm: bool = False
    request: Request | None = None
    reason: str = "no_sample"  # for refusing, if it ended now
    prompted: bool = False
    tried: bool = False  # something was compared, or a face was a fake
    _looks: int = 0
    _look_s: float = -math.inf
    _last_look: tuple[Template, ...] = ()
    _walk_spent: float = 0.0

    @property
    def exhausted(self) -> bool:
        return self._looks == len(_LOOK_SHARES)

    def note_face(self, visit: Visit) -> None:
        """A photo stays the reason, whatever is seen as it is put away."""
        refusal = visit.evidence.face_refusal
        if refusal and not visit.of(("face",)) and self.reason not in _SPOOFS:
            self.reason = refusal
            if refusal in _SPOOFS:
                self.tried, self.gait_may_confirm = True, False

    def next_query(self, visit: Visit, now_s: float) -> Query | None:
        """What is worth asking now, if anything. Its share of the rate is spent by this call."""
        look = visit.of(self.needs)
        if {template.modality for template in look} == set(self.needs):
            newest = visit.of(self.needs[-1:])  # at a kiosk, another try is another utterance
            if newest == self._last_look or now_s - self._look_s < _BETWEEN_LOOKS_S:
                return None
            share = _LOOK_SHARES[self._looks]
            self._looks, self._look_s, self._last_look = self._looks + 1, now_s, newest
            return Query(look + self._spend_walk(visit, share), self.claimed, self.needs, share)
        return self._walk_query(visit) if self.gait_may_confirm and not self._looks else None

    def _walk_query(self, visit: Visit) -> Query | None:
        share = 1.0 - self._walk_spent_on(visit)
        if visit.evidence.walk_growing:
            share = _EARLY_WALK_SHARE if share == 1 else 0.0
        walk = self._spend_walk(visit, share) if share else ()
        return Query(walk, self.claimed, rate_share=share) if walk else None

    def _walk_spent_on(self, visit: Visit) -> float:
        """Neither badging again nor a new visitor number gives a walk another try."""
        return max(self._walk_spent, visit.walk_spent.get(self.claimed, 0.0))

    def _spend_walk(self, visit: Visit, share: float) -> tuple[Template, ...]:
        walk, spent = visit.of(WALKING), self._walk_spent_on(visit) + share
        if not walk or visit.granted or spent > 1:
            return ()
        self._walk_spent = visit.walk_spent[self.claimed] = spent
        return walk
