"""Each fault that can be found: its kind, its remedy, and the section that teaches it."""

from typing import NamedTuple

from tfrecord_course.pipelines._internals import Node

_BUFFER = "04_pipelines", "The shuffle buffer"
_ORDER = "04_pipelines", "The order of the steps"
_SPLIT = "04_pipelines", "Splitting without a leak"
_FRESH = "04_pipelines", "Fresh randomness in every epoch"
_CACHE = "04_pipelines", "Cache and prefetch"
_SCALING = "05_images", "Scaling"
_AUGMENT = "05_images", "Augment when you read"
_WHO = "12_scaling_out", "Who reads what?"
_MIXING = "18_mixing_and_balancing"
_METHOD = "11_debugging", "The method"
_SEEDS = (
    "Zip the rows with `Dataset.random(seed, rerandomize_each_iteration=True).batch(2)`, and give "
    "those seeds to stateless operations."
)
_APART = "Write the two sets to separate files, or split by a hash of something in the row."

FAULTS = {
    "leak": ("leak", _APART, _SPLIT),
    "unmixed": (
        "unmixed",
        "Give `shuffle` a buffer as large as the data. If that would not fit, shuffle the rows "
        "before you write them, and `interleave` the shards.",
        _BUFFER,
    ),
    "used up": (
        "unmixed",
        "Give the small sources `repeat()`, and pass `stop_on_empty_dataset=True`.",
        (_MIXING, "Several sources"),
    ),
    "order": (
        "fixed-order",
        "Put a `shuffle` after any `cache` and before `batch`, with `reshuffle_each_iteration` on.",
        _ORDER,
    ),
    "cached": ("frozen", "Move `cache` before the random steps.", _CACHE),
    "frozen": ("frozen", _SEEDS, _FRESH),
    "zipped": ("mispaired", "Join inputs and labels first, and shuffle the pairs.", _ORDER),
    "changed": ("mispaired", "Change an input and its label together, with one seed.", _AUGMENT),
    "shares": ("shares", "Shard first, and shuffle afterwards.", _WHO),
    "endless": (
        "endless",
        "Remove `repeat` from the validation set.",
        ("11_debugging", "Steps and epochs"),
    ),
    "empty": (
        "empty",
        "Check what this step is given. For files, `list_files` refuses a pattern that fits none.",
        ("11_debugging", "Finding the files"),
    ),
    "spent": ("empty", "Give `from_generator` a function that starts a new generator.", _METHOD),
    "dropped": ("lost", "Leave out `drop_remainder` when you evaluate.", _ORDER),
    "ignored": (
        "lost",
        "Repair the file or take it off the list. `records.verify` says where the damage is.",
        ("11_debugging", "Ignoring errors"),
    ),
    "nan": ("values", "Fill in or drop missing values, and guard divisions and logs.", _METHOD),
    "scaled": ("values", "Scale both sets with one function, in plain arithmetic.", _SCALING),
    "unscaled": ("values", "Divide by 255 instead.", _SCALING),
    "labels": ("values", "Number the classes once for both sets. Mix before you split.", _SPLIT),
    "vocabulary": (
        "values",
        "Learn one vocabulary, from the training rows, and use it for both sets.",
        ("19_text", "When the vocabulary is learnt again"),
    ),
    "stale": (
        "stale",
        "Delete its files, or give it a name that changes with the data and the steps.",
        (_MIXING, "A cache on disk"),
    ),
    "shuffle": ("memory", "Shuffle before you decode, or use a smaller buffer.", _BUFFER),
    "cache": ("memory", "Cache before you decode or repeat, or to a file, or not at all.", _CACHE),
    "slow": ("slow", "", ("10_performance", "Map in parallel")),
    "filters": ("slow", "Write each class to files of its own.", (_MIXING, "Many classes")),
    "error": ("error", "Call the step's function yourself, on one element at a time.", _METHOD),
}  # fmt: skip


class Fault(NamedTuple):
    """What a check yields. It yields a plain string for a remark."""

    name: str  # in FAULTS
    node: Node
    evidence: str
    remedy: str = ""  # in place of the usual one
    section: tuple[str, str] | None = None
