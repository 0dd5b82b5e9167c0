"""The README's examples, run outside the checkout against whatever is installed."""

import re
import subprocess
import sys
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", README, flags=re.DOTALL)


def run(code, folder):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)


def example(word):
    [block] = [block for block in BLOCKS if word in block]
    assert len(block.strip().splitlines()) <= 10
    return block


def test_examples_that_need_no_files(tmp_path):
    printed = run("\n".join(block for block in BLOCKS if not re.search("load_(votes|arff)", block)), tmp_path)
    assert "accuracy_low" in printed


def test_music_in_ten_lines(tmp_path, data_dir):
    (tmp_path / "music").symlink_to(data_dir.resolve() / "crowd" / "music")
    run(example("load_votes"), tmp_path)
    assert (tmp_path / "annotators.png").read_bytes().startswith(b"\x89PNG")


def test_emotions_in_ten_lines(tmp_path, data_dir):
    (tmp_path / "emotions").symlink_to(data_dir.resolve() / "multilabel" / "emotions")
    header, *rows = run(example("load_arff"), tmp_path).splitlines()
    assert header.split() == ["item", "label", "given", "suggested", "probability"]
    assert len(rows) == 10
