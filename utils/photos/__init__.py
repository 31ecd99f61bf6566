"""Write a folder of photos as shuffled, labelled records, in stratified folds."""

from utils.photos._write import write_photos

__all__ = ["write_photos"]
