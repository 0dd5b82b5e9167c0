import re
import subprocess
import sys

from sklearn.datasets import load_digits

from sklearn_noisyml.cli._tour import review_loop


def test_checking_labels_mends_the_estimate_and_the_labels(capsys):
    review_loop(*load_digits(return_X_y=True))
    steps = re.findall(r"([\d.]+)% seem wrong \(truly ([\d.]+)%.*: ([\d.]+)\.", capsys.readouterr().out)
    (before, truth, right_before), (after, _, right_after) = (map(float, step) for step in steps)
    assert abs(after - truth) < abs(before - truth)
    assert right_after > right_before > 1 - truth / 100


def test_help_is_short_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sklearn_noisyml", "labels", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--checked" in done.stdout
    assert len(done.stdout.splitlines()) < 45
    assert not re.search(r"\| +(numpy|pandas|sklearn)\n", done.stderr)
