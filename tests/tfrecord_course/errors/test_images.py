import io

import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure
from PIL import Image

from .kit import (
    first,
    photo,
    slices,
)


def test_unknown_format(known):
    with known():
        tf.io.decode_image(bytes(range(12)))
    with known():
        tf.io.decode_jpeg(photo("TIFF"))
    with known():
        tf.io.decode_jpeg("cats/a.jpg")
    saved = io.BytesIO()
    Image.open(io.BytesIO(photo("TIFF"))).convert("RGB").save(saved, "PNG")
    assert tf.io.decode_image(saved.getvalue()).shape == [32, 48, 3]


def test_empty_image(known):
    with known():
        tf.io.decode_image(b"")
    kept = slices([b"", photo()]).filter(lambda data: tf.strings.length(data) > 0)
    assert len(list(kept.map(tf.io.decode_image))) == 1


def test_broken_image(known):
    with known():
        tf.io.decode_jpeg(photo()[:900])
    with known():
        tf.io.decode_png(photo("PNG")[:900])
    with known():
        tf.io.decode_image(photo("BMP")[:900])
    with known("cut short"):
        tf.io.decode_jpeg(photo()[:700])


def test_no_shape(known):
    files = slices([photo()])
    with known():
        files.map(lambda data: tf.image.resize(tf.io.decode_image(data), [8, 8]))
    images = files.map(lambda data: tf.io.decode_image(data, 3, expand_animations=False))
    assert first(images.map(lambda image: tf.image.resize(image, [8, 8]))).shape == [8, 8, 3]


def test_image_axes(known):
    grey = tf.zeros([4, 4])
    with known():
        tf.image.resize(grey, [8, 8])
    with known():
        tf.image.flip_left_right(grey)
    assert tf.image.resize(grey[..., None], [8, 8]).shape == [8, 8, 1]


def test_resize_size(known):
    with known():
        tf.image.resize(tf.zeros([4, 4, 3]), [8, 8, 3])
    with known():
        tf.image.resize(tf.zeros([4, 4, 3]), [8.0, 8.0])
    assert tf.image.resize(tf.zeros([4, 4, 3]), [8, 8]).shape == [8, 8, 3]


def test_channels(known):
    with known():
        tf.io.decode_image(photo("BMP"), channels=1)
    with known():
        tf.io.decode_image(photo(), channels=5)
    assert tf.image.rgb_to_grayscale(tf.io.decode_image(photo("BMP"), 3)).shape == [32, 48, 1]


def test_decoding_a_batch(known):
    with known():
        tf.io.decode_image([photo()])
    with known():
        slices([photo()]).batch(1).map(tf.io.decode_jpeg)
    assert first(slices([photo()]).map(tf.io.decode_jpeg).batch(1)).shape == [1, 32, 48, 3]


def test_crop_too_large(known):
    image = tf.zeros([4, 4, 3])
    with known():
        tf.image.random_crop(image, [8, 8, 3])
    with known():
        tf.image.crop_to_bounding_box(image, 0, 0, 8, 8)
    assert tf.image.random_crop(tf.image.resize(image, [9, 9]), [8, 8, 3]).shape == [8, 8, 3]
    with known("pad"):
        tf.image.pad_to_bounding_box(tf.zeros([4, 4, 3]), 0, 0, 2, 2)


def test_not_a_wav(known):
    with known():
        tf.audio.decode_wav(b"OggS" + bytes(60))
    assert tf.audio.decode_wav(tf.audio.encode_wav(tf.zeros([4, 1]), 8000)).audio.shape == [4, 1]


def test_pillow_cannot_open(known):
    with known():
        Image.open(io.BytesIO(bytes(12)))
    assert np.frombuffer(bytes(12), "uint8").reshape(2, 2, 3).shape == (2, 2, 3)


def test_showing_a_batch(known):
    axes = Figure().subplots()
    with known():
        axes.imshow(tf.zeros([2, 4, 4, 3]))
    assert axes.imshow(tf.zeros([2, 4, 4, 3])[0]).get_size() == (4, 4)


def test_showing_floats(known):
    axes = Figure().subplots()
    with known():
        axes.imshow(tf.fill([4, 4, 3], 51.0))
    assert axes.imshow(tf.fill([4, 4, 3], 51.0) / 255).get_array().max() < 1


def test_pillow_dtype(known):
    with known():
        Image.fromarray(np.zeros((2, 2, 3), "float32"))
    assert Image.fromarray(np.zeros((2, 2, 3), "uint8")).size == (2, 2)


def test_image_of_no_size(known):
    with known():
        tf.image.resize(tf.zeros([4, 4, 3])[2:2], [8, 8])
    assert tf.image.resize(tf.zeros([4, 4, 3])[2:3], [8, 8]).shape == [8, 8, 3]


def test_box_range(known):
    with known():
        tf.image.sample_distorted_bounding_box([8, 8, 3], [[[0.0, 0, 4, 4]]])
    assert tf.image.sample_distorted_bounding_box([8, 8, 3], [[[0, 0, 0.5, 0.5]]]).size[0] > 0


def test_showing_an_object(known):
    axes = Figure().subplots()
    with known():
        axes.imshow(slices([photo()]))
    assert axes.imshow(tf.io.decode_image(first(slices([photo()])))).get_size() == (32, 48)


def test_saving_alpha(known):
    with known():
        photo("JPEG", "RGBA")
    assert photo("JPEG", "RGB") and photo("PNG", "RGBA")


def test_sound_axis(known):
    audio, _ = tf.audio.decode_wav(tf.audio.encode_wav(tf.zeros([1000, 1]), 16000))
    with known():
        tf.signal.stft(audio, 255, 128)
    assert tf.signal.stft(tf.squeeze(audio, -1), 255, 128).shape == (6, 129)
