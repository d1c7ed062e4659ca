"""The camera as it really is: slightly miscalibrated, late, shaken, distorted, blurred and noisy."""
