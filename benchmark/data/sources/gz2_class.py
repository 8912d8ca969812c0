"""Galaxy Zoo 2's class string, such as `SBb2t` or `Ei(m)`, from vote fractions (Willett et al. 2013)."""

import numpy as np
from numpy.typing import ArrayLike

from benchmark.arrays import Array, Floats

ANSWERS_PER_QUESTION = (3, 2, 2, 2, 4, 2, 3, 7, 3, 3, 6)


def gz2_class(fractions: ArrayLike) -> Array:
    """A string for each row of 37 fractions, which follow the order of the questions t01 to t11."""
    votes = np.asarray(fractions, dtype=float)
    kind, edge_on, bar, spiral, bulge, odd, roundness, oddity, bulge_shape, winding, arms = np.split(
        votes, np.cumsum(ANSWERS_PER_QUESTION)[:-1], axis=1
    )
    smooth = "E" + _winner(roundness, "ric")
    side_on = "Se" + _winner(bulge_shape, "rbn")
    # A tie says yes to edge-on and to odd, but no to a bar and to arms.
    face_on = (
        np.where(bar[:, 0] > bar[:, 1], "SB", "S")
        + _winner(bulge, "dcba")
        + np.where(spiral[:, 0] > spiral[:, 1], _winner(arms, "1234+?") + _winner(winding, "tml"), "")
    )
    disc = np.where(edge_on[:, 0] >= edge_on[:, 1], side_on, face_on)
    suffix = np.where(odd[:, 0] >= odd[:, 1], "(" + _winner(oddity, "rldiomu") + ")", "")
    first = kind.argmax(axis=1)
    return np.select([first == 0, first == 1], [smooth + suffix, disc + suffix], "A")


def _winner(votes: Floats, letters: str) -> Array:
    """The letter of the commonest answer; the first wins a tie, and NaN wins, as in the official tables."""
    winners: Array = np.array(list(letters))[votes.argmax(axis=1)]
    return winners
