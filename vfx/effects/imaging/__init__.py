"""Image analysis in NumPy and OpenCV: mattes, colour keys, contours and normal maps."""
