"""The digits, and the folders of files that lessons start from. Nothing is downloaded."""

from tfrecord_course.lessons.sample_files._checkpoints import (
    flat_folder,
    song_files,
    weather_files,
    write_songs,
    write_weather,
)
from tfrecord_course.lessons.sample_files._coins import coin_folder
from tfrecord_course.lessons.sample_files._digits import digits
from tfrecord_course.lessons.sample_files._scans import scan_folder
from tfrecord_course.lessons.sample_files._sentences import sentences
from tfrecord_course.lessons.sample_files._snapshots import photo_folder, save_photo

__all__ = [
    "coin_folder",
    "digits",
    "flat_folder",
    "photo_folder",
    "save_photo",
    "scan_folder",
    "sentences",
    "song_files",
    "weather_files",
    "write_songs",
    "write_weather",
]
