"""Label Studio's full JSON export, brought to the form of its JSON-MIN and CSV exports."""

from typing import Any

Record = dict[str, Any]

_OWN_COLUMNS = ("id", "annotator", "annotation_id", "created_at")
_ANSWERS = "\0answers"
_CLASS_FIELDS = ("choices", "taxonomy", "rating", "number", "selected")


def is_task(record: Record) -> bool:
    return "annotations" in record or "completions" in record


def flatten_tasks(tasks: list[Record]) -> tuple[list[Record], list[str]]:
    """One record an annotation, or one for a task without any; and the names of the controls."""
    records: list[Record] = []
    controls: dict[str, bool] = {}  # whether the control gives a class, and not text or regions
    for position, task in enumerate(tasks, start=1):
        try:
            records += _task_records(task, controls)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(
                f"Task number {position} of the file is not as Label Studio writes it ({error!r:.100}). "
                "Export the project again as JSON."
            ) from error
    if not controls:
        raise ValueError("The file holds no votes: no task has a submitted annotation with a result.")
    # A control wins over a field of the task's data with the same name, which may be an imported guess.
    for record in records:
        answers = record.pop(_ANSWERS)
        record.update({name: answers.get(name) for name in controls})
    return records, [name for name, gives_class in controls.items() if gives_class] or list(controls)


def _task_records(task: Record, controls: dict[str, bool]) -> list[Record]:
    # Fields of the data that are named like Label Studio's own columns are reached as data.id and so on.
    data = {
        f"data.{key}" if key in _OWN_COLUMNS else key: value for key, value in task.get("data", {}).items()
    }
    annotations = task["annotations"] if "annotations" in task else task["completions"]
    submitted = [one for one in annotations or () if not (one.get("was_cancelled") or one.get("skipped"))]
    records = []
    for annotation in submitted or [{"result": None}]:
        answers: dict[str, list[Any]] = {}
        for result in annotation["result"] or ():
            if result.get("type") != "relation":
                name, value = _column_name(result["from_name"]), result["value"]
                answers.setdefault(name, []).append(value)
                controls.setdefault(name, len(value) == 1 and any(field in value for field in _CLASS_FIELDS))
        own = (
            task.get("id"),
            _user(annotation.get("completed_by")),
            annotation.get("id"),
            annotation.get("created_at"),
        )
        records.append({**dict(zip(_OWN_COLUMNS, own, strict=True)), **data, _ANSWERS: answers})
    return records


def _column_name(control: str) -> str:
    return f"result.{control}" if control in _OWN_COLUMNS else control.strip()


def _user(completed_by: Any) -> Any:
    if isinstance(completed_by, dict):
        return completed_by.get("id", completed_by.get("email"))
    return completed_by
