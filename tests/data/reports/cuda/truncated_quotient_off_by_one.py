"""A truncated float quotient at or near a whole number is off by one."""

import torch


def whole_part(dividend, divisor):
    return dividend.div(divisor, rounding_mode="trunc")


nearly_whole = ([14.999999, 26.999999, 13.999999], [3.0, 3.0, 7.0])
exactly_whole = ([148.0, 1073.0, 2112.0], [37.0, 37.0, 33.0])
compiled = torch.compile(whole_part)
for case in (nearly_whole, exactly_whole):
    args = [torch.tensor(numbers, device="cuda") for numbers in case]
    torch.testing.assert_close(compiled(*args), whole_part(*args))
