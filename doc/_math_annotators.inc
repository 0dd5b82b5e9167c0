Consensus from votes
--------------------

Item :math:`i` has an unknown class :math:`z_i` out of :math:`K`. Annotator :math:`t` votes :math:`v_{it} = l` with
probability :math:`\pi_t(k, l)` when :math:`z_i = k`, independently of the others. This is the model of Dawid and Skene
(1979). Starting from the vote shares, EM alternates two steps, each one sparse matrix product:

.. math::

   q_i(k) \propto p(k) \prod_t \pi_t(k, v_{it}), \qquad n_t(k, l) = \sum_{i:\, v_{it} = l} q_i(k).

Gold fixes :math:`q_i`. Multi-label votes pose one yes-or-no question a tag. We depart from the plain model in three ways.

Shrinkage
   :math:`\pi_t(k, l) \propto n_t(k, l) + s\, T_t(k, l)`, where :math:`T_t` has the annotator's overall accuracy on its
   diagonal and spreads the errors evenly. That accuracy gets 5 extra votes at the crowd's accuracy, which gets 10 extra
   votes at 0.8. The strength :math:`s`, between 1 and 50, is a moment estimate from how far all counts stray from
   :math:`T`: high for people who err at random, and low for people with habits. For tags, :math:`T_t` holds the
   annotator's sensitivity and specificity over all tags.

Anchored class shares
   :math:`p \propto \hat p^{\,0.7} f^{\,0.3}`, with :math:`\hat p` the mean of :math:`q` and :math:`f` the mean vote
   share. With :math:`\hat p` alone, a crowd with favourite classes and two votes an item can collapse into one class.
   The price is a prior that is a little too even where classes are rare and errors frequent. Tags are not anchored.

Lone votes
   An item's only vote agrees with itself, so without gold it stays out of :math:`n_t`. For such items :math:`p` is
   raised to the share of items that do have a second vote or gold. With no overlap at all, the votes stand.

Adding a classifier
~~~~~~~~~~~~~~~~~~~

``CrowdClassifier`` replaces :math:`p` by :math:`p_i = \operatorname{softmax}(\tau s_i + b)`, where :math:`s_i` are the
classifier's out-of-fold log-probabilities or decision values. EM fits :math:`\tau \ge 0` and :math:`b` along with
:math:`\pi`, now from all votes. A classifier that knows nothing gets :math:`\tau \approx 0`.

- The folds are trained on the belief from the votes alone, under the latest :math:`\pi`. If they saw each other's
  opinions, each would get its own labels back. Only the final fit uses the full :math:`q`.
- :math:`T_t` lies on the path from guessing through the crowd's pooled confusion matrix to perfection, at the annotator's
  accuracy. A confusion that many share, such as metal for rock, is thus learnt from all of their overlapping votes.
- In the reported :math:`q`, an item's :math:`n` votes count as :math:`n / (1 + 0.15\,(n - 1))`, because some items mislead
  everyone.

Intervals for accuracy
~~~~~~~~~~~~~~~~~~~~~~

Let :math:`r_j = q_i(v_{it})` be the probability that an annotator's vote :math:`j` of :math:`n` is right. The reported
accuracy is the mean of :math:`r`. With :math:`a` its shrunk value, doubt about the truth costs
:math:`\sum_j r_j (1 - r_j) / (a (1 - a))` of the :math:`n` votes: this is the missing information of Louis's identity. The
rest is divided by a variance inflation factor, from the joint information matrix of the 200 busiest annotators, and
gives a Jeffreys interval. With gold on every item it is the ordinary Jeffreys interval.

The multi-labeler SVM
---------------------

After Peluffo-Ordóñez, Murillo-Rendón, Arias-Londoño and Castellanos-Domínguez, *A multi-class extension for
multi-labeler support vector machines* (ESANN 2014). For each class, let :math:`y_i = \pm 1` say whether it is the
reference label of item :math:`i` of :math:`m`, and let :math:`e_i = w \cdot x_i` be the decision value:

.. math::

   \min_{w, \xi}\; \frac{\alpha}{2} \lVert w \rVert^2 + \frac{1}{2m} \sum_i \xi_i^2
   \quad \text{subject to} \quad \xi_i \ge 1 - y_i e_i .

The intercept is a constant feature, so the kernel matrix is :math:`K + 1`. This is the objective of
``LinearSVC(C=1 / (2 * alpha * m))``. Sample and class weights multiply :math:`\xi_i^2`, and :math:`m` is the sum of the
sample weights. The dual, which quadprog solves, is

.. math::

   \min_{a \ge 0}\; \tfrac12 a^\top G a - 1^\top a, \qquad G = (y y^\top \circ K) / \alpha + m I,

with :math:`w = \sum_i a_i y_i x_i / \alpha` and :math:`\xi = m a`.

The Newton solver uses the fact that the objective is quadratic while the set of items with :math:`\xi_i > 0` stays the
same. It minimises that quadratic, searches exactly along the line toward the minimum, and repeats. With few features
it factorises the Hessian. With many, or with a kernel, it has one coefficient an item and runs conjugate gradients,
preconditioned by a low-rank part of :math:`K`.

Penalties
~~~~~~~~~

The paper's penalties are :math:`\theta = C^\dagger (1 - y \circ e - \xi)`, and it does not say how to build :math:`C`.
**This is our reading:** :math:`C` has one row a vote and marks the vote's annotator, so :math:`C^\dagger` averages. With
:math:`v = \pm 1` for whether a vote names the class,

.. math::

   \theta_t = \operatorname*{mean}_{\text{votes of } t}\; \max(0,\; 1 - v\, e_i - \xi_i).

A vote for the reference label adds 0. A dissenting vote adds the more, the surer the model is of the reference.

Where we depart from the paper
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

- The default reference is Dawid-Skene's consensus, not the majority, and there are kernels. The paper names both as
  future work.
- Annotators need not label every item, and an item's only vote earns no penalty unless the item has gold.
- The paper codes the other classes as 0, which would take those items out of the constraint. We use −1.
- Its equation 1 weighs the loss by :math:`1/m`, and its equations 2 and 5 by :math:`1/2m`. We follow the latter.
