"""For a teacher: grading, handouts and slides."""
