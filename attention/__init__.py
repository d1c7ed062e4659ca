"""Images in; saliency maps, regions, descriptors and motion masks out. Knows no robot."""
