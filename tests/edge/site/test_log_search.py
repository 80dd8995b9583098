import random
from datetime import UTC, datetime

from edge.site.log.book import NewEntry
from edge.site.log.reading import Filter
from edge.site.lookup import person_named
from tests.sites import report
from tools.bench.long_log import fill_log

START_S = 1_800_000_000
NAMES = ("Zoë Öz", "Ada 100%", "Adam", "Bo", "Front man")


def matches(wanted, entry):
    fields = (entry.kind, entry.reason, entry.door, entry.source, entry.detail)
    text = (wanted.text or "").lower()
    return (
        all(
            getattr(wanted, field) in (None, getattr(entry, field))
            for field in ("person", "card", "door", "kind", "reason")
        )
        and (not wanted.since or bool(entry.time and entry.time >= wanted.since))
        and (not wanted.before or bool(entry.time and entry.time < wanted.before))
        and (
            any(text.replace("_", " ") in f.lower().replace("_", " ") for f in fields if f)
            or text in (entry.person or "").lower()
            or text == str(entry.card)
        )
    )


def test_pages_and_listings_agree_with_reading_every_entry(site, monkeypatch):
    monkeypatch.setattr("edge.site.log.search._FIRST_WINDOW", 20)
    monkeypatch.setattr("edge.site.log.search._FEW_PEOPLE", 2)
    monkeypatch.setattr("edge.site.log.reading._BATCH", 150)
    chance = random.Random(1)
    pick = chance.choice
    values = {
        "card": (7, 77),
        "door": ("Front", "Back"),
        "kind": ("granted", "alarm"),
        "reason": ("badge", "held_open"),
    }
    for name in NAMES:
        site.people.add(name)
    with site.database.writing() as connection:
        known = [None, *(person_named(connection, name) for name in NAMES)]
        for hour in range(30):
            entries = [
                NewEntry(
                    pick((None, *[START_S + hour * 3600 - chance.randrange(9000)] * 5)),
                    *(pick(values[field]) for field in ("kind", "reason", "door")),
                    "Unit",
                    pick((None, None, "Été 7")),
                    pick(known),
                    pick((None, *values["card"])),
                )
                for _ in range(10)
            ]
            site.logbook.append(connection, entries)
    everything = list(site.log.entries())
    assert [entry.number for entry in everything] == list(range(1, 306))
    values["person"] = NAMES
    values["text"] = ("ZOË", "ada", "a", "%", "held open", "d_o", "front", "7", "77", "éTÉ", "zz")
    values["since"] = values["before"] = [
        datetime.fromtimestamp(START_S + seconds, UTC) for seconds in range(-9000, 120_000, 1800)
    ]
    found = 0
    for _ in range(60):
        fields = {*chance.sample(sorted(values), pick((1, 2, 3))), *pick(((), ("text",)))}
        wanted = Filter(**{field: pick(values[field]) for field in sorted(fields)})
        expected = [entry for entry in everything if matches(wanted, entry)]
        first = site.log.page(wanted, size=7)
        rest = site.log.page(wanted, first[-1].number, 1000) if first else []
        assert first + rest == expected[::-1], wanted
        assert list(site.log.entries(wanted)) == expected, wanted
        assert list(site.log.entries(wanted, last=3)) == expected[-3:], wanted
        found += bool(expected)
    assert found > 30


def test_a_filled_log_verifies_and_is_searched_after_trimming(site):
    site.people.add("Ada")
    site.doors.add("Back")
    site.configure(log_entries=1000)
    fill_log(site, 1500)
    report(site, [("Ada", 5)])
    assert site.upkeep.tidy().log_entries > 500
    assert site.log.verify().entries == len(site.log.page(Filter(), size=2000))
    assert [entry.door for entry in site.log.page(Filter(card=5, text="ada"))] == ["Front"]
    assert site.log.page(Filter(reason="door_added")) == []
