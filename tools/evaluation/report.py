"""One HTML page, with nothing to fetch, that shows an evaluation's figures and curves."""

import io
from collections.abc import Callable, Sequence
from html import escape
from statistics import NormalDist

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from tools.evaluation.metrics import Curve, Floats, Metrics
from tools.evaluation.results import Arm, Results
from tools.output import printable

_COLOURS = ("#0b5cad", "#c2571a")
_LEAST_RATE = 1e-3
_RATES = np.geomspace(_LEAST_RATE, 1, 121)
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
table { border-collapse: collapse; margin: 1.5rem 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .3rem 2rem .3rem 0; border-bottom: 1px solid #d5dae1; }
main { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); }
figure { margin: 0; }
figcaption { font-size: .9rem; color: #4a5565; }
svg { width: 100%; height: auto; }
"""

_Series = Callable[[Metrics], tuple[Floats, Curve]]


def render(list_name: str, results: Results) -> str:
    title = _text(f"Stridegate evaluation of {list_name}")
    headings, *rows = results.table()
    table = _table_row("th", headings) + "".join(_table_row("td", row) for row in rows)
    figures = "".join(
        f"<figure>{_svg(draw, results.arms)}<figcaption>{caption}</figcaption></figure>"
        for draw, caption in (
            (_cmc, "How often the right person is among the first candidates."),
            (_open_set, "A search: enrolled people not named, against strangers who are."),
            (_roc, "One claimed identity: owners accepted, against impostors accepted."),
            (_det, "The same trials on normal-deviate axes. Equal error lies on the diagonal."),
        )
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>"
        f"<p>{_text(' '.join(results.facts()))} Shaded bands are the same intervals.</p>"
        f"<table>{table}</table><main>{figures}</main></body></html>\n"
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _table_row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _svg(draw: Callable[[Axes, Sequence[Arm]], None], arms: Sequence[Arm]) -> str:
    figure = Figure(figsize=(5.2, 3.9), layout="constrained")
    axes = figure.subplots()
    draw(axes, arms)
    axes.grid(color="#e3e7ec")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    svg = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": draw.__name__}):
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return "<svg" + svg.getvalue().partition("<svg")[2]


def _plot(
    axes: Axes,
    arms: Sequence[Arm],
    series: _Series,
    warp: Callable[[Floats], Floats] = np.asarray,
) -> None:
    for arm, colour in zip(arms, _COLOURS, strict=False):
        x, curve = series(arm.metrics)
        if curve.defined:
            low, high = map(warp, curve.interval())
            axes.fill_between(warp(x), low, high, step="post", color=colour, alpha=0.15, lw=0)
            axes.step(warp(x), warp(curve.measured), where="post", color=colour, label=arm.name)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)
    else:
        axes.text(0.5, 0.5, "Not measurable on this list", ha="center", transform=axes.transAxes)


def _percent(rate: float, _position: object = None) -> str:
    return f"{100 * rate:.3g}%"


def _share_axis(axes: Axes) -> None:
    axes.set_ylim(-0.02, 1.02)
    axes.yaxis.set_major_formatter(FuncFormatter(_percent))


def _rate_axis(axes: Axes) -> None:
    axes.set(xscale="log", xlim=(_LEAST_RATE, 1))
    axes.xaxis.set_major_formatter(FuncFormatter(_percent))
    axes.xaxis.set_minor_locator(NullLocator())


def _cmc(axes: Axes, arms: Sequence[Arm]) -> None:
    _plot(axes, arms, lambda m: (np.arange(1.0, len(m.cmc.measured) + 1), m.cmc))
    axes.set(title="CMC", xlabel="Rank", ylabel="Identified")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    _share_axis(axes)


def _open_set(axes: Axes, arms: Sequence[Arm]) -> None:
    _plot(axes, arms, lambda m: (_RATES, m.search.misses_at(_RATES)))
    axes.set(title="Open-set search", xlabel="Strangers named (FPIR)", ylabel="Missed (FNIR)")
    _rate_axis(axes)
    _share_axis(axes)


def _roc(axes: Axes, arms: Sequence[Arm]) -> None:
    _plot(axes, arms, lambda m: (_RATES, Curve(1 - m.verification.misses_at(_RATES).rows)))
    axes.set(title="ROC", xlabel="False matches (FMR)", ylabel="True matches")
    _rate_axis(axes)
    _share_axis(axes)


def _det(axes: Axes, arms: Sequence[Arm]) -> None:
    _plot(axes, arms, lambda m: (_RATES, m.verification.misses_at(_RATES)), _normal_deviate)
    ticks = _normal_deviate(np.array(_DET_TICKS))
    limits = (ticks[0], _normal_deviate(np.array([0.95]))[0])
    axes.plot(limits, limits, color="#98a2b0", linestyle=":", linewidth=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [_percent(rate) for rate in _DET_TICKS])
    axes.set(title="DET", xlabel="False matches (FMR)", ylabel="False non-matches (FNMR)")
    axes.set(xlim=limits, ylim=limits)


def _normal_deviate(rates: Floats) -> Floats:
    return np.array([NormalDist().inv_cdf(r) for r in rates.clip(_LEAST_RATE, 1 - _LEAST_RATE)])
