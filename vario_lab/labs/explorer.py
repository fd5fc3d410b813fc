"""The explorer: a drawing function plus controls becomes a widget."""

import inspect
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from functools import partial
from html import escape
from io import StringIO
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from ..core.results import as_text
from .canvas import Canvas
from .controls import TickBoxes

Draw = Callable[..., str | None]
SLIDERS = widgets.FloatSlider, widgets.IntSlider, widgets.SelectionSlider


class StatusLine(StringIO):
    """A stream that shows its last line in a label: the place for a progress bar in a widget."""

    encoding = "utf-8"

    def __init__(self) -> None:
        super().__init__()
        self.label = widgets.HTML()

    def write(self, text: str) -> int:
        """Replace the label's text."""
        if text.strip():
            self.label.value = as_text(f"<code>{escape(text.strip())}</code>")
        return len(text)


class Explorer(widgets.VBox):
    """Controls above a picture and a sentence. `explore` builds one.

    Attributes
    ----------
    controls
        The widgets, by the name of the drawing function's parameter.
    sentence
        What the drawing function last returned.
    """

    def __init__(
        self,
        draw: Draw,
        canvas: Canvas,
        controls: Mapping[str, widgets.ValueWidget],
        presets: Mapping[str, Mapping[str, Any]],
        manual: bool,
    ) -> None:
        self.draw, self.canvas, self.manual = draw, canvas, manual
        self.controls, self.presets = dict(controls), dict(presets)
        seed = inspect.signature(draw).parameters.get("seed")
        self._first_seed = (
            None if seed is None else 0 if seed.default is seed.empty else seed.default
        )
        self._seed, self._setting = self._first_seed, False
        self._defaults = {name: control.value for name, control in controls.items()}
        self.picture = widgets.Image(format="png", layout={"align_self": "flex-start"})
        self._caption = widgets.HTML(layout={"max_width": "900px"})
        self._status = StatusLine()

        self.actions: dict[str, Callable[[], object]] = {"Run": self.refresh} if manual else {}
        self.actions |= {name: partial(self.reset, **preset) for name, preset in presets.items()}
        if seed is not None:
            self.actions["New sample"] = self.new_sample
        self.actions["Reset"] = self.reset
        for control in controls.values():
            control.observe(self._changed, "value")
        shown = [c.boxes() if isinstance(c, TickBoxes) else c for c in controls.values()]
        buttons = [self._button(name) for name in self.actions]
        wrapping = {"flex_flow": "row wrap", "max_width": "900px"}
        rows = [
            widgets.HBox(row, layout=wrapping) for row in (shown, [*buttons, self._status.label])
        ]
        super().__init__([*rows, self.picture])
        self.add_class("vario-explorer")
        self.refresh()

    @property
    def values(self) -> dict[str, Any]:
        """The keywords that the drawing function gets."""
        seed = {} if self._seed is None else {"seed": self._seed}
        return {name: control.value for name, control in self.controls.items()} | seed

    def set(self, **values: Any) -> str:
        """Move several controls, draw once, and return the sentence."""
        self._seed = values.pop("seed", self._seed)
        self._setting = True
        try:
            for name, value in values.items():
                self.controls[name].value = value
        finally:
            self._setting = False
        return self.refresh()

    def reset(self, **values: Any) -> str:
        """Go back to the start, except for the values given."""
        return self.set(**{"seed": self._first_seed, **self._defaults, **values})

    def new_sample(self) -> str:
        """Draw again with the next seed."""
        return self.set(seed=(self._seed or 0) + 1)

    def refresh(self) -> str:
        """Draw the current values. If that fails, the error takes the place of the sentence."""
        if self.manual:
            self._status.write("Running...")
        try:
            with redirect_stderr(self._status):
                self.picture.value, self.sentence = self.canvas.frame(
                    partial(self.draw, **self.values)
                )
        except BaseException as error:
            self.canvas.forget()
            self._say(f"The picture could not be drawn. {type(error).__name__}: {error}")
            raise
        finally:
            self._status.label.value = ""
        self._say(self.sentence)
        return self.sentence

    def _changed(self, change: Any) -> None:
        if not isinstance(change.owner, SLIDERS):
            self.canvas.forget()  # a menu may lead to another kind of plot
        if self._setting:
            return
        if self.manual:
            self._status.write("Press Run to apply.")
        else:
            self.refresh()

    def _say(self, sentence: str) -> None:
        style = "line-height: 1.4; margin: 0; font-style: italic"
        self._caption.value = as_text(f'<p style="{style}">{escape(sentence)}</p>')

    def _button(self, name: str) -> widgets.Button:
        style = "primary" if name == "Run" else ""
        button = widgets.Button(description=name, button_style=style, layout={"width": "auto"})
        button.on_click(lambda _: self.actions[name]())
        return button

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add the picture and the sentence, which stay when the notebook is saved."""
        return super()._repr_mimebundle_(**options) | {
            "image/png": b64encode(self.picture.value).decode(),
            "text/plain": self.sentence,
        }

    def _ipython_display_(self) -> None:
        """Show the sentence as an output of its own: Jupyter shows one format of each."""
        display(self._repr_mimebundle_(), raw=True)
        static = {"text/html": self._caption.value, "text/plain": self.sentence}
        display(self._caption._repr_mimebundle_() | static, raw=True)


def explore(
    draw: Draw,
    /,
    *,
    panels: int | tuple[int, int] = 1,
    size: tuple[float, float] = (9.0, 3.6),
    widths: Sequence[float] | None = None,
    margins: Mapping[str, float] | None = None,
    presets: Mapping[str, Mapping[str, Any]] | None = None,
    manual: bool = False,
    **controls: widgets.ValueWidget,
) -> Explorer:
    """Turn a drawing function and its controls into a widget that also leaves a static picture.

    Parameters
    ----------
    draw
        Gets one matplotlib axes per panel, then each control's value by keyword, and returns the
        sentence for under the figure. A parameter ``seed`` adds a "New sample" button. The axes
        are reused while a slider moves, so set their labels and ticks in every call. Fixed limits
        make it fastest.
    panels
        How many side by side, or (rows, columns).
    size, widths
        The figure's size in inches, and the panels' relative widths.
    margins
        Inches at the "left", "right", "bottom" and "top", and between panels "across" and "down".
    presets
        Buttons, each with the values in which it differs from the start.
    manual
        Wait for a Run button, and show progress: for slow work.
    **controls
        From `slider`, `choice`, `toggle` and `several`.

    Examples
    --------
    >>> from vario_lab import slider
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return f"The slope is {slope}."
    >>> explore(draw, slope=slider("Slope", -2, 2, value=1)).set(slope=2)
    'The slope is 2.'
    """
    if any(isinstance(option, widgets.Widget) for option in (panels, size, widths, margins)):
        raise ValueError("panels, size, widths and margins set the layout. Rename that control.")
    canvas = Canvas(panels, size, widths, dict(margins or {}))
    return Explorer(draw, canvas, controls, presets or {}, manual)
