"""What running a kernel can come to. worker/failures.py tells the limits of the stand-in from the bugs."""


class UnsupportedError(Exception):
    """The stand-in cannot do this faithfully. It is never a finding."""


class OutOfBoundsError(Exception):
    """A kernel loads or stores outside a tensor."""


class DeviceAssertionError(Exception):
    """An assertion in a kernel fails."""
