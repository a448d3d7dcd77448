"""Damage to the files of a state folder."""

import random
import shutil


def flip(file, place):
    """Doing it again undoes it."""
    data = bytearray(file.read_bytes())
    data[place] ^= 0x55
    file.write_bytes(data)


def damaged_copies(state, folder, count):
    """Each has one byte changed. Every file gets a turn, and those that hold data get most."""
    files = [f for f in sorted(state.glob("rocksdb/*")) if f.stat().st_size and "LOG" not in f.name]
    data = [file for file in files if file.suffix in (".sst", ".log")]
    chance = random.Random(0)
    for number, file in enumerate((files + data * count)[:count]):
        copy = shutil.copytree(state, folder / f"damaged-{number}")
        flip(copy / file.relative_to(state), chance.randrange(file.stat().st_size))
        yield copy
