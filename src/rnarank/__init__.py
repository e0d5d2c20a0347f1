"""Which RNAs to test for a disease, why, and how far to trust the list."""

import lazy_loader

__version__ = "0.1.0"

# The stub beside this file lists the exports. Each loads on first use, so the command line starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
