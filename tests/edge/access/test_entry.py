import pytest
from msgspec.structs import replace

from edge.access.events import DoorEvent
from edge.access.signals import Answer, Ask, Badge, Contact, Prompt, Rights, Seen, Tamper, Unlock
from tests.edge.access.rig import ANN, BEN, UNKNOWN, Rig, match, roster, seen


@pytest.mark.parametrize("order", [1, -1])
def test_gait_confirms_a_badge_at_the_whole_rate_whichever_comes_first(order):
    rig = Rig()
    rig.send(*[seen(1, "gait", "skeleton"), Badge(11)][::order])
    assert rig.asked == [(["gait", "skeleton"], 1.0)]
    assert rig.of(Ask)[0].query.claimed == "ann"
    assert rig.answer(match("ann")) == [
        Unlock("ann", 11, 5.0),
        Prompt("granted"),
        DoorEvent("granted", "badge_and_gait", "ann", 11),
    ]


def test_a_growing_walk_spends_a_little_and_the_finished_one_the_rest():
    rig = Rig()
    rig.send(Badge(1))
    for take in range(6):
        rig.send(seen(1, "gait", take=take, growing=take < 3))
        rig.answer(UNKNOWN)
    asked = [(ask.query.templates[0].data, ask.query.rate_share) for ask in rig.of(Ask)]
    assert asked == [(b"1:0", 0.125), (b"1:3", 0.875)]


def test_the_log_says_when_gait_was_not_tried_because_of_earlier_failures():
    rig = Rig()
    for visitor in range(4):
        rig.send(seen(visitor, "gait"), Badge(1))
        rig.answer(UNKNOWN)
        rig.wait(11)
    assert rig.reasons("refused") == ["gait_inconclusive"] * 3 + ["throttled"]


def test_inconclusive_gait_asks_for_a_look():
    rig = Rig()
    rig.send(seen(1, "gait"), Badge(1))
    assert rig.answer(UNKNOWN) == [Prompt("look")]
    rig.send(seen(1, "gait", take=1), seen(1, "gait", "face", take=2))
    assert rig.asked == [(["gait"], 1.0), (["face"], 0.5)]
    rig.answer(match("ann"))
    assert rig.reasons("granted") == ["badge_and_face"]


def test_three_looks_share_one_rate():
    rig = Rig()
    rig.send(Badge(1))
    for take in range(8):
        if any(isinstance(one, Ask) for one in rig.send(seen(1, "face", "gait", take=take))):
            rig.answer(UNKNOWN)
        rig.wait(1)
    assert [share for _, share in rig.asked] == [0.5, 0.25, 0.25]
    assert rig.reasons("refused") == ["below_threshold"]


def test_badging_again_gives_a_walk_no_second_try():
    rig = Rig()
    rig.send(seen(1, "gait"), Badge(1))
    rig.answer(UNKNOWN)
    rig.wait(11)
    rig.send(seen(1, "gait", take=1), Badge(11))
    assert len(rig.asked) == 1
    assert rig.reasons("refused") == ["gait_inconclusive"]


@pytest.mark.parametrize("mode", ["badge_plus_biometric", "touchless", "kiosk", "monitor"])
def test_gait_alone_is_never_even_asked_about(mode):
    assert Rig(mode=mode).send(seen(1, "gait", "skeleton")) == []


@pytest.mark.parametrize(("mode", "badge"), [("badge_plus_biometric", [Badge(1)]), ("kiosk", [])])
def test_a_photo_is_refused_with_that_reason(mode, badge):
    rig = Rig(mode=mode)
    rig.send(seen(1, "gait", refusal="flat"), *badge, seen(1, "gait", refusal="too_brief"))
    rig.wait(11)
    assert (rig.asked, rig.reasons("refused")) == ([], ["flat"])


def test_a_face_without_depth_opens_nothing():
    rig = Rig(mode="touchless")
    for _ in range(40):
        rig.send(seen(1, refusal="no_depth"))
        rig.wait(1)
    assert (rig.asked, rig.reasons("refused")) == ([], ["no_depth"])


def test_touchless_needs_the_face_and_admits_once():
    rig = Rig(mode="touchless")
    (ask,) = rig.send(seen(1, "gait", "face"))
    assert (ask.query.claimed, ask.query.needs, len(ask.query.templates)) == (None, ("face",), 2)
    rig.answer(match("ben"))
    rig.wait(6)
    assert rig.send(seen(1, "gait", "face", take=1)) == []
    assert rig.of(Unlock) == [Unlock("ben", 2, 5.0)]


def test_a_kiosk_waits_for_the_word_even_with_a_badge():
    rig = Rig(mode="kiosk")
    assert rig.send(seen(1, "gait", "face"), Badge(1)) == [Prompt("speak")] * 2
    (ask,) = rig.send(seen(1, "face", "face_motion"))
    assert (ask.query.claimed, ask.query.needs) == ("ann", ("face", "face_motion"))


def test_monitoring_only_logs():
    rig = Rig(mode="monitor")
    rig.send(Contact(True), Badge(9))
    rig.wait(6)
    rig.send(Contact(False), seen(1, "gait"), Badge(1))
    rig.answer(match("ann"))
    rig.send(Tamper(True))
    assert rig.reasons("observed") == [
        "would_refuse_unknown_badge",
        "would_raise_door_forced",
        "would_grant_badge_and_gait",
    ]
    assert not rig.of(Unlock) + rig.of(Prompt) + rig.reasons("cleared")
    assert rig.reasons("alarm") == ["tamper"]


def test_badge_only_needs_no_evidence_and_a_held_card_opens_once():
    rig = Rig()
    rig.send(Badge(3), Badge(3))
    assert (rig.admitted, rig.reasons("granted")) == (["cy"], ["badge_only"])


def test_a_late_verdict_opens_nothing():
    rig = Rig()
    rig.send(seen(1, "gait"), Badge(1))
    rig.now_s += 2.1  # without a tick
    rig.answer(match("ann"))
    assert (rig.admitted, rig.reasons("refused")) == ([], ["stale_verdict"])


def test_an_old_walk_is_not_asked_about():
    rig = Rig()
    rig.send(seen(1, "gait"))
    rig.now_s += 60
    assert rig.send(Badge(1)) == [Prompt("look")]


def test_a_second_badge_supersedes_the_first():
    rig = Rig()
    first, *_, second = rig.send(seen(1, "gait"), Badge(1), Badge(2))
    assert rig.send(Answer(first.request_id, match("ann"))) == []
    rig.send(Answer(second.request_id, match("ann")))
    rig.wait(11)
    assert (rig.admitted, rig.reasons("refused")) == ([], ["superseded", "wrong_person"])


@pytest.mark.parametrize("change", [Seen(None), seen(2, "gait")])
def test_a_verdict_does_not_open_for_somebody_else(change):
    rig = Rig()
    rig.send(seen(1, "gait"), Badge(1), change)
    assert rig.answer(match("ann")) == [Prompt("look")]


def test_a_grant_uses_up_its_evidence_even_under_a_new_number():
    rig, walk = Rig(), seen(1, "gait", "face")
    rig.send(walk, Badge(1))
    rig.answer(match("ann"))
    rig.answer(match("ann"))
    rig.send(Badge(2), Seen(type(walk.evidence)(2, walk.evidence.templates)), Badge(11))
    assert (len(rig.asked), rig.admitted) == (1, ["ann"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (roster(replace(ANN, revoked=True)), "revoked"),
        (roster(BEN), "no_right"),
        (roster(replace(ANN, cards=(11,))), "unknown_badge"),
        (Rights("copy_too_old"), "copy_too_old"),
        (Tamper(True), "tamper"),
    ],
)
def test_rights_are_checked_again_at_the_grant(change, reason):
    rig = Rig()
    rig.send(seen(1, "gait"), Badge(1), change)
    rig.answer(match("ann"))
    assert (rig.admitted, rig.reasons("refused")) == ([], [reason])


def test_a_panel_needs_a_card_to_be_told():
    rig = Rig(mode="touchless", opener="panel")
    rig.send(roster(replace(ANN, cards=())), seen(1, "face"))
    rig.answer(match("ann"))
    assert (rig.admitted, rig.reasons("refused")) == ([], ["no_card"])


def test_a_stolen_badge_gets_three_walks_and_is_then_blocked_for_a_while():
    rig = Rig()
    for visitor in range(6):
        rig.send(seen(visitor, "gait"), Badge(1))
        rig.answer(UNKNOWN)
        rig.send(seen(visitor, refusal="flat"))
        rig.wait(11)
    assert len(rig.asked) == 3
    assert rig.reasons("refused") == ["flat"] * 5 + ["throttled"]
    rig.send(Badge(3))
    rig.wait(60)
    rig.send(seen(9, "face"), Badge(1))
    rig.answer(match("ann"))
    assert rig.admitted == ["cy", "ann"]


def test_guessing_cards_pauses_only_badge_only_entry():
    rig = Rig()
    rig.send(*map(Badge, range(100, 110)), Badge(3), seen(1, "gait"), Badge(1))
    rig.answer(match("ann"))
    assert rig.reasons("refused")[-1] == "throttled"
    for card in range(200, 231):
        rig.send(Badge(card))
        rig.wait(1)
    rig.send(Badge(3))
    assert rig.admitted == ["ann", "cy"]


def test_many_strangers_pause_searches_but_not_badges():
    rig = Rig(mode="touchless")
    for visitor in range(12):
        rig.send(seen(visitor, "face"))
        rig.answer(UNKNOWN)
    assert (len(rig.asked), rig.reasons("refused")[-1]) == (10, "throttled")
    rig.send(Badge(1))
    rig.answer(match("ann"))
    rig.wait(31)
    rig.send(seen(20, "face"))
    rig.answer(match("ben"))
    assert rig.admitted == ["ann", "ben"]
