"""The README's example, run outside the checkout against whatever is installed."""

import re
import subprocess
import sys
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_example_runs_as_pasted_and_puts_labels_right(tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", README, flags=re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split()[:5] == ["item", "label", "given", "suggested", "probability"]
    given, now = map(int, re.findall(r"(\d+)%", printed))
    assert given < 75 and now > 97
