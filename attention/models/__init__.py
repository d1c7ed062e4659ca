"""The saliency models, one to a module."""
