"""Daily volatility forecasts, with an honest verdict on whether they are worth anything.

`__init__.pyi` lists the exports. Each loads on first use, so importing the package costs nothing.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
