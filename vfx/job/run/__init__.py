"""Running a job: decoding, drawing and encoding, whole or in pieces."""
