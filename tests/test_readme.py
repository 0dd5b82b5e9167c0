"""The README's examples, run outside the checkout against whatever is installed."""

import re
import subprocess
import sys
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
PROJECT, WRAPPER, PAPERS = re.findall(r"```python\n(.*?)```", README, flags=re.DOTALL)


def test_the_search_feels_the_noise_and_the_svm_finds_the_annotators_accuracies(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", PAPERS], cwd=tmp_path, text=True)
    f1 = {cell: float(score) for cell, score in re.findall(r"(.*) F1 (.*)", printed)}
    assert all(f1[f"0.1 {loss}"] > f1[f"0.3 {loss}"] > 0.7 for loss in ("bce", "mae"))
    assert printed.endswith("{2: 0.5, 1: 0.7, 0: 0.9}\n")


def test_the_wrapper_puts_labels_right(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", WRAPPER], cwd=tmp_path, text=True)
    assert printed.split()[:5] == ["item", "label", "given", "suggested", "probability"]
    given, now = map(int, re.findall(r"(\d+)%", printed))
    assert given < 75 and now > 97


def test_the_project_proves_its_target_and_the_proof_holds(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", PROJECT], cwd=tmp_path, text=True)
    proven, true = map(float, re.findall(r"([\d.]+)%", printed))
    assert true <= proven <= 5
