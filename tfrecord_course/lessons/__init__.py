"""For a learner: what stands behind the lessons. They reach it through `utils`."""
