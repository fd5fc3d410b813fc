"""A test with the argument `icp_case`, `hidden_icp_case` or `seqicp_case` runs on R's results."""

import json
from pathlib import Path

import pandas as pd

REFERENCE = Path(__file__).parent / "reference"


def pytest_generate_tests(metafunc):
    for method in ("icp", "hidden_icp", "seqicp"):
        if (argument := f"{method}_case") in metafunc.fixturenames:
            cases = json.loads((REFERENCE / "expected.json").read_text())[method]
            loaded = [case | {"frame": pd.read_csv(REFERENCE / case["file"])} for case in cases]
            for case in loaded:
                by_key = case.get("set_p_values", {}).items()
                case["sets"] = {frozenset(filter(None, key.split(","))): p for key, p in by_key}
            metafunc.parametrize(argument, loaded, ids=[case["file"] for case in cases])
