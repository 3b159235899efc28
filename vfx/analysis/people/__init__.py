"""Finding people in footage: their mattes, their body points, and who is who."""
