import pytest

from edge.unit.approach import Approach
from edge.unit.liveness_pipeline import LivenessPipeline
from hal.sim.kiosk import Medium, Showing, SimulatedFaceSensor


@pytest.mark.parametrize(
    ("medium", "refusal"), [(Medium.FACE, "no_face_model"), (Medium.SCREEN, "flat")]
)
def test_a_face_gives_no_template_and_says_why(medium, refusal):
    pipeline, approach = LivenessPipeline(), Approach()
    for frame in SimulatedFaceSensor([Showing(6, medium, duration_s=0.4)]):
        pipeline.feed(frame)
    approach.update("face", pipeline.in_view(), 0.0)
    evidence = approach.evidence(0.0)
    assert (evidence.templates, evidence.face_refusal) == ((), refusal)
    assert len(pipeline.finish()) == 1
    assert not pipeline.in_view()
