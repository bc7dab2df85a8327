import numpy as np
import pandas as pd
import pytest

import mote
from support import cluster

NAMES = ["m", "x", "y", "z", "vx", "vy", "vz"]
ROWS = np.column_stack(cluster(12)).round(4)


def read(columns=None):
    return np.column_stack(mote.read_particles("bodies", columns=columns))


@pytest.mark.parametrize("columns", ["x,y,z,vx,vy,vz,m,_", [*NAMES[1:], "m", "_"]])
def test_columns_settle_what_a_comment_leaves_open(columns):
    np.savetxt("bodies", np.column_stack([np.roll(ROWS, -1, axis=1), np.ones(12)]), header="r(3) v(3) m flag")
    with pytest.raises(OSError, match="columns="):
        read()
    np.testing.assert_array_equal(read(columns), ROWS)
    with pytest.raises(ValueError, match="include vz once"):
        read("m,x,y,z,vx,vy")


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("name", ["HD {}", "#{}", "a, b; {}", 'the "{}" # star', "%{}"])
@pytest.mark.parametrize("place", [0, 4, 7])
@pytest.mark.filterwarnings("ignore:.*such lines are bodies")
def test_what_pandas_writes_is_read(separator, index, name, place):
    frame = pd.DataFrame(ROWS, columns=NAMES)[NAMES[::-1]]
    frame.insert(place, "star name", [name.format(row) for row in range(12)])
    frame.to_csv("bodies", sep=separator, index=index)
    np.testing.assert_array_equal(read(), ROWS)


@pytest.mark.parametrize("label", ["unit", "units"])
def test_a_label_of_pandas_is_no_unit(label):
    position = pd.DataFrame([[0, 0, 0], [2, 0, 0]], columns=["x", "y", label])
    mass = pd.Series([1, 4], index=[label, "other"])
    assert mote.gravity(mass, position).pot.tolist() == [-2, -0.5]
