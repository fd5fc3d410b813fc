"""The student's copy of the course, in a real JupyterLab and a real browser."""

import os
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tools.jupyterlab import PATIENCE, find_chromium, open_lab

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(path.name for path in NOTEBOOKS.glob("*.ipynb"))
SLOW_WIDGET = """
import time
import vario_lab as vl
frames = []
def draw(ax, x):
    time.sleep(0.5)
    frames.append(x)
    ax.plot([0, x])
    return f"At {x} after {len(frames)} frames."
vl.explore(draw, x=vl.slider("x", 0, 100, value=0))
"""
pytestmark = pytest.mark.browser
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    if not find_chromium():
        reason = "no Chromium on the PATH; install it, or name a browser in the variable CHROMIUM"
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(reason)
    folder = tmp_path_factory.mktemp("course")
    slow = nbformat.read(NOTEBOOKS / LESSONS[0], as_version=4)
    slow.cells = [nbformat.v4.new_code_cell(SLOW_WIDGET)]
    nbformat.write(slow, folder / "slow.ipynb")
    with open_lab(folder) as lab:
        yield lab


def move_a_control(explorer):
    if (handles := explorer.locator(".noUi-handle")).count():
        at_top = handles.first.evaluate("h => h.ariaValueNow === h.ariaValueMax")
        handles.first.press("ArrowLeft" if at_top else "ArrowRight")
    elif (menus := explorer.locator("select")).count():
        menus.first.select_option(index=int(menus.first.evaluate("m => m.selectedIndex === 0")))
    else:
        explorer.get_by_role("checkbox").first.click()
    if (run := explorer.get_by_role("button", name="Run", exact=True)).count():
        run.click()


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_runs_and_its_controls_change_its_pictures(lab, name):
    source = (NOTEBOOKS / name).read_text(encoding="utf-8")
    with lab.notebook(name) as notebook:
        explorers = notebook.locator(".vario-explorer")
        expect(explorers).to_have_count(source.count("vl.explore("))
        assert explorers.count()
        for explorer in explorers.all():
            picture = explorer.locator("img")
            expect(picture).to_be_visible()
            before = picture.get_attribute("src")
            move_a_control(explorer)
            expect(picture).not_to_have_attribute("src", before)
        errors = notebook.locator('[data-mime-type="application/vnd.jupyter.stderr"], mjx-merror')
        assert errors.all_inner_texts() == []


def test_dragging_queues_no_stale_frames(lab):
    with lab.notebook("slow.ipynb") as notebook:
        box = notebook.locator(".noUi-handle").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        lab.page.mouse.move(x, y)
        lab.page.mouse.down()
        lab.page.mouse.move(x + 220, y, steps=60)
        lab.page.mouse.up()
        sentence = notebook.get_by_text("At 100 after")
        assert int(sentence.inner_text().split()[3]) < 25  # the handle passed over 40 values
