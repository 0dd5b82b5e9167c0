Votes that do not line up with X
--------------------------------

Estimators match votes to rows by position. Without ``items``, the items stand in the order in which they first appear,
and a pivot sorts them. Neither is likely to be the order of X.

>>> import pandas as pd
>>> from sklearn_noisyml import Votes
>>> songs = pd.DataFrame({"tempo": [62, 140]}, index=["s1", "s2"])
>>> answers = pd.DataFrame({"song": ["s2", "s1"], "worker": ["w1", "w1"], "genre": ["rock", "jazz"]})
>>> columns = {"item": "song", "annotator": "worker", "label": "genre"}
>>> list(Votes.from_long(answers, **columns))  # wrong
['rock', 'jazz']
>>> list(Votes.from_long(answers, items=songs.index, **columns))  # right
['jazz', 'rock']

An estimator warns if it gets a frame whose index holds the same ids in another order. It cannot see that through an
array, or behind a pipeline step that makes one.

Code that turns votes into the majority
---------------------------------------

Whatever converts ``y`` to an array before it calls ``fit`` trains on the majority and loses the annotators. That includes
``cross_val_predict`` with a ``method`` other than ``"predict"``, and ensembles such as ``BaggingClassifier`` and
``VotingClassifier``. Put the ensemble inside ``CrowdClassifier``, and for out-of-fold scores, loop over the folds:

>>> from sklearn.datasets import load_iris
>>> from sklearn.model_selection import StratifiedKFold
>>> from sklearn_noisyml import MultiLabelerOvASVC
>>> from sklearn_noisyml.datasets import make_votes
>>> X, y = load_iris(return_X_y=True)
>>> votes = make_votes(y, error_rates=[0.1, 0.2, 0.4], random_state=0)
>>> scores = [
...     MultiLabelerOvASVC().fit(X[train], votes[train]).decision_function(X[test])
...     for train, test in StratifiedKFold(3).split(X, votes)
... ]

Stock scorers also compare with the majority. Where that is noisy, ``"neg_log_loss"`` prefers a timid model to one that
is rightly sure. A class that never wins a majority still has a column in our scores, which scorers of probabilities and
``CalibratedClassifierCV`` do not expect.

What votes cannot tell
----------------------

Errors that all annotators share
   They look like the truth. The accuracy in ``annotator_report`` is then too high, and its intervals, which assume
   independent errors, too narrow. Gold questions are the remedy.

Most annotators worse than chance
   The models start from the majority, so they take a consistent majority of liars for the honest ones, unless gold says
   otherwise.

One vote an item
   Without features or gold nothing checks a vote, so accuracies and penalties are NaN. ``CrowdClassifier`` checks votes
   against the features. It may then blame a weak classifier's errors on the annotators, and it changes a few labels even
   if all are right.

Two annotators and two classes
   Their disagreement does not show which of them errs, and the intervals are wide.

Penalties are not error rates
   They are 0 for whoever agrees with the reference, and Dawid-Skene's reference follows the people it trusts. They find
   bad annotators, but rank the good ones poorly. For that, use ``annotator_report`` on a ``CrowdClassifier``.

Limits of the crowd models
--------------------------

- The confusion matrices may hold 50 million numbers in all: annotators times classes squared, or times 4 for each tag.
  The SVM with ``reference="majority"`` needs none.
- Kernels take at most 20,000 items, and quadprog 5,000.
- An indefinite kernel, as the sigmoid often is, has no optimum. Up to 3,000 items its negative eigenvalues are set to
  zero, with a ``ConvergenceWarning``. Beyond that it is refused, after an iterative test that can miss eigenvalues just
  below zero.
- ``CrowdClassifier`` takes no precomputed kernel, and the SVM takes no sets of tags.
