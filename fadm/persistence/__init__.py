"""Model files, their migrations, and frozen code that only old files need."""
