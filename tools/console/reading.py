"""What the matcher's process tells the console's when asked."""

from copy import copy
from typing import NamedTuple, Self

from edge.link.traffic import Traffic


class Reading(NamedTuple):
    traffic: Traffic
    site_age_s: float

    @classmethod
    def of(cls, live: Traffic, site_age_s: float) -> Self:
        """Copies what the link's thread goes on changing."""
        still = Traffic()
        vars(still).update({name: copy(value) for name, value in vars(live).items()})
        return cls(still, site_age_s)
