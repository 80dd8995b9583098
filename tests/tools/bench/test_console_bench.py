from tools.bench import console
from tools.bench.result import Inputs


def test_every_page_is_timed_on_a_small_estate(monkeypatch):
    sizes = {"ENTRIES": 300, "PEOPLE": 20, "DOORS": 2, "_WITH_SAMPLES": 2, "_VIEWS": 1}
    for name, size in sizes.items():
        monkeypatch.setattr(console, name, size)
    *pages, slowest = console.pages(Inputs())
    assert len(pages) > 20 and slowest.ours == max(page.ours for page in pages) > 0
