"""What the robot learns of itself as it drives: its clock, its scale, and the account that it gives."""
