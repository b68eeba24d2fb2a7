"""Labelling, region tables and morphology on Dask arrays that need not fit in memory.

The functions take the arguments of their namesakes in `ocelli`, and give their results lazily, whatever the chunks.
All but the table compute their input twice, so that no chunk waits in memory for the others.
"""

from ._label import *
from ._morph import *
from ._region import *
