"""The class that users call."""

import os
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from .._messages import InputError
from ..metrics._audit import AuditedScore
from . import insight
from ._batch import CheckedBatch, check_batch
from ._folder import Folder
from ._options import options_of
from ._progress import Progress
from ._starting import fitted_workspace, opened_workspace
from ._task import Task
from ._workspace import Workspace
from .answers import answers_by_row
from .columns import decide_columns
from .export import cleaned_frame, duplicates_frame, items_to_check, labels_frame
from .input import read_labels, read_votes
from .input._table import as_list
from .report import summary_html

if TYPE_CHECKING:
    from ..review import Server

_Path = str | os.PathLike[str]


class Project:
    """From a table whose labels may be wrong to a cleaned one, with the fewest answers from a person.

    It reads the table at once, and :meth:`fit` does the slow work. Then answer what :meth:`to_check` asks,
    or open the page with :meth:`review`, until :attr:`is_done`. It needs the extra ``cli``, and every
    argument is also an option of :ref:`the command <command>`. Read more in :ref:`project`.

    Parameters
    ----------
    table : DataFrame or path
        One row per item: a pandas or polars frame, a file in one of the formats of :ref:`files`, or a folder
        of pictures. It is never changed.
    label : str or list of str, default=None
        The column of labels, which may be classes, tags or numbers, or one column of 0 and 1 for each tag.
        A folder of pictures needs none.
    folder : path, default=None
        Where the fit, the answers and the results are kept. Without it nothing is written. The answers that
        it holds already are used, and so is its fit if the table is the same.
    target : float or str, default=None
        The share of wrong labels in :meth:`cleaned` that is to be proven with 95% confidence, such as 0.03
        or ``"3%"``.
    apply : bool, default=None
        Whether :meth:`cleaned` takes the model's corrections as well as the answers. By default it does
        not, unless someone has switched :attr:`apply` on for this folder.
    checked : path or list of paths, default=()
        Review sheets that someone has filled in. See :ref:`sheets`.
    id : str, default=None
        The column of ids. By default the ids are the index, unless that only counts the rows. Failing that
        they are in a column with a name like ``id``, or else the rows are numbered from 0.
    ignore : str or list of str, default=()
        Private columns, which stay in the cleaned table and are in no other result.
    keep : str or list of str, default=()
        Columns to learn from, whatever role they would have had. :attr:`columns` shows the roles.
    leave_out : str or list of str, default=()
        Columns that a reviewer sees, but that nothing learns from.
    split : str, default=None
        The column that says which rows are for training. The model learns from and corrects only those.
    group : str or list of str, default=None
        Columns such as a patient's id. Rows that share a value are held out together.
    source : str or list of str, default=None
        Columns that say who or what made each label.
    opinion : str or list of str, default=None
        Columns with a second labelling, such as a language model's.
    scale : {"nominal", "interval"}, default=None
        Whether the labels are classes or numbers. By default numbers if they plainly are measurements.
    classes : list, default=None
        All classes or tags, including any that no item has. An answer then cannot add one.
    missing : scalar or list, default=()
        What stands for no label besides an empty cell, such as -1.
    label_separator : str, default=None
        What separates tags in a cell, if not ``|``.
    encoder : str, default=None
        The pretrained model for text: a name, a folder or ``"none"``. See :doc:`/text_and_images`.
    image_encoder : str, default=None
        The same for pictures.
    device : str, default=None
        Where the encoders run, such as ``"cpu"`` or ``"cuda"``.
    verbose : bool or "auto", default="auto"
        Whether to show the progress of long work on stderr. By default only in a terminal or a notebook.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_noisyml import Project
    >>> flowers = load_iris(as_frame=True).frame
    >>> flowers.loc[7, "target"] = 2
    >>> project = Project(flowers, label="target").fit()
    >>> 7 in project.to_check(5)["item"].tolist()
    True
    >>> project.answer({7: 0})
    >>> project.cleaned().loc[7, ["target", "label_before", "label_changed_by"]].tolist()
    [np.int64(0), np.int64(2), 'reviewer']
    """

    def __init__(
        self,
        table: Any,
        label: Any = None,
        *,
        folder: _Path | None = None,
        target: float | str | None = None,
        apply: bool | None = None,
        checked: Any = (),
        id: Any = None,
        ignore: Any = (),
        keep: Any = (),
        leave_out: Any = (),
        split: Any = None,
        group: Any = None,
        source: Any = None,
        opinion: Any = None,
        scale: str | None = None,
        classes: Any = None,
        missing: Any = (),
        label_separator: str | None = None,
        encoder: _Path | None = None,
        image_encoder: _Path | None = None,
        device: str | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        options = options_of(apply, target, classes, missing, encoder, image_encoder, device)
        roles = {
            "keep": keep,
            "leave_out": leave_out,
            "split": split,
            "group": group,
            "source": source,
            "opinion": opinion,
        }
        items = read_labels(
            table,
            label,
            id=id,
            ignore=ignore,
            not_id=[name for names in roles.values() for name in as_list(names)],
            scale=scale,
            classes=classes,
            missing=missing,
            label_separator=label_separator,
        )
        columns = decide_columns(items, ignore=ignore, **roles, image_encoder=options.image_encoder)
        self._begin(Task.of(items, columns, options), folder, checked, apply is not None, verbose)

    @classmethod
    def from_votes(
        cls,
        votes: Any,
        items: Any = None,
        *,
        folder: _Path | None = None,
        target: float | str | None = None,
        apply: bool | None = None,
        checked: Any = (),
        item: Any = None,
        annotator: Any = None,
        label: Any = None,
        layout: str = "long",
        duplicates: str = "raise",
        id: Any = None,
        ignore: Any = (),
        keep: Any = (),
        leave_out: Any = (),
        split: Any = None,
        group: Any = None,
        source: Any = None,
        opinion: Any = None,
        scale: str = "nominal",
        classes: Any = None,
        missing: Any = (),
        label_separator: str | None = None,
        encoder: _Path | None = None,
        image_encoder: _Path | None = None,
        device: str | None = None,
        verbose: bool | str = "auto",
    ) -> Self:
        """Begin with the votes of several annotators.

        The "given" label is then that of the majority, and an item whose votes tie has none. The cleaned
        table always holds the consensus, whatever `apply` says.

        Parameters
        ----------
        votes : Votes, DataFrame, path or list of paths
            The votes.
        items : DataFrame or path, default=None
            A table that describes the items, for the reviewer to see and the model to learn from.
        folder, target, apply, checked
            As for :class:`Project`.
        item, annotator, label, layout, duplicates
            How to read the votes, as for :func:`~sklearn_noisyml.datasets.load_votes`.
        id, ignore, keep, leave_out, split, group, source, opinion
            Columns of `items`, as for :class:`Project`.
        scale : {"nominal", "ordinal", "interval"}, default="nominal"
            Whether the votes are classes, ordered classes or numbers.
        classes, missing, label_separator, encoder, image_encoder, device, verbose
            As for :class:`Project`.

        Returns
        -------
        Project
            Not yet fitted.
        """
        options = options_of(True, target, classes, missing, encoder, image_encoder, device)
        read = read_votes(
            votes,
            items,
            id=id,
            ignore=ignore,
            item=item,
            annotator=annotator,
            label=label,
            layout=layout,
            duplicates=duplicates,
            scale=scale,
            classes=classes,
            missing=missing,
            label_separator=label_separator,
        )
        roles = {
            "keep": keep,
            "leave_out": leave_out,
            "split": split,
            "group": group,
            "source": source,
            "opinion": opinion,
        }
        columns = decide_columns(read, ignore=ignore, **roles, image_encoder=options.image_encoder)
        project = cls.__new__(cls)
        project._begin(Task.of(read, columns, options), folder, checked, False, verbose)
        return project

    @classmethod
    def open(cls, folder: _Path, *, verbose: bool | str = "auto") -> Self:
        """Go on with a project that Python or the command has fitted. Its table is not needed.

        Parameters
        ----------
        folder : path
            The project's folder. One that release 0.3 wrote is fitted anew, from its copy of the table.
        verbose : bool or "auto", default="auto"
            As for :class:`Project`.

        Returns
        -------
        Project
            Fitted, with all its answers.
        """
        workspace = opened_workspace(Path(folder).expanduser(), Progress.of(verbose))
        project = cls.__new__(cls)
        project._begin(workspace.run, folder, (), False, verbose)
        project._workspace = workspace
        return project

    def _begin(
        self, task: Task, folder: _Path | None, checked: Any, is_apply_given: bool, verbose: bool | str
    ) -> None:
        self._task = task
        self._folder = Folder(None if folder is None else Path(folder).expanduser())
        self._sheets = [Path(file).expanduser() for file in as_list(checked)]
        self._is_apply_given = is_apply_given
        self._progress = Progress.of(verbose)
        self._workspace: Workspace | None = None

    def fit(self) -> Self:
        """Make the features, score each item with models that did not see it, and model the noise.

        This is the only slow step. Answers are learnt from without it, so a second call does nothing.

        Returns
        -------
        Project
            This one.
        """
        if self._workspace is None:
            self._workspace = fitted_workspace(
                self._task, self._folder, self._sheets, self._progress, is_apply_given=self._is_apply_given
            )
        return self

    @property
    def workspace(self) -> Workspace:
        """The project by row positions, for fronts such as the review page. It may change in any release."""
        if self._workspace is None:
            raise NotFittedError("This project is not fitted yet. Call its method fit first.")
        return self._workspace

    # Checking labels

    def to_check(self, n: int = 10) -> pd.DataFrame:
        """List the items to check next. They stay the same until they are answered.

        Answer all of them: some are random checks, from which :attr:`errors_left` gets its limits.

        Parameters
        ----------
        n : int, default=10
            How many, at most.

        Returns
        -------
        DataFrame
            The columns ``item`` and ``given``, any ``votes``, and the items' cells.
        """
        if n < 0:
            raise InputError(f"n is the number of items to check, and cannot be {n}.")
        state = self.workspace.learn()
        return items_to_check(state.run, self.workspace.first_rows(n))

    def answer(self, answers: Mapping[Any, Any] | pd.Series, *, reviewer: str | None = None) -> None:
        """Give the true labels of some items, and learn from them at once.

        If one answer is faulty, none is taken. With a folder, they are on the disk when this returns.

        Parameters
        ----------
        answers : mapping or Series
            From ids to labels, ``"[unsure]"`` or ``"[drop]"``. Tags are a list or a set. A label that no item
            had becomes a new class, unless `classes` was given. None takes an answer back.
        reviewer : str, default=None
            A name for the record.
        """
        run = self.workspace.run
        self.workspace.add(answers_by_row(answers, run), reviewer=reviewer, source="python", run=run)
        self.workspace.learn()

    def review(self, *, host: str = "127.0.0.1", port: int = 0) -> "Server":
        """Serve :ref:`the review page <review_page>` in the background, and return at once.

        Parameters
        ----------
        host : str, default="127.0.0.1"
            This computer's address, to let a colleague in.
        port : int, default=0
            By default, any free one.

        Returns
        -------
        server
            It has the page's ``address``, which a notebook shows as a link, and the method ``stop``.
        """
        from ..review import serve

        self.workspace.refresh()
        return serve(self, host=host, port=port)

    @property
    def apply(self) -> bool:
        """Whether :meth:`cleaned` takes the model's corrections. It can be set, and stays with the folder."""
        return self._task.options.apply if self._workspace is None else self._workspace.apply

    @apply.setter
    def apply(self, is_on: bool) -> None:
        self.workspace.apply = is_on

    @property
    def guidance(self) -> dict[str, str]:
        """A line on what each class means, which the page shows. Assign a mapping to change some lines."""
        return self.workspace.guidance

    @guidance.setter
    def guidance(self, lines: Mapping[Any, str]) -> None:
        for name, line in lines.items():
            self.workspace.set_guidance(name, line)

    # How good the labels are

    @property
    def target(self) -> float | None:
        """The share of wrong labels that is to be proven."""
        return self._task.options.target if self._workspace is None else self._workspace.target

    @property
    def errors_given(self) -> AuditedScore:
        """The share of wrong labels in the input: ``estimate``, and the 95% limits ``low`` and ``high``.

        ``high`` is NaN until there are random checks.
        """
        return self.workspace.learn().standing.errors_given

    @property
    def errors_left(self) -> AuditedScore:
        """The share of wrong labels in :meth:`cleaned` as it stands, in the form of :attr:`errors_given`."""
        return self.workspace.learn().standing.errors_left

    @property
    def is_done(self) -> bool:
        """Whether the target is proven or, without one, whether more checks would remove few errors."""
        return bool(self.workspace.learn().review.is_done)

    # Results

    @property
    def columns(self) -> pd.DataFrame:
        """The ``role`` of each column, its ``kind`` if it is a feature, and the ``reason``."""
        task = self._task if self._workspace is None else self._workspace.run
        return task.columns.to_frame()

    @property
    def labels(self) -> pd.DataFrame:
        """Each item's likeliest label beside the given one, in the table's order, as in ``labels.csv``."""
        state = self.workspace.learn()
        return labels_frame(state.run, state.outcomes, state.findings.std)

    @property
    def duplicates(self) -> pd.DataFrame:
        """The groups of equal or nearly equal items, as in ``duplicates.csv``."""
        return duplicates_frame(self.workspace.run)

    @property
    def annotators(self) -> pd.DataFrame | None:
        """How accurate each annotator is, as in ``annotators.csv``. It is None unless there are votes."""
        annotators = self.workspace.learn().annotators
        return None if annotators is None else annotators.copy()

    @property
    def errors_by_source(self) -> pd.DataFrame:
        """The share of wrong labels that each source made, with its limits."""
        return insight.errors_by_source(self.workspace.learn())

    @property
    def similar_classes(self) -> pd.DataFrame:
        """The pairs of classes that are so hard to tell apart that they may be one."""
        return insight.similar_classes(self.workspace.learn())

    @property
    def model(self) -> Pipeline | None:
        """A pipeline that predicts from a raw table, trained on the answers so far, as in ``model.joblib``.

        It is None for ratings, and for votes without a table of items.
        """
        state = self.workspace.learn()
        return self.workspace.builder.model(state)

    def cleaned(self) -> Any:
        """Put the answers into a copy of the table, and with :attr:`apply` the model's corrections too.

        Returns
        -------
        DataFrame
            The content of ``cleaned.csv``, as the kind of frame that came in, with its index and types.
            Dropped items are left out.
        """
        return cleaned_frame(self.workspace.learn())

    def save(self) -> dict[str, Path]:
        """Write :ref:`every result <results>` into the folder.

        Returns
        -------
        dict
            The path of each file, by its usual name. They differ where that name was someone else's file.
        """
        return self.workspace.save(spared=self._sheets)

    def check(self, table: Any, label: Any = None) -> CheckedBatch:
        """Judge the labels of a new batch by what has been learnt. The project and its folder stay the same.

        Parameters
        ----------
        table : DataFrame or path
            New items, with the columns that were learnt from, and their labels.
        label : str or list of str, default=None
            The column of labels, if its name is not the project's. For votes it is ``"label"`` by default.

        Returns
        -------
        errors : named tuple
            The batch's share of wrong labels, in the form of :attr:`errors_given`.
        labels : DataFrame
            As :attr:`labels`, for the batch.
        """
        state = self.workspace.learn()
        return check_batch(state, self.workspace.builder, table, label)

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "A Project cannot be pickled or copied. Give it a folder, and call Project.open on that."
        )

    def __repr__(self) -> str:
        progress = "not fitted" if self._workspace is None else f"{len(self._workspace.answers):,} answered"
        return f"<Project: {len(self._task.keys):,} items with {self._task.kind}, {progress}>"

    def _repr_html_(self) -> str:
        if self._workspace is None:
            return f"<p>{escape(repr(self))}</p>{self.columns.to_html()}"
        return summary_html(self._workspace.learn())
