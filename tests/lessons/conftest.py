"""The `lesson` fixture: a notebook, run in this process, so that tests can reach inside it."""

import ast
import re
from functools import cache
from pathlib import Path

import matplotlib
import nbformat
import pytest

from vario_lab.labs.explorer import Explorer
from vario_lab.labs.self_check import Verdict

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
REFERENCES = (
    r"(Theorem|Proposition|Assumption|Definition|Postulate|[Ss]ection)s? \d\.\d+|\]\([^)]*\)"
)


class Lesson:
    """Runs the student's cells from top to bottom, and then the solutions.

    ``lesson["name"]`` is a variable of the notebook.
    """

    def __init__(self, path):
        self.path = path
        self.cells = nbformat.read(path, as_version=4).cells
        texts = [cell.source for cell in self.cells if cell.cell_type == "markdown"]
        self.prose = " ".join(" ".join(texts).split())
        self.namespace = {"__name__": "__main__", "display": lambda *_: None}
        code = [cell for cell in self.cells if cell.cell_type == "code"]
        solutions = [cell for cell in code if "solution" in cell.metadata.get("tags", ())]
        with matplotlib.rc_context():
            shown = [self._run(cell) for cell in code if cell not in solutions]
            self.explorers = [value for value in shown if isinstance(value, Explorer)]
            self.first_pictures = [explorer.picture.value for explorer in self.explorers]
            self.open_verdicts = [value for value in shown if isinstance(value, Verdict)]
            solved = [self._run(cell) for cell in solutions]
            self.solved_verdicts = [value for value in solved if isinstance(value, Verdict)]

    def _run(self, cell):
        module = ast.parse(cell.source)
        last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
        exec(compile(module, self.path.name, "exec"), self.namespace)
        if last:
            return eval(compile(ast.Expression(last.value), self.path.name, "eval"), self.namespace)

    def __getitem__(self, name):
        return self.namespace[name]

    def assert_numbers(self, *phrases):
        """Each phrase, built from computed values, is in the prose, and no figure is left over."""
        assert not [phrase for phrase in phrases if phrase not in self.prose]
        rest = self.prose
        for phrase in sorted(phrases, key=len, reverse=True):
            rest = rest.replace(phrase, "…")
        rest = re.sub(REFERENCES, "…", rest)
        assert not re.findall(r".{0,25}(?:\d\.\d+|\d ?\\?%).{0,15}", rest), "untested figures"


@cache
def _lesson(number):
    return Lesson(next(NOTEBOOKS.glob(f"{number}_*.ipynb")))


@pytest.fixture
def lesson(request):
    return _lesson(request.node.get_closest_marker("lesson").args[0])
