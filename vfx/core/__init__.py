"""What every layer may use: frames, colour, clips, errors, limits and files."""
