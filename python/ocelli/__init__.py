"""The steps around a vision model: components, morphology, instances, detections and frames.

A function takes NumPy arrays, lists, and anything with DLPack, in any layout. It returns arrays of its first
argument's library, on that argument's device.
"""

from ._boxes import *
from ._devices import *
from ._frame import *
from ._label import *
from ._mask import *
from ._morph import *
from ._native import __version__ as __version__
from ._region import *
from ._segment import *
