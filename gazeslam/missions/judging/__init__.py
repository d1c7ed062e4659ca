"""What the navigation missions share: the true floor, and their scores."""
