"""The equations of motion and of a bearing, with their Jacobians."""
