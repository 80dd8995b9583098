"""What the sensors know so far about the person at the door."""

from dataclasses import dataclass

from edge.template import Template


@dataclass(frozen=True, slots=True)
class Evidence:
    """Of one person only. A later Evidence of the same visitor replaces this one whole."""

    visitor: int  # a new number whenever it may be somebody else
    templates: tuple[Template, ...]  # a face is among them only if it was proven live
    face_refusal: str | None = None  # why a face that was seen is not among them
