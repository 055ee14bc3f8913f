"""A buffer that a kernel forgets to write often holds the right values, left by the script's own eager call."""

# It has the C library fill new memory with bytes that read as a float of about 48.
FILL = "M_PERTURB = -6; ctypes.CDLL(None).mallopt(M_PERTURB, 0x42 ^ 0xFF)"
