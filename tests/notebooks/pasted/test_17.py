"""What the project promises to a reader whose six stages are right."""

import keras

from tfrecord_course.lessons import exercises, sample_files


def test_the_solutions_keep_1975_rows_and_read_about_nine_forms_in_ten(paste, tmp_path):
    keras.utils.set_random_seed(0)
    scope = {exercise.name: exercise.solution for exercise in exercises.in_lesson("17")}
    scope |= {"scratch": tmp_path, "folder": sample_files.scan_folder(tmp_path / "office")}
    report = paste("17", "prepare", "accuracy", "whole_job", **scope).whole_job()
    assert report["training rows"] + report["validation rows"] == 1975
    assert 0.85 < report["validation accuracy"] < 0.98
