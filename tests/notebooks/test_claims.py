"""What lessons 13, 15 and 17 say, but no cell of theirs shows."""

import importlib.util
import io
import re
import runpy
import subprocess
import sys
import tarfile

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

from tfrecord_course.lessons import course, exercises, sample_files

PAYLOADS = [b"payload %03d;" % number * 20 for number in range(50)]


def sources(number):
    return [cell.source for cell in nbformat.read(course.select([number])[0], as_version=4).cells]


def definitions(number, *names):
    """The lesson's own text of these functions and classes, without the rest of their cells."""
    text = "\n\n".join(sources(number))
    found = [re.search(rf"(?m)^(def|class) {name}\b.*\n(( +.*)?\n)+", text) for name in names]
    return "\n".join(match.group() for match in found)


def test_lesson_13_parses_crops_and_flips_a_photo_without_objects(tmp_path):
    keys = next(source for source in sources("13") if source.startswith("CORNERS"))
    spec = next(source for source in sources("13") if source.startswith("spec ="))
    functions = definitions("13", "parse", "parse_with_masks", "flip", "area", "crop")
    mask_key = re.search(r"MASK_KEY = .*", "\n".join(sources("13"))).group()
    # In a file, since an `if` can be traced only where its source can be read.
    (tmp_path / "lesson.py").write_text("\n".join([keys, mask_key, spec, functions]))
    scope = runpy.run_path(str(tmp_path / "lesson.py"), {"tf": tf})
    example = tf.train.Example()
    jpeg = tf.io.encode_jpeg(tf.zeros([5, 7, 3], tf.uint8)).numpy()
    example.features.feature["image/encoded"].bytes_list.value.append(jpeg)
    records = tf.data.Dataset.from_tensors(example.SerializeToString())
    scenes = records.map(scope["parse_with_masks"])
    assert scenes.get_single_element()["masks"].shape == [0, 5, 7, 1]
    cropped = scope["crop"](scope["flip"](scenes.get_single_element()), [0.0, 0.0, 0.5, 0.5])
    assert (cropped["boxes"].shape, cropped["labels"].shape) == ([0, 4], [0])


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is no dependency")
def test_lesson_15s_class_feeds_pytorch_from_two_workers(tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "digits.tfrecord")) as writer:
        for number in range(600):
            example = tf.train.Example()
            png = tf.io.encode_png(tf.fill([28, 28, 1], tf.cast(number % 256, tf.uint8))).numpy()
            example.features.feature["image"].bytes_list.value.append(png)
            example.features.feature["label"].int64_list.value.append(number)
            writer.write(example.SerializeToString())
    [snippet] = re.findall(r"(?s)```python\n(.*?)```", "".join(sources("15")))
    script = f"""
import struct
import numpy as np
import tensorflow as tf
{definitions("15", "find_offsets", "read_at", "RecordFile")}
{snippet}
    images, labels = map(torch.cat, zip(*loader))
    assert sorted(labels.tolist()) == list(range(600)) != labels.tolist()
    assert (images[:, 0, 0] == labels % 256).all()
"""
    (tmp_path / "script.py").write_text(script)
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert run.stdout.count(b"torch.Size([256, 28, 28])") == 2


def test_lesson_15_says_why_it_leaves_out_array_record_on_windows(capsys):
    [cell] = [source for source in sources("15") if "ArrayRecordWriter" in source]
    exec(cell, {"sys": type("Windows", (), {"platform": "win32"})})
    assert "no current build for Windows" in capsys.readouterr().out


def changed(data):
    assert b"payload 007" in data
    return data.replace(b"payload 007", b"pAyload 007", 1)


def test_array_record_notices_a_changed_byte_and_a_lost_end(tmp_path):
    module = pytest.importorskip("array_record.python.array_record_module")
    path = tmp_path / "file"
    writer = module.ArrayRecordWriter(str(path), "group_size:1,uncompressed")
    for payload in PAYLOADS:
        writer.write(payload)
    writer.close()
    whole = path.read_bytes()
    assert module.ArrayRecordReader(str(path)).read([7]) == [PAYLOADS[7]]
    for damaged in (changed(whole), whole[:-100]):
        path.write_bytes(damaged)
        with pytest.raises(RuntimeError, match="Corrupted"):
            module.ArrayRecordReader(str(path)).read([7])


@pytest.mark.parametrize("checksums", [False, True])
def test_parquet_notices_a_lost_end_and_only_with_checksums_a_changed_byte(checksums):
    file, table = io.BytesIO(), pa.table({"payload": PAYLOADS})
    pq.write_table(table, file, compression="none", write_page_checksum=checksums)

    def read(data):
        return pq.read_table(io.BytesIO(data), page_checksum_verification=True, use_threads=False)

    with pytest.raises(pa.ArrowInvalid):
        read(file.getvalue()[:-100])
    if checksums:
        with pytest.raises(OSError, match="CRC"):
            read(changed(file.getvalue()))
    else:
        assert read(changed(file.getvalue())) != table


def test_tar_notices_neither_a_changed_byte_nor_an_end_lost_between_files():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for number, payload in enumerate(PAYLOADS):
            member = tarfile.TarInfo(str(number))
            member.size = len(payload)
            archive.addfile(member, io.BytesIO(payload))
    with tarfile.open(fileobj=io.BytesIO(changed(file.getvalue())[: 10 * 1024])) as archive:
        found = [archive.extractfile(member).read() for member in archive]
    assert len(found) == 10 and found[7] != PAYLOADS[7]


def test_the_projects_solutions_keep_1975_rows_and_read_about_nine_forms_in_ten(tmp_path):
    scope = {exercise.name: exercise.solution for exercise in exercises.in_lesson("17")}
    scope |= {"scratch": tmp_path, "folder": sample_files.scan_folder(tmp_path / "office")}
    imports = "import keras, numpy as np, tensorflow as tf\n"
    exec(imports + definitions("17", "prepare", "accuracy", "whole_job"), scope)
    report = scope["whole_job"]()
    assert report["training rows"] + report["validation rows"] == 1975
    assert 0.85 < report["validation accuracy"] < 0.98
