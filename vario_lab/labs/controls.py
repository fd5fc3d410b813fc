"""The controls of an explorer. Each is an ipywidget with a description and a value."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

WIDTH = "430px"


def _look(label: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "165px"},
        "layout": {"width": WIDTH},
    }


def slider(
    label: str,
    low: float | Sequence[Any],
    high: float | None = None,
    *,
    value: Any,
    step: float | None = None,
) -> widgets.ValueWidget:
    """Make a slider from `low` to `high`, or over a list of values given in place of both.

    It moves in whole numbers if the ends, the value and the step are all integers.
    """
    if isinstance(low, Iterable):
        return widgets.SelectionSlider(options=list(low), value=value, **_look(label))
    if high is None:
        raise ValueError(f"The slider '{label}' needs an upper end, or a list of values.")
    ends = {"min": low, "max": high, "value": value}
    if all(isinstance(number, int) for number in (low, high, value, step or 1)):
        return widgets.IntSlider(step=step or 1, **ends, **_look(label))
    return widgets.FloatSlider(step=step or (high - low) / 40, **ends, **_look(label))


def choice(
    label: str, options: Iterable[Any] | Mapping[str, Any], value: Any = None
) -> widgets.Dropdown:
    """Make a menu of values, or of labels mapped to values. It starts at the first by default."""
    start = {} if value is None else {"value": value}
    entries = list(options.items() if isinstance(options, Mapping) else options)
    return widgets.Dropdown(options=entries, **start, **_look(label))


def toggle(label: str, value: bool = False) -> widgets.Checkbox:
    """Make a tick box."""
    return widgets.Checkbox(value, **_look(label))


class TickBoxes(widgets.SelectMultiple):
    """A choice of several options, which `boxes` shows as one tick box each."""

    value: tuple[Any, ...]

    def boxes(self) -> widgets.HBox:
        """Build the tick boxes, and keep them and `value` in step."""
        narrow = {"indent": False, "layout": {"width": "auto", "margin": "2px 16px 2px 2px"}}
        ticks = {
            option: widgets.Checkbox(option in self.value, description=str(option), **narrow)
            for option in self.options
        }

        def read(option: Any, ticked: bool) -> None:
            self.value = tuple(o for o in ticks if (ticked if o == option else o in self.value))

        def write(_: object) -> None:
            for option, tick in ticks.items():
                tick.value = option in self.value

        for option, tick in ticks.items():
            tick.observe(lambda change, option=option: read(option, change.new), "value")
        self.observe(write, "value")
        aligned = {
            "width": "169px",
            "flex": "none",
            "display": "flex",
            "justify_content": "flex-end",
        }
        row = widgets.HBox(list(ticks.values()), layout={"flex_flow": "row wrap"})
        label = widgets.Label(self.description, layout=aligned)
        return widgets.HBox([label, row], layout={"min_width": WIDTH, "max_width": "860px"})


def several(label: str, options: Iterable[Any], value: Iterable[Any] = ()) -> TickBoxes:
    """Make a row of tick boxes. The drawing function gets the ticked options as a tuple."""
    return TickBoxes(options=list(options), value=tuple(value), description=label)
