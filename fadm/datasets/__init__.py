"""From folders, manifests and archives to paths, labels and pixels."""
