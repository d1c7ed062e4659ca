"""What else may have happened to the pose: a slip, a knock, a carry, or drift past the filter's reach."""
