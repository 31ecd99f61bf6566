"""Made-up tables and photos for benchmarks/recipes.py."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from utils import samples


def made_up_table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "flag": rng.random(rows) < 0.5,
            "count": rng.integers(0, 100_000, rows),
            "word": rng.choice(["cat", "dog", "chicken", "horse", "goat"], rows),
            "value": rng.standard_normal(rows, np.float32),
        }
    )


def long_table(rows: int) -> pd.DataFrame:
    """Eight mixed columns. Most values occur only once, which is read_table's slow case."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "count": rng.integers(0, 100_000, rows),
            "word": rng.choice(["cat", "dog", "chicken", "horse", "goat"], rows),
            "note": [f"order {number}, sent" for number in rng.integers(0, 10**9, rows)],
            "price": rng.uniform(0, 1000, rows).round(2),
            "score": rng.standard_normal(rows),
            "time": pd.to_datetime(rng.integers(10**9, 17 * 10**8, rows), unit="s"),
            "paid": rng.random(rows) < 0.5,
        }
    )


def wide_table() -> pd.DataFrame:
    """As many integers in a row as an MNIST digit and its label have."""
    return pd.DataFrame(np.random.default_rng(0).integers(0, 256, (1000, 785))).add_prefix("p")


def made_up_photos(folder: Path, count: int, size: tuple[int, int]) -> Path:
    """Sample photographs, enlarged and given grain so that they weigh what a camera's do."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    originals = []
    for pixels in [p for p in samples.photos().values() if p.shape[2] == 3]:
        large = np.asarray(Image.fromarray(pixels).resize(size), np.int16)
        large += rng.integers(-4, 5, (*large.shape[:2], 1), np.int16)
        data = io.BytesIO()
        Image.fromarray(large.clip(0, 255).astype(np.uint8)).save(data, "JPEG", quality=85)
        originals.append(data.getvalue())
    for index in range(count):
        # Other steps for the three finest frequencies make each photo different, but not visibly.
        jpeg = bytearray(originals[index % len(originals)])
        end = jpeg.index(b"\xff\xdb") + 69  # of the first quantisation table
        jpeg[end - 3 : end] = (1 + index // 32**place % 32 for place in range(3))
        (folder / f"{index:05}.jpg").write_bytes(jpeg)
    return folder
