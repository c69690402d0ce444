"""How large an input may be. Each limit is far above real data; docs/formats.md states them."""

from medlode.errors import InputError

MEGABYTE = 1 << 20

RECORD_BYTES = 32 * MEGABYTE  # one record or line, with its markup
TEXT_BYTES = 4 * MEGABYTE  # one record's title and abstract
ID_CHARACTERS = 512
DEPTH = 1000  # of XML elements or JSON values

# Compressed data may grow `GROWTH` times, and by `GROWTH_ALLOWANCE` more in any one stretch.
GROWTH = 400
GROWTH_ALLOWANCE = 32 * MEGABYTE


def record_too_large() -> InputError:
    return InputError(f"it has a record larger than the limit of {RECORD_BYTES // MEGABYTE} MB; remove it.")


def too_deep() -> InputError:
    return InputError(f"it has a record nested deeper than the limit of {DEPTH:,} levels; remove it.")


def grows_too_much() -> InputError:
    return InputError(
        f"it expands past the limit of {GROWTH} times its size; if you trust it, store it uncompressed."
    )
