"""Every exercise: its solution passes, its starter fits, and its mistakes are told apart."""

import subprocess
import sys

import pytest
import tensorflow as tf

from tfrecord_course.classroom.grading import answer_cells, clean_lesson
from tfrecord_course.lessons import exercises
from tfrecord_course.lessons.exercises import check

EXERCISES = [e for number in exercises.lessons() for e in exercises.in_lesson(number)]
every_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda e: e.id)

# Learners' notebooks and grade sheets hold these ids and names. Add to them; never change one.
RELEASED = {
    "00": ["encode_egg"],
    "00b": ["mean_kilograms"],
    "01": ["encode_sighting", "to_dict", "encode_payment"],
    "02": ["recompress", "record_offsets", "save"],
    "03": ["parse_nest", "mean_dive", "read_labels", "load_weather"],
    "04": ["two_epochs", "split_by_patient", "add_noise"],
    "05": ["prepare", "parse_depth_map", "brighten", "load_photos"],
    "06": ["batch_tagged", "masked_max", "fit_length", "load_songs"],
    "07": ["score_input_fn", "baseline_model_fn", "dropout_layer"],
    "08": ["queue_batches", "translated", "read_pairs"],
    "09": ["fit_ready", "precision_per_label", "compile_tagger"],
    "10": ["heavy_rows", "waiting_share", "cached"],
    "11": ["read_any", "find_losses", "load_signals"],
    "12": ["my_share", "tf_config", "worker_loss"],
    "13": ["from_yolo", "turn", "box_around"],
    "14": ["plan_rows", "loss_weights", "forecast_pairs"],
    "15": ["locate", "worker_batches", "batch_numbers"],
    "16": ["in_shards", "share_out", "unfinished"],
    "17": [
        "usable_rows",
        "split_rows",
        "encode_scan",
        "write_shards",
        "make_dataset",
        "train_model",
    ],
    "18": ["with_weights", "blend", "kilograms"],
    "19": ["preview", "unknown_share", "to_word_ids"],
}


def test_ids_and_function_names_are_stable():
    for number, names in RELEASED.items():
        for place, name in enumerate(names, start=1):
            assert exercises.find(f"{number}.{place}").name == name


@every_exercise
def test_solution_passes(exercise):
    result = check(exercise.id, exercise.solution)
    assert result.status == "passed", result


def test_starters_and_solutions_are_laid_out_for_80_columns():
    sources = [s.strip() for e in EXERCISES for s in (e.starter_source, e.solution_source) if s]
    code = "\n\n\n".join(sources) + "\n"
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=80", "-"]
    assert subprocess.run(command, input=code, capture_output=True, text=True).stdout == code
    assert max(map(len, code.splitlines())) <= 80


@every_exercise
def test_the_notebook_holds_the_starter_and_it_is_not_attempted(exercise):
    lesson = clean_lesson(exercise.id.partition(".")[0])
    cell = answer_cells(lesson)[exercise.id]
    assert cell.source == exercise.starter_source
    untouched = None if exercise.checkpoint else exercise.define(cell.source)
    assert check(exercise.id, untouched).status == "not attempted"
    following = lesson.cells[lesson.cells.index(cell) + 1]
    assert following.source == exercise.check_source
    assert not any(exercise.solution_source.strip() in cell.source for cell in lesson.cells)


@pytest.mark.parametrize("exercise", [e for e in EXERCISES if e.mistakes], ids=lambda e: e.id)
def test_each_mistake_gets_its_own_explanation(exercise):
    for mistake in exercise.mistakes:
        result = check(exercise.id, mistake)
        assert result.status == "wrong" and mistake.__doc__[1:] in result.detail, result


@pytest.mark.parametrize("exercise", [e for e in EXERCISES if e.starter], ids=lambda e: e.id)
def test_a_starter_with_an_idle_edit_is_told_what_is_left(exercise):
    result = check(exercise.id, exercise.define(exercise.starter_source + "\n    pass\n"))
    assert result.status in ("wrong", "crashed")
    assert "Likely cause" in result.detail, result


@every_exercise
def test_repeating_the_first_right_result_does_not_pass(exercise):
    remembered = []

    def constant(*arguments):
        if not remembered:
            remembered.append(exercise.solution(*arguments))
        return remembered[0]

    assert check(exercise.id, constant).status in ("wrong", "crashed")


@every_exercise
def test_a_result_of_any_form_gets_a_verdict(exercise):
    for value in [{}, [[]], tf.ragged.constant([[1.0], []]), tf.data.Dataset.range(0)]:
        result = check(exercise.id, lambda *_, value=value: value)
        assert result.status in ("wrong", "crashed") and result._repr_html_()
