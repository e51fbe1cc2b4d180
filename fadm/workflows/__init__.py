"""One file a public job, from its inputs to its outputs."""
