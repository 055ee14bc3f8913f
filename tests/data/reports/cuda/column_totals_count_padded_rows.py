"""Column totals that share a kernel with row maxima include rows past the end."""

import torch


def peaks_and_totals(table):
    shifted = 2 * table + 0.25
    peaks, _ = torch.max(shifted, 1)
    return peaks, torch.sum(shifted.to(torch.float32), 0)


torch.manual_seed(0)
table = torch.randn((40961, 129), dtype=torch.bfloat16, device="cuda")
# The fused kernel keeps float32 between operators, so the reference does too.
want_peaks, want_totals = peaks_and_totals(table.float())
got_peaks, got_totals = torch.compile(peaks_and_totals)(table)
torch.testing.assert_close(got_peaks, want_peaks.bfloat16())
torch.testing.assert_close(got_totals, want_totals, rtol=0, atol=0.1)
