import sys
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import vario_lab as vl


def draw(ax, slope, colours, seed):
    ax.plot([0, 1], [seed, slope], label="line")
    if slope > 0:
        ax.bar([0.5], [slope])
        ax.legend()
        ax.set_title("rising")
    return f"{slope} {colours} {seed}"


@pytest.fixture
def explorer():
    return vl.explore(
        draw,
        slope=vl.slider("Slope", -2, 2, value=1),
        colours=vl.several("Colours", ["red", "blue"], ["blue"]),
        presets={"Steep": {"slope": 2}},
    )


def test_controls_and_buttons_redraw(explorer):
    explorer.controls["slope"].value = -1
    assert explorer.sentence == "-1 ('blue',) 0"
    said = [explorer.actions[name]() for name in ["New sample", "Steep", "Reset"]]
    assert said == ["-1 ('blue',) 1", "2 ('blue',) 0", "1 ('blue',) 0"]


def test_tick_boxes_and_their_value_stay_in_step(explorer):
    red, blue = explorer.children[0].children[1].children[1].children
    red.value = True
    assert explorer.sentence == "1 ('red', 'blue') 0"
    explorer.set(colours=("red",))
    assert (red.value, blue.value) == (True, False)


def test_a_reused_canvas_gives_the_picture_of_a_new_one(explorer):
    for slope in [2, -1, -2, 1]:
        explorer.set(slope=slope)
        new = vl.explore(draw, slope=vl.slider("", -2, 2, value=slope), colours=vl.several("", []))
        assert explorer.picture.value == new.picture.value


def test_the_quick_picture_is_what_matplotlib_would_save(explorer):
    saved = BytesIO()
    explorer.canvas.axes[0].figure.savefig(saved)
    pictures = [Image.open(png).convert("RGB") for png in (saved, BytesIO(explorer.picture.value))]
    assert np.mean(np.asarray(pictures[0]) != np.asarray(pictures[1])) < 0.002  # but for the spines


def test_a_colour_bar_does_not_pile_up():
    def with_bar(ax, top):
        ax.figure.colorbar(ax.imshow([[0, top]]))
        return str(len(ax.figure.axes))

    explorer = vl.explore(with_bar, top=vl.slider("Top", 1, 5, value=1))
    assert [explorer.set(top=top) for top in (2, 3)] == ["2", "2"]


def test_a_manual_explorer_waits_and_shows_progress():
    shown = []

    def slow(ax, rows):
        print("50%|##", file=sys.stderr)
        shown.append(sys.stderr.label.value)
        return str(rows)

    explorer = vl.explore(slow, rows=vl.slider("Rows", [1, 10], value=1), manual=True)
    explorer.controls["rows"].value = 10
    assert explorer.sentence == "1"
    assert explorer.actions["Run"]() == "10"
    assert "50%|##" in shown[-1]


def test_an_error_replaces_the_sentence_as_text_and_the_widget_recovers():
    def fragile(ax, broken):
        if broken:
            raise ValueError("<b>no</b>")
        return "fine"

    explorer = vl.explore(fragile, broken=vl.toggle("Break"))
    with pytest.raises(ValueError, match="no"):
        explorer.controls["broken"].value = True
    assert "&lt;b&gt;no" in explorer._caption.value
    assert explorer.reset() == "fine"


def test_a_control_cannot_take_the_name_of_a_layout_option():
    with pytest.raises(ValueError, match="Rename that control"):
        vl.explore(draw, size=vl.slider("Size", 1, 5, value=1))


def test_the_display_holds_the_widget_a_picture_and_the_sentence(explorer):
    bundle = explorer._repr_mimebundle_()
    assert set(bundle) == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}
    assert bundle["text/plain"] == explorer.sentence
