"""The digits, and the folders of files that lessons start from. Nothing is downloaded."""

from tfrecord_course.lessons.sample_files._coins import coin_folder
from tfrecord_course.lessons.sample_files._digits import digits
from tfrecord_course.lessons.sample_files._scans import scan_folder

__all__ = ["coin_folder", "digits", "scan_folder"]
