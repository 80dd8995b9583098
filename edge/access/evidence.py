"""What the sensors know so far about the person at the door."""

from dataclasses import dataclass

from edge.template import Modality, Template

WALKING: tuple[Modality, ...] = ("gait", "skeleton")  # two views of one walk: one rate


@dataclass(frozen=True, slots=True)
class Evidence:
    """Of one person only. A later Evidence of the same visitor replaces this one whole."""

    visitor: int  # a new number whenever it may be somebody else
    templates: tuple[Template, ...]  # a face is among them only if it was proven live
    face_refusal: str | None = None  # why a face that was seen is not among them
    walk_growing: bool = False  # they are still walking, and a better template is to come
