"""What a door asks a matcher about one person in front of it."""

from typing import Annotated

import msgspec

from edge.template import Modality, Template


class Query(msgspec.Struct, frozen=True):
    templates: tuple[Template, ...]  # all of one person, and at most one for each extractor
    claimed: str | None = None  # a name makes it a verification
    needs: tuple[Modality, ...] = ()  # each must support the match by itself, not only in the sum
    # Asking again about one approach gives a stranger another try, so each ask spends a share of
    # the false-accept rate.
    rate_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0
