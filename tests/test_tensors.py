"""Every estimator reads a torch tensor as it reads the array of the same values."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from skorch.helper import SliceDict

from sklearn_noisyml import (
    CrowdClassifier,
    DenoisedClassifierCV,
    MultiLabelerOvASVC,
    NoisyLabelClassifier,
    NoisyLabelTransformer,
    RobustMultiLabelNet,
)

X = np.random.default_rng(0).integers(-8, 8, size=(90, 4)).astype(np.float32) / 4  # exact in bfloat16
y = X[:, :3].argmax(axis=1)
NOISE = NoisyLabelTransformer(0.1, random_state=0)


class Elsewhere(torch.Tensor):
    """Like a tensor on a GPU, NumPy cannot read it until it is moved to the CPU."""

    def __array__(self, *args, **kwargs):
        raise TypeError("can't convert this device type's tensor to numpy")

    numpy = __array__

    def cpu(self):
        return self.as_subclass(torch.Tensor)


FORMS = {
    "elsewhere": lambda values: torch.tensor(values).as_subclass(Elsewhere),
    "graph": lambda values: torch.tensor(values, requires_grad=True) * 1,
    "bfloat16": lambda values: torch.tensor(values).bfloat16(),
    "sparse": lambda values: torch.tensor(values).to_sparse(),
    "rows": lambda values: list(torch.tensor(values, requires_grad=True)),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        RobustMultiLabelNet(hidden_layer_sizes=4, max_iter=2, random_state=0),
        RobustMultiLabelNet(module=torch.nn.Linear(4, 3), max_iter=2, random_state=0),
        DenoisedClassifierCV(LogisticRegression(), cv=2, random_state=0),
        CrowdClassifier(LogisticRegression(), cv=2, random_state=0),
        MultiLabelerOvASVC(),
        NoisyLabelClassifier(LogisticRegression(), NOISE),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_tensor_predicts_as_its_array_does(estimator):
    expected = clone(estimator).fit(X, y).decision_function(X)
    fitted = clone(estimator).fit(FORMS["elsewhere"](X), FORMS["elsewhere"](y))
    for form in FORMS.values():
        assert_allclose(fitted.decision_function(form(X)), expected, atol=1e-4)
        assert fitted.score(form(X), y) == fitted.score(X, y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_dict_of_tensors_reaches_a_module_inside_a_wrapper():
    net = RobustMultiLabelNet(module=torch.nn.Linear(4, 3), max_iter=2, random_state=0)
    model = DenoisedClassifierCV(net, cv=2, random_state=0)
    found = [
        model.fit(SliceDict(input=values), y).predict_proba(SliceDict(input=values))
        for values in (X, FORMS["elsewhere"](X), FORMS["graph"](X))
    ]
    assert_allclose(found[1:], [found[0]] * 2)


def test_noise_is_added_to_labels_on_any_device():
    assert_array_equal(clone(NOISE).fit_transform(FORMS["elsewhere"](y)), clone(NOISE).fit_transform(y))
