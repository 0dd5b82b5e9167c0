"""The examples in the methods of public classes. pytest misses them, as the classes name another module."""

import doctest

import pytest

import sklearn_noisyml
from sklearn_noisyml import losses

CLASSES = [getattr(module, name) for module in (sklearn_noisyml, losses) for name in module.__all__]


@pytest.mark.parametrize(
    "cls", [cls for cls in CLASSES if isinstance(cls, type)], ids=lambda cls: cls.__name__
)
def test_examples(cls):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(cls, module=False, globs={}):
        if test.name != cls.__name__:
            runner.run(test)
    assert runner.failures == 0
