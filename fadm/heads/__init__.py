"""What is particular to `plus`: its classifier, learning from few labels, and novelty."""
